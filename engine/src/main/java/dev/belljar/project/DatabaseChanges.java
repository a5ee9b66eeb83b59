package dev.belljar.project;

import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A database is changed with all of its files or not at all, and never while a program on the host is using it.
 *
 * @param written the run's, from which this takes what must not be written
 * @param removed likewise
 */
record DatabaseChanges(
        WorkingCopy copy, Map<ProjectPath, Content> written, Set<ProjectPath> removed, Warnings warnings) {
    private static final Obstacle OVERTAKEN =
            new Obstacle(ErrorCode.CONFLICT, "a program on the host changed the database while the run was going", "");

    /** Adds the other files of each database, which decide whether it can be changed. */
    List<ProjectPath> withCompanions(Set<ProjectPath> changed) {
        var paths = new LinkedHashSet<>(changed);
        for (var path : changed) {
            Databases.sideFiles(path).stream().filter(copy.paths()::contains).forEach(paths::add);
            if (copy.content(path).isEmpty()) {
                Databases.of(path).filter(copy.paths()::contains).ifPresent(paths::add);
            }
        }
        return List.copyOf(paths);
    }

    /** The databases that the run left a side file of, and that are open on the host. */
    List<ProjectPath> toMerge(Snapshots snapshots, Home home) {
        return written.keySet().stream()
                .flatMap(path -> Databases.of(path).stream())
                .distinct()
                .filter(path -> !removed.contains(path)
                        && copy.content(path)
                                .filter(given -> snapshots.canMerge(path, given, written.containsKey(path), home))
                                .isPresent())
                .toList();
    }

    void merge(ProjectPath path, Snapshots snapshots) throws IOException {
        var given = copy.content(path).orElseThrow();
        var sideFiles =
                Databases.sideFiles(path).stream().filter(written::containsKey).toList();
        try {
            if (sideFiles.stream().anyMatch(this::holdsPages)) {
                var merged = snapshots.merge(path, written);
                var mode = written.getOrDefault(path, given).mode();
                written.remove(path);
                if (!merged.sha256().equals(given.sha256())) {
                    written.put(path, new Content(merged.sha256(), merged.size(), mode));
                }
            }
        } finally {
            sideFiles.forEach(written::remove);
            sideFiles.forEach(copy::keepSideFile);
        }
    }

    /** Returns whether any content was set aside. */
    boolean setAside(Commit commit, List<ProjectPath> paths, String runId) {
        var held = new HashMap<ProjectPath, Obstacle>();
        for (var path : paths) {
            commit.found(path).ifPresent(found -> {
                if (found instanceof Found.Held(var obstacle, var _)) {
                    held.put(Databases.orItself(path), obstacle);
                } else if (wasOvertaken(path, found)) {
                    held.putIfAbsent(Databases.orItself(path), OVERTAKEN);
                }
            });
        }
        boolean any = false;
        for (var path : paths) {
            var why = held.get(Databases.orItself(path));
            any |= why != null && holdBack(commit, path, why, runId);
        }
        return any;
    }

    private boolean wasOvertaken(ProjectPath path, Found found) {
        var given = copy.content(path).map(Content::sha256);
        boolean counts = Databases.of(path)
                .map(database -> copy.content(database).isPresent() && !Databases.isSharedMemory(path))
                .orElseGet(() -> found.file().filter(Found.File::isDatabase).isPresent());
        return counts && given.isPresent() && !given.equals(found.current().map(Content::sha256));
    }

    private boolean holdBack(Commit commit, ProjectPath path, Obstacle why, String runId) {
        boolean isMain = Databases.of(path).isEmpty();
        if (removed.remove(path)) {
            copy.forget(path);
            if (isMain) {
                why.warn(warnings, path, "was not removed");
            }
        }
        boolean matters = isMain || holdsPages(path);
        var content = written.remove(path);
        if (content == null) {
            return false;
        }
        if (!isMain) {
            copy.keepSideFile(path);
        }
        if (matters) {
            copy.reject(Databases.orItself(path));
            warnings.about(
                    path,
                    "was not changed in the folder: " + why.reason() + ".",
                    "The run's change is set aside as version "
                            + commit.setAside(path, content, Optional.of(runId))
                            + (isMain
                                    ? (", which file_version_restore can bring in. " + why.details()).stripTrailing()
                                    : ". It fits only the database as the run had it."));
        }
        return matters;
    }

    private boolean holdsPages(ProjectPath side) {
        var content = written.get(side);
        return content != null && content.size() > 0 && !Databases.isSharedMemory(side);
    }
}
