package dev.belljar.workspace.versions;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import java.util.Optional;
import java.util.Set;

/** A project's current files, folders and links. */
public interface FileTree {
    interface Visitor {
        /** A hint: what is in the folder may be shown all the same. */
        boolean enters(ProjectPath folder);

        /** A folder comes before what is in it. A real folder's file has no hash yet. Returns whether to go on. */
        boolean entry(ProjectPath path, Node node);

        default void skipped(ProjectPath path, Obstacle why) {}

        /** Something that is shown only when it is named. */
        default void unnamed(ProjectPath path) {}

        /** A repository or a dependency folder, which is shown only by a walk that starts at it or names its kind. */
        default void bulky(ProjectPath folder) {}
    }

    /**
     * Shows what is at a path and beneath it. Files come in the order of their paths.
     *
     * @param asked what the caller wrote, since some files are shown only when they are named
     */
    void walk(ProjectPath start, ProjectPath asked, Visitor visitor);

    /**
     * The paths that may have changed since the bookmark, which this moves to the present. Empty if that is not known.
     *
     * @param passedOver folders whose content is of no interest
     */
    Optional<Set<ProjectPath>> changedSince(SyncPoint syncPoint, Set<ProjectPath> passedOver);
}
