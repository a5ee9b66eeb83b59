package dev.belljar.core;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * A file, folder or link in a sandbox's working directory.
 *
 * @param path relative, with "/"
 * @param size 0 but for a file
 * @param target empty but for a link
 * @param replaced whether it is another than the one that was staged, as after a rename over it
 */
public record Stat(String path, Kind kind, Mode mode, long modifiedNanos, long size, String target, boolean replaced) {
    public enum Kind {
        FILE,
        FOLDER,
        LINK;

        @JsonValue
        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Stat {
        requireNonNull(path);
        requireNonNull(kind);
        requireNonNull(mode);
        requireNonNull(target);
    }
}
