package dev.belljar.project;

import java.util.List;
import java.util.Optional;

/** What a real folder has at a path just before a commit. */
sealed interface Found {
    record Nothing() implements Found {}

    /** Its content is in the store, or in the commit's intake. */
    record File(Content content, long modifiedNanos, boolean isDatabase) implements Found {}

    /** A database, or a side file of one, that must stay as it is. It has content if a whole copy could be taken. */
    record Held(Obstacle obstacle, Optional<Content> content) implements Found {}

    /** If {@code clearedBy} has any files, removing them all would leave nothing at the path. */
    record Blocked(Obstacle obstacle, List<ProjectPath> clearedBy) implements Found {
        Blocked(Obstacle obstacle) {
            this(obstacle, List.of());
        }
    }

    default Optional<Content> current() {
        return this instanceof Held held ? held.content() : file().map(File::content);
    }

    default Optional<File> file() {
        return this instanceof File file ? Optional.of(file) : Optional.empty();
    }
}
