package dev.belljar.workspace.checkout;

import dev.belljar.core.Mode;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.folder.FolderRules;
import dev.belljar.workspace.folder.GitView;
import dev.belljar.workspace.folder.VenvView;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.FoundOnHost;
import dev.belljar.workspace.versions.ProjectHome;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a run did to its working copy, and the rules by which that becomes versions. */
final class Changes {
    private final WorkingCopy copy;
    private final Warnings warnings;

    /** New, or with other content. */
    private final SortedMap<ProjectPath, Node> written = new TreeMap<>();

    /** With only another mode or time. */
    private final SortedMap<ProjectPath, Node> touched = new TreeMap<>();

    /** A path that now has another kind of thing is written too. */
    private final Set<ProjectPath> removed = new TreeSet<>();

    private final Set<ProjectPath> replaced = new HashSet<>();
    private final Set<ProjectPath> rejected = new HashSet<>();
    private final Set<ProjectPath> reported = new HashSet<>();
    private final Set<String> leftOutContent = new HashSet<>();
    private final DatabaseChanges databases;
    private boolean anyLeftOut;

    Changes(WorkingCopy copy, Warnings warnings) {
        this.copy = copy;
        this.warnings = warnings;
        this.databases = new DatabaseChanges(copy, written, removed, warnings);
    }

    void add(ProjectPath path, Node node, boolean isReplaced) {
        boolean isSame = Node.identity(copy.node(path)).equals(node.identity()) && !removed.contains(path);
        (isSame ? touched : written).put(path, node);
        reported.add(path);
        if (isReplaced) {
            replaced.add(path);
        }
    }

    void remove(ProjectPath path) {
        if (copy.node(path).isEmpty()) {
            copy.forget(path);
        } else {
            removed.add(path);
            reported.add(path);
        }
    }

    /** Something that may hold what the run has removed elsewhere, as an archive would. */
    void leaveOut(ProjectPath path, Obstacle why) {
        anyLeftOut |= Optional.ofNullable(written.get(path))
                .filter(node -> !node.isFile())
                .isEmpty();
        refuse(path, why);
    }

    /** Something that holds nothing but this content, if even that. */
    void leaveOut(ProjectPath path, Obstacle why, String sha256) {
        leftOutContent.add(sha256);
        refuse(path, why);
    }

    /** Something that the sandbox has not handed over, and keeps. */
    void skip(ProjectPath path, Obstacle why, boolean hasContent) {
        anyLeftOut |= hasContent;
        if (copy.node(path).isPresent() && !removed.contains(path)) {
            copy.reject(path);
        }
        why.warn(warnings, path, "was not stored");
    }

    boolean isEmpty() {
        return written.isEmpty() && touched.isEmpty() && removed.isEmpty();
    }

    List<ProjectPath> paths() {
        var paths = new LinkedHashSet<ProjectPath>();
        List.of(written.keySet(), touched.keySet(), removed).forEach(paths::addAll);
        return databases.withCompanions(paths);
    }

    /** The paths at which more than a time has changed. */
    Set<ProjectPath> edited() {
        var paths = new TreeSet<>(removed);
        paths.addAll(written.keySet());
        touched.keySet().stream().filter(this::hasNewMode).forEach(paths::add);
        return paths;
    }

    Set<ProjectPath> removed() {
        return Set.copyOf(removed);
    }

    /** A database that is open on the host goes back in one file. The run's side files stay in the sandbox. */
    void mergeSideFiles(DatabaseSnapshots snapshots, ProjectHome home) {
        for (var path : databases.toMerge(snapshots, home)) {
            try {
                databases.merge(path, snapshots);
                if (written.containsKey(path)) {
                    touched.remove(path);
                }
            } catch (IOException e) {
                leaveOut(path, Obstacle.of(e));
            }
        }
    }

    /** The paths at which the project no longer has what the run's changes were made on. */
    List<ProjectPath> overtaken(Commit commit) {
        commit.willRemove(removed);
        var edited = edited();
        var stale = edited.stream()
                .filter(path ->
                        commit.refusal(path).isEmpty() && !Databases.isSharedMemory(path) && isOvertaken(commit, path));
        var lost = ProjectPath.foldersOf(written.keySet()).stream()
                .filter(folder -> !edited.contains(folder)
                        && copy.hasFolder(folder)
                        && commit.refusal(folder).isEmpty()
                        && commit.current(folder).filter(Node::isFolder).isEmpty());
        return Stream.concat(stale, lost).toList();
    }

    /** Stores the changes for run_redo, and none of them as a version. Returns the files, or else the folders. */
    List<ProjectPath> setAside(Commit commit, String runId) {
        applyRules(commit, false);
        var files = new ArrayList<ProjectPath>();
        var folders = new ArrayList<ProjectPath>();
        for (var path : edited()) {
            var node = Optional.ofNullable(written.get(path))
                    .or(() -> Optional.ofNullable(touched.get(path)))
                    .map(left -> asMeant(commit, path, left))
                    .map(left -> left.isFile() && touched.containsKey(path) ? left.withContent("", 0) : left);
            if (commit.refusal(path).isEmpty() || commit.found(path).kind() == FoundOnHost.Kind.HELD) {
                commit.rows().setAside(path, node, Node.identity(copy.node(path)), runId);
                (node.or(() -> copy.node(path)).filter(Node::isFolder).isPresent() ? folders : files).add(path);
            }
        }
        databases.noteBases(commit, files, runId);
        return files.isEmpty() ? folders : files;
    }

    List<ChangedFile> apply(Commit commit, String runId) {
        anyLeftOut |= databases.setAside(commit, paths(), runId);
        applyRules(commit, true);
        var nodes = new TreeMap<ProjectPath, Node>();
        var times = new TreeMap<ProjectPath, Long>();
        touched.forEach((path, left) -> {
            var refusal = commit.refusal(path);
            if (refusal.isPresent() && hasNewMode(path)) {
                refusal.get().warn(warnings, path, Obstacle.MODE_KEPT);
            } else if (refusal.isEmpty() && Node.identity(commit.current(path)).equals(left.identity())) {
                choose(commit, path, left, nodes, times);
            }
        });
        written.forEach((path, left) -> choose(commit, path, left, nodes, times));
        var unseen = nodes.keySet().stream()
                .filter(path ->
                        copy.node(path).isEmpty() && commit.current(path).isPresent())
                .map(ProjectPath::toString)
                .collect(Collectors.toSet());
        var files = commit.apply(nodes, Optional.of(runId));
        times.forEach((path, time) -> commit.retime(path, time, Optional.of(runId)));
        files.stream()
                .filter(file -> unseen.contains(file.path()))
                .forEach(file -> warnings.about(
                        file.path(),
                        "was overwritten by a run that had not been given it. Both are versions, and the run's is current.",
                        "The other is version " + (file.version() - 1) + "."));
        return files;
    }

    /** Tells the working copy whether the project now has these changes, and forgets them. */
    void settle(boolean committed) {
        removed.forEach(copy::forget);
        touched.forEach(copy::accept);
        written.forEach((path, node) -> {
            if (committed || node.isFolder()) {
                copy.accept(path, node);
            } else {
                copy.reject(path);
            }
            if (committed) {
                copy.noteMade(path);
            }
        });
        rejected.forEach(copy::reject);
        reported.forEach(copy::doubt);
        List.of(written, touched).forEach(Map::clear);
        List.of(removed, replaced, rejected, reported).forEach(Set::clear);
    }

    private void refuse(ProjectPath path, Obstacle why) {
        var node = written.remove(path);
        rejected.add(path);
        // A folder is named only where no file in it will be.
        if (node == null
                || !node.isFolder()
                || written.subMap(path.child(""), ProjectPath.of(path + "0")).isEmpty()) {
            why.warn(warnings, GitView.abridged(path), "was not stored");
        }
    }

    /** Leaves out what may not be written, and keeps the files whose only copy that may have been. */
    private void applyRules(Commit commit, boolean isNow) {
        var spared = new TreeSet<ProjectPath>();
        for (var path : removed) {
            commit.removalObstacle(path)
                    .filter(_ -> isNow || commit.found(path).kind() != FoundOnHost.Kind.HELD)
                    .ifPresent(why -> {
                        why.warn(warnings, GitView.abridged(path), "was not removed");
                        spared.add(path);
                    });
        }
        spare(spared);
        leaveOutTheRefused(commit, isNow);
        for (var path : removed) {
            if (copy.file(path)
                            .filter(given -> anyLeftOut || leftOutContent.contains(given.content()))
                            .isPresent()
                    && (!isSpentJournal(path)
                            || commit.refusal(Databases.orItself(path)).isPresent())) {
                warnings.about(path, "was not removed from the project, because some file of the run was left out.");
                spared.add(path);
            }
        }
        spare(spared);
        leaveOutTheRefused(commit, isNow);
        copy.hidden().stream()
                .filter(path -> removed.contains(path.parent()))
                .sorted()
                .forEach(path -> warnings.about(path, "stays where it is, since the run could not see it."));
    }

    private void spare(Set<ProjectPath> paths) {
        removed.removeAll(paths);
        rejected.addAll(paths);
    }

    private void leaveOutTheRefused(Commit commit, boolean isNow) {
        commit.willRemove(removed);
        var refusedFolders = new TreeMap<ProjectPath, Obstacle>();
        for (var entry : written.entrySet().stream().map(Map.Entry::copyOf).toList()) {
            var path = entry.getKey();
            var obstacle = (isNow ? commit.obstacle(path, entry.getValue()) : commit.refusal(path))
                    .filter(_ -> isNow || commit.found(path).kind() != FoundOnHost.Kind.HELD)
                    .or(() -> unseen(commit, path))
                    .or(() -> Optional.ofNullable(refusedFolders.get(path.parent())));
            obstacle.ifPresent(why -> {
                refusedFolders.put(path, why);
                leaveOut(path, why);
            });
        }
    }

    /** A run that could not see a file cannot have meant to replace it. Nor does it add to a folder that it could not see. */
    private Optional<Obstacle> unseen(Commit commit, ProjectPath path) {
        if (copy.node(path).isPresent() || commit.current(path).isEmpty()) {
            return Optional.empty();
        }
        if (commit.isInFolder() && FolderRules.isSecret(path)) {
            return Optional.of(Obstacle.UNNAMED);
        }
        return Collections.disjoint(copy.hidden(), ProjectPath.withFolders(List.of(path)))
                ? Optional.empty()
                : Optional.of(Obstacle.UNSEEN);
    }

    private boolean isOvertaken(Commit commit, ProjectPath path) {
        var given = copy.node(path);
        var current = commit.current(path);
        boolean wasFolder = given.filter(Node::isFolder).isPresent();
        if (Node.identity(given).equals(Node.identity(current))) {
            return wasFolder
                    && removed.contains(path)
                    && commit.staying(path).stream()
                            .anyMatch(child -> copy.node(child).isEmpty() && wouldHaveSeen(commit, child));
        }
        var found = commit.found(path);
        if (given.isPresent()
                && found.kind() == FoundOnHost.Kind.SHIELDED
                && !found.isLayered()
                && VenvView.mayAlter(path)) {
            // The run was given another, and the folder keeps its own.
            return false;
        }
        if (given.isPresent()) {
            return !wasFolder || current.isPresent() || !removed.contains(path);
        }
        boolean bothFolders = Node.identity(current).equals(Node.FOLDER)
                && Node.identity(Optional.ofNullable(written.get(path))).equals(Node.FOLDER);
        return !bothFolders && wouldHaveSeen(commit, path);
    }

    private boolean wouldHaveSeen(Commit commit, ProjectPath path) {
        return copy.selects(path)
                && commit.refusal(path).isEmpty()
                && Collections.disjoint(copy.hidden(), ProjectPath.withFolders(List.of(path)))
                && !(commit.isInFolder() && FolderRules.isSecret(path));
    }

    /** SQLite and DuckDB remove a journal once the database has it all. Put back, it would be replayed over newer data. */
    private boolean isSpentJournal(ProjectPath path) {
        var database = Databases.orItself(path);
        return !database.equals(path) && copy.node(database).isPresent();
    }

    private boolean hasNewMode(ProjectPath path) {
        return !Optional.ofNullable(touched.get(path))
                .map(Node::mode)
                .equals(copy.node(path).map(Node::mode));
    }

    /** A new version, or only a new time, or neither. */
    private void choose(
            Commit commit, ProjectPath path, Node left, Map<ProjectPath, Node> nodes, Map<ProjectPath, Long> times) {
        var meant = asMeant(commit, path, left).over(commit.current(path));
        var current = commit.current(path).filter(node -> node.identity().equals(meant.identity()));
        if (current.isEmpty() || !current.get().mode().equals(meant.mode())) {
            nodes.put(path, meant);
        } else if (!copy.node(path).map(Node::modified).equals(Optional.of(meant.modified()))) {
            times.put(path, meant.modified());
        }
    }

    /** A mode counts as chosen unless the run left it alone, or it may be no more than what something new gets. */
    private Node asMeant(Commit commit, ProjectPath path, Node left) {
        var given = copy.node(path).filter(node -> node.kind() == left.kind()).map(Node::mode);
        var current =
                commit.current(path).filter(node -> node.kind() == left.kind()).map(Node::mode);
        if (given.equals(Optional.of(left.mode()))) {
            return current.map(left::with).orElse(left);
        }
        if (left.isFolder()) {
            if (given.isPresent()) {
                return left;
            }
            // One that the run was not given may be there all the same, and then gets no more open than it is.
            return left.mode().equals(Mode.FOLDER)
                    ? left.withDefault(Mode.FOLDER)
                    : left.with(current.map(left.mode()::and).orElse(left.mode()));
        }
        boolean isNew = given.isEmpty() || (commit.isInFolder() && replaced.contains(path));
        return isNew && left.mode().isDefault() ? left.withDefault(left.mode()) : left;
    }
}
