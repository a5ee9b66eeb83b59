package dev.belljar.workspace.checkout;

import dev.belljar.core.ErrorCode;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.FoundOnHost;
import dev.belljar.workspace.versions.ProjectHome;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A database is changed with all of its files or not at all, and never while a program on the host is using it.
 *
 * @param written the run's, from which this takes what must not be written
 * @param removed likewise
 */
record DatabaseChanges(WorkingCopy copy, Map<ProjectPath, Node> written, Set<ProjectPath> removed, Warnings warnings) {
    private static final Obstacle OVERTAKEN =
            new Obstacle(ErrorCode.CONFLICT, "a program on the host changed the database while the run was going", "");

    /** Adds the other files of each database, which decide whether it can be changed. */
    List<ProjectPath> withCompanions(Set<ProjectPath> changed) {
        var paths = new LinkedHashSet<>(changed);
        for (var path : changed) {
            Databases.sideFiles(path).stream()
                    .filter(side -> copy.file(side).isPresent())
                    .forEach(paths::add);
            if (copy.file(path).isEmpty()) {
                Databases.of(path)
                        .filter(database -> copy.file(database).isPresent())
                        .ifPresent(paths::add);
            }
        }
        return List.copyOf(paths);
    }

    /** The databases that the run left a side file of, and that are open on the host. */
    List<ProjectPath> toMerge(DatabaseSnapshots snapshots, ProjectHome home) {
        return written.keySet().stream()
                .filter(this::isWrittenFile)
                .flatMap(path -> Databases.of(path).stream())
                .distinct()
                .filter(path -> !removed.contains(path)
                        && copy.file(path)
                                .filter(given -> snapshots.canMerge(path, given, written.containsKey(path), home))
                                .isPresent())
                .toList();
    }

    void merge(ProjectPath path, DatabaseSnapshots snapshots) throws IOException {
        var given = copy.file(path).orElseThrow();
        var sideFiles =
                Databases.sideFiles(path).stream().filter(this::isWrittenFile).toList();
        try {
            if (sideFiles.stream().anyMatch(this::holdsPages)) {
                var merged = snapshots.merge(path, written);
                var left = written.getOrDefault(path, given.at(Node.now()));
                written.remove(path);
                if (!merged.sha256().equals(given.sha256())) {
                    written.put(path, left.withContent(merged.sha256(), merged.size()));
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
            var found = commit.found(path);
            if (found.kind() == FoundOnHost.Kind.HELD) {
                held.put(Databases.orItself(path), found.obstacle().orElseThrow());
            } else if (commit.isInFolder() && wasOvertaken(path, found)) {
                held.putIfAbsent(Databases.orItself(path), OVERTAKEN);
            }
        }
        var aside = new ArrayList<ProjectPath>();
        for (var path : paths) {
            var why = held.get(Databases.orItself(path));
            if (why != null && holdBack(commit, path, why, runId)) {
                aside.add(path);
            }
        }
        noteBases(commit, aside, runId);
        aside.stream().map(Databases::orItself).forEach(copy::reject);
        return !aside.isEmpty();
    }

    /** A journal that is set aside fits only the database that it was written for, so a redo must know that. */
    void noteBases(Commit commit, Collection<ProjectPath> aside, String runId) {
        var databases =
                aside.stream().flatMap(path -> Databases.of(path).stream()).collect(Collectors.toSet());
        aside.forEach(databases::remove);
        databases.forEach(path -> copy.file(path)
                .ifPresent(file ->
                        commit.rows().setAside(path, Optional.of(file.withContent("", 0)), file.identity(), runId)));
    }

    private boolean wasOvertaken(ProjectPath path, FoundOnHost found) {
        boolean counts = Databases.of(path)
                .map(database -> copy.file(database).isPresent() && !Databases.isSharedMemory(path))
                .orElse(found.kind() == FoundOnHost.Kind.DATABASE);
        return counts
                && copy.file(path).isPresent()
                && !Node.identity(copy.file(path)).equals(Node.identity(found.current()));
    }

    private boolean holdBack(Commit commit, ProjectPath path, Obstacle why, String runId) {
        boolean isMain = Databases.of(path).isEmpty();
        boolean matters = isMain || holdsPages(path);
        String base = Node.identity(copy.node(path));
        boolean wasRemoved = removed.remove(path);
        var node = Optional.ofNullable(written.remove(path));
        if (node.isEmpty()) {
            if (wasRemoved) {
                copy.forget(path);
            }
            if (wasRemoved && isMain) {
                why.warn(warnings, path, "was not removed");
            }
            return false;
        }
        if (!isMain) {
            copy.keepSideFile(path);
        }
        if (matters) {
            commit.rows().setAside(path, node, base, runId);
            warnings.about(
                    path,
                    "was not changed in the folder: " + why.reason() + ".",
                    "The run's change is set aside, and run_redo with run_id " + runId + " applies it. "
                            + why.details());
        }
        return matters;
    }

    private boolean holdsPages(ProjectPath side) {
        var content = written.get(side);
        return content != null && content.size() > 0 && !Databases.isSharedMemory(side);
    }

    private boolean isWrittenFile(ProjectPath path) {
        var node = written.get(path);
        return node != null && node.isFile();
    }
}
