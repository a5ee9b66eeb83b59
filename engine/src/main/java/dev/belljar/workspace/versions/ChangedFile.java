package dev.belljar.workspace.versions;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.belljar.core.Doc;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A version that a call made. */
public record ChangedFile(
        @Doc("Relative to the project.") String path,
        @Doc("The new version.") int version,
        @Doc("In bytes.") long size,

        @Doc("Of the content; null for a deletion.") @Nullable
        String sha256,

        @Doc("What became of the file.") Change change) {

    public enum Change {
        CREATED,
        MODIFIED,
        DELETED;

        @JsonValue
        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
