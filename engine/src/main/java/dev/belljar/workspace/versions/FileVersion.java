package dev.belljar.workspace.versions;

import dev.belljar.core.Doc;
import org.jspecify.annotations.Nullable;

/** One entry of a file's history. */
public record FileVersion(
        @Doc("Counts from 1.") int version,
        @Doc("In bytes.") long size,

        @Doc("Of the content; null where the version marks a deletion.") @Nullable
        String sha256,

        @Doc("When it was stored, in ISO 8601 and UTC.") String createdAt,

        @Doc("The run that made it; null for a write, a restore, an undo or an outside edit.") @Nullable
        String runId,

        @Doc("Whether it marks the file as deleted.") boolean deleted,

        @Doc("Where it points, if it is a symbolic link; else null.") @Nullable
        String linkTarget) {
    static FileVersion of(VersionRow version, @Nullable String runId) {
        var entry = version.entry();
        return new FileVersion(
                entry.version(),
                entry.size(),
                entry.sha256(),
                version.createdAt().toString(),
                runId,
                entry.deleted(),
                entry.linkTarget());
    }
}
