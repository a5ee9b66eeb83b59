package dev.belljar.project;

import dev.belljar.core.Mode;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The modes that a run gave to folders, which keep the files in them private as much as their own do. */
final class FolderModeChanges {
    private final WorkingCopy copy;
    private final Warnings warnings;

    /** Of folders that the run was given. */
    private final Map<ProjectPath, Mode> changed = new TreeMap<>();

    FolderModeChanges(WorkingCopy copy, Warnings warnings) {
        this.copy = copy;
        this.warnings = warnings;
    }

    void set(ProjectPath path, Mode mode) {
        if (copy.noteFolder(path, mode)) {
            changed.put(path, mode);
        }
    }

    Set<ProjectPath> paths() {
        return changed.keySet();
    }

    /** A folder that the run was not given may be there all the same, and then gets no more open than it is. */
    void apply(Commit commit, Set<ProjectPath> written, String runId) {
        var meant = new TreeMap<>(changed);
        for (var path : ProjectPath.foldersOf(written)) {
            var left = copy.folderMode(path);
            var current = commit.folderMode(path);
            if (current.isEmpty()) {
                commit.planFolder(path, left);
            } else if (!copy.wasGivenFolder(path) && !left.equals(Mode.FOLDER)) {
                meant.put(path, left.and(current.get()));
            }
        }
        meant.forEach((path, mode) -> {
            var closed = commit.closed(path);
            if (closed.isPresent()) {
                closed.get().warn(warnings, path, Obstacle.MODE_KEPT);
            } else if (commit.folderMode(path).isPresent()) {
                commit.changeFolder(path, mode, Optional.of(runId));
            }
        });
    }

    void clear() {
        changed.clear();
    }
}
