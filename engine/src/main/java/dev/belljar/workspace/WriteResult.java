package dev.belljar.workspace;

import dev.belljar.workspace.versions.ChangedFile;
import java.util.List;

/** A new version. The warnings say so if the version is stored but a real folder could not be brought in line. */
public record WriteResult(ChangedFile file, List<String> warnings) implements Modification {}
