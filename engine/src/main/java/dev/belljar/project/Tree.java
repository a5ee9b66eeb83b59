package dev.belljar.project;

import dev.belljar.core.Mode;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Instant;
import java.util.Optional;

/** A project's current files. */
interface Tree {
    /** In a real folder the hash is absent: it is known only once the file is read. */
    record File(ProjectPath path, long size, Mode mode, Instant modified, Optional<String> sha256) {
        static File of(ProjectPath path, PosixFileAttributes found) {
            return new File(
                    path,
                    found.size(),
                    Mode.of(found.permissions()),
                    found.lastModifiedTime().toInstant(),
                    Optional.empty());
        }
    }

    interface Visitor {
        /** A hint: the folder's files may be shown all the same. */
        boolean enters(ProjectPath folder);

        /** Returns whether to go on. */
        boolean file(File file);

        void skipped(ProjectPath path, Obstacle why);

        /** Something that is shown only when it is named. */
        default void unnamed(ProjectPath path) {}
    }

    /**
     * Shows the file at a path, or all beneath it, in the order of their paths.
     *
     * @param asked what the caller wrote, since some files are shown only when they are named
     */
    void walk(ProjectPath start, ProjectPath asked, Visitor visitor);
}
