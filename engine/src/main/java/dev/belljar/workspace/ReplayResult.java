package dev.belljar.workspace;

import dev.belljar.workspace.versions.ChangedFile;
import java.util.List;

/** A run that was undone or redone. */
public record ReplayResult(boolean isRedo, String runId, List<ChangedFile> files, List<String> warnings)
        implements Modification {}
