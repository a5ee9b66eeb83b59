package dev.belljar.workspace.versions;

import dev.belljar.core.Doc;
import org.jspecify.annotations.Nullable;

/** A file as it is now, or as one version has it. */
public record FileEntry(
        @Doc("Relative to the project.") String path,

        @Doc("Counts from 1. It is 0 for a file in a real folder whose content is not stored as a version yet.")
        int version,

        @Doc("In bytes.") long size,

        @Doc("Of the content; null for a deleted file, and for one in a real folder that is too large or unreadable.")
        @Nullable
        String sha256,

        @Doc("Whether the file is deleted.") boolean deleted,

        @Doc("Where it points, if it is a symbolic link; else null.") @Nullable
        String linkTarget) {}
