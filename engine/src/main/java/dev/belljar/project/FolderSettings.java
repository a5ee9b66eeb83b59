package dev.belljar.project;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A real folder that stands as the project {@code default}.
 *
 * @param account the only one that has it; empty for all
 * @param ownFiles Belljar's data and settings, wherever they lie and whether or not they exist
 * @param protectedNames of the files and folders that are never written
 */
public record FolderSettings(Path path, Optional<String> account, List<Path> ownFiles, List<String> protectedNames) {}
