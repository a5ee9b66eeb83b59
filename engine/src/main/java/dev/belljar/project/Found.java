package dev.belljar.project;

import java.util.Optional;

/** What a real folder has at a path just before a commit. */
sealed interface Found {
    record Nothing() implements Found {}

    /** Its content is in the store, or in the commit's intake. */
    record File(Content content, long modifiedNanos) implements Found {}

    record Blocked(Obstacle obstacle) implements Found {}

    default Optional<File> file() {
        return this instanceof File file ? Optional.of(file) : Optional.empty();
    }
}
