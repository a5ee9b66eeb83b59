package dev.belljar.sandbox;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.belljar.core.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Takes what a run did to its working directory. Each path has been checked to be relative and to stay inside. */
public interface Collector {
    /**
     * How much of a working directory is looked at.
     *
     * @param entries files, folders and all else, each by its {@link #weight}
     * @param totalBytes of all new and changed files
     * @param reports the files that are changed or skipped, each by its {@link #weight}
     */
    record Caps(int depth, int entries, long fileBytes, long totalBytes, int reports) {
        /** The guest walks by recursion, with a descriptor for each level. */
        private static final int MAX_DEPTH = 256;

        private static final int BYTES_PER_ENTRY = 128;

        public Caps {
            if (depth > MAX_DEPTH) {
                throw new IllegalArgumentException("The depth can be at most " + MAX_DEPTH);
            }
        }

        /** A long path counts as several, so that the caps bound the host's memory too. */
        static int weight(String path) {
            return 1 + path.getBytes(StandardCharsets.UTF_8).length / BYTES_PER_ENTRY;
        }
    }

    /** Whether a path is relative, plain, valid as UTF-8, and of at most so many levels. */
    static boolean isInside(String path, int depth) {
        return Transfer.isInside(path, depth);
    }

    enum Skip {
        /** A FIFO, socket or device. */
        @JsonProperty("special")
        SPECIAL,
        /** This file is over {@link Caps#fileBytes}. */
        @JsonProperty("too_large")
        TOO_LARGE,
        /** With those before it, this file would pass {@link Caps#totalBytes}. */
        @JsonProperty("over_total")
        OVER_TOTAL,
        /** Beyond {@link Caps#depth}, or its path is over 4,096 bytes. Nothing beneath it is looked at. */
        @JsonProperty("too_deep")
        TOO_DEEP,
        /** Its name or its target, that is. The path is given with U+FFFD. */
        @JsonProperty("not_utf8")
        NOT_UTF8
    }

    /** A regular file that is new, or whose content is not what was staged. The stream is good until this returns. */
    void changed(Stat file, InputStream content) throws IOException;

    /** A folder or link that is new or changed, or a staged file that has only another mode or time. */
    default void described(Stat entry) {}

    /** Something that was staged and is gone. If another kind of thing has its place, that comes afterwards. */
    void removed(String path);

    /** Something that is neither followed nor returned. Its path is for a warning only. */
    void skipped(String path, Skip reason);
}
