package dev.belljar.sandbox;

import dev.belljar.core.Mode;
import java.time.Instant;
import java.util.Optional;

/**
 * A file to put in a sandbox's working directory.
 *
 * @param path relative, with "/"
 * @param sha256 in lower-case hexadecimal. Where it is known it is believed, which saves hashing the file
 */
public record StagedFile(String path, long size, Mode mode, Instant modified, Optional<String> sha256) {}
