package dev.belljar.project;

import dev.belljar.core.Mode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What a run did to its working copy, and the rules by which that becomes versions. */
final class Changes {
    private final WorkingCopy copy;
    private final Removals removals;
    private final Warnings warnings;
    private final Map<ProjectPath, Content> written = new TreeMap<>();
    private final Map<ProjectPath, Content> newModes = new LinkedHashMap<>();
    private final Set<ProjectPath> replaced = new HashSet<>();
    private final Set<ProjectPath> removed = new TreeSet<>();
    private final FolderModeChanges folders;
    private final DatabaseChanges databases;
    private boolean anyLeftOut;

    Changes(WorkingCopy copy, Removals removals, Warnings warnings) {
        this.copy = copy;
        this.removals = removals;
        this.warnings = warnings;
        this.folders = new FolderModeChanges(copy, warnings);
        this.databases = new DatabaseChanges(copy, written, removed, warnings);
    }

    void write(ProjectPath path, Content content, boolean isReplaced) {
        written.put(path, content);
        if (isReplaced) {
            replaced.add(path);
        }
    }

    void setMode(ProjectPath path, Mode mode, boolean isReplaced) {
        copy.content(path).ifPresent(old -> newModes.put(path, old.with(mode)));
        if (isReplaced) {
            replaced.add(path);
        }
    }

    void setFolderMode(ProjectPath path, Mode mode) {
        folders.set(path, mode);
    }

    void remove(ProjectPath path) {
        if (copy.content(path).isEmpty()) {
            copy.forget(path);
        } else if (removals == Removals.COMMITTED || copy.wasCreatedHere(path) || isSpentJournal(path)) {
            removed.add(path);
        } else {
            copy.forget(path);
            warnings.about(
                    path, "was removed in the sandbox only; the project keeps it.", "file_delete removes a file.");
        }
    }

    /** @param inCopy whether the sandbox takes it for a file that the project has */
    void leaveOut(ProjectPath path, Obstacle why, boolean inCopy) {
        anyLeftOut = true;
        written.remove(path);
        if (inCopy || copy.content(path).isPresent()) {
            copy.reject(path);
        }
        why.warn(warnings, path, "was not stored");
    }

    boolean isEmpty() {
        return written.isEmpty() && newModes.isEmpty() && folders.paths().isEmpty() && removed.isEmpty();
    }

    List<ProjectPath> paths() {
        var paths = new LinkedHashSet<ProjectPath>();
        List.of(written.keySet(), newModes.keySet(), folders.paths(), removed).forEach(paths::addAll);
        return databases.withCompanions(paths);
    }

    /** A database that is open on the host goes back in one file. The run's side files stay in the sandbox. */
    void mergeSideFiles(Snapshots snapshots, Home home) {
        for (var path : databases.toMerge(snapshots, home)) {
            try {
                databases.merge(path, snapshots);
                if (written.containsKey(path)) {
                    newModes.remove(path);
                }
            } catch (IOException e) {
                leaveOut(path, Obstacle.of(e), true);
            }
        }
    }

    Set<ProjectPath> removed() {
        return Set.copyOf(removed);
    }

    List<ChangedFile> apply(Commit commit, String runId) {
        anyLeftOut |= databases.setAside(commit, paths(), runId);
        var files = new ArrayList<>(applyRemovals(commit, runId));
        for (var file : written.entrySet().stream().map(Map.Entry::copyOf).toList()) {
            obstacle(commit, file.getKey())
                    .ifPresentOrElse(
                            why -> leaveOut(file.getKey(), why, true),
                            () -> put(commit, file.getKey(), file.getValue(), runId)
                                    .ifPresent(files::add));
        }
        applyModes(commit, runId);
        folders.apply(commit, written.keySet(), runId);
        files.sort(Comparator.comparing(ChangedFile::path, ProjectPath::compare));
        return files;
    }

    /** Tells the working copy whether the project now has these changes, and forgets them. */
    void settle(boolean committed) {
        Stream.concat(newModes.entrySet().stream(), written.entrySet().stream()).forEach(file -> {
            if (committed) {
                copy.accept(file.getKey(), file.getValue());
            } else {
                copy.reject(file.getKey());
            }
        });
        removed.forEach(copy::forget);
        written.clear();
        newModes.clear();
        replaced.clear();
        folders.clear();
        removed.clear();
    }

    private Optional<Obstacle> obstacle(Commit commit, ProjectPath path) {
        return commit.obstacle(path).or(() -> copy.content(path).isPresent() ? Optional.empty() : unseen(commit, path));
    }

    /** A run that could not see a file cannot have meant to replace it. Nor does it add to a folder that it could not see. */
    private Optional<Obstacle> unseen(Commit commit, ProjectPath path) {
        boolean exists = commit.current(path).isPresent();
        if (commit.isInFolder()
                && FolderRules.needingNames(path).stream()
                        .anyMatch(name ->
                                exists || (commit.folderMode(name).isPresent() && !copy.wasGivenFolder(name)))) {
            return Optional.of(Obstacle.UNNAMED);
        }
        return exists && !Collections.disjoint(copy.hidden(), ProjectPath.withFolders(List.of(path)))
                ? Optional.of(Obstacle.UNSEEN)
                : Optional.empty();
    }

    /** To the run, a folder that it has emptied looks moved or removed. */
    private void warnOfWhatStaysBehind(Set<ProjectPath> gone) {
        if (gone.isEmpty() || copy.hidden().isEmpty()) {
            return;
        }
        var emptied = ProjectPath.withFolders(gone);
        emptied.remove(ProjectPath.ROOT);
        emptied.removeAll(ProjectPath.withFolders(written.keySet()));
        emptied.removeAll(ProjectPath.withFolders(
                copy.paths().stream().filter(path -> !gone.contains(path)).toList()));
        copy.hidden().stream()
                .filter(path -> emptied.contains(path.parent()))
                .sorted()
                .forEach(path -> warnings.about(path, "stays where it is, since the run could not see it."));
    }

    /** SQLite and DuckDB remove a journal once the database has it all. Put back, it would be replayed over newer data. */
    private boolean isSpentJournal(ProjectPath path) {
        var database = Databases.orItself(path);
        return !database.equals(path) && copy.content(database).isPresent();
    }

    /** A removed file may have been moved into one that is left out, and so would be the only copy. */
    private List<ChangedFile> applyRemovals(Commit commit, String runId) {
        var allowed = new TreeSet<ProjectPath>();
        for (var path : removed) {
            commit.obstacle(path)
                    .ifPresentOrElse(why -> why.warn(warnings, path, "was not removed"), () -> allowed.add(path));
        }
        commit.willRemove(allowed);
        if (!allowed.isEmpty()
                && (anyLeftOut
                        || written.keySet().stream()
                                .anyMatch(path -> obstacle(commit, path).isPresent()))) {
            var held = allowed.stream()
                    .filter(path -> !isSpentJournal(path)
                            || commit.obstacle(Databases.orItself(path)).isPresent())
                    .toList();
            held.forEach(path -> warnings.about(
                    path, "was not removed from the project, because some file of the run was left out."));
            held.forEach(allowed::remove);
            commit.willRemove(allowed);
        }
        warnOfWhatStaysBehind(allowed);
        return allowed.stream()
                .filter(path -> commit.current(path).isPresent())
                .map(path -> add(commit, path, Optional.empty(), runId))
                .toList();
    }

    private Optional<ChangedFile> put(Commit commit, ProjectPath path, Content left, String runId) {
        var current = commit.current(path);
        var content = asMeant(commit, path, left);
        if (current.isEmpty() || !current.get().sha256().equals(content.sha256())) {
            return Optional.of(add(commit, path, Optional.of(content), runId));
        }
        putMode(commit, path, content, runId);
        return Optional.empty();
    }

    /** A mode counts as chosen unless the run left it alone, or it may be no more than what a new file gets. */
    private Content asMeant(Commit commit, ProjectPath path, Content left) {
        var given = copy.content(path).map(Content::mode);
        var current = commit.current(path);
        if (given.equals(Optional.of(left.mode()))) {
            return current.map(Content::mode).map(left::with).orElse(left);
        }
        boolean isNew = given.isEmpty() || (commit.isInFolder() && replaced.contains(path));
        return isNew && left.mode().isDefault() ? left.withDefault(left.mode()).over(current) : left;
    }

    /** It is a version, but is not listed among the run's files, which are those with other content. */
    private static void putMode(Commit commit, ProjectPath path, Content content, String runId) {
        commit.current(path)
                .filter(current -> !current.mode().equals(content.mode()))
                .ifPresent(current -> {
                    var _ = commit.put(path, Optional.of(current.with(content.mode())), Optional.of(runId));
                });
    }

    private void applyModes(Commit commit, String runId) {
        newModes.forEach((path, left) -> commit.obstacle(path)
                .ifPresentOrElse(
                        why -> why.warn(warnings, path, Obstacle.MODE_KEPT),
                        () -> putMode(commit, path, asMeant(commit, path, left), runId)));
    }

    private ChangedFile add(Commit commit, ProjectPath path, Optional<Content> content, String runId) {
        var given = copy.content(path).map(Content::sha256);
        var current = commit.current(path).map(Content::sha256);
        var file = commit.put(path, content, Optional.of(runId));
        if (!given.equals(current)) {
            warnings.about(
                    path,
                    (given.isEmpty()
                                    ? "was overwritten by a run that had not been given it: it was not mirrored, or it"
                                            + " appeared while the run was going."
                                    : "changed in the project while the run was going.")
                            + " Both are versions, and the run's is current.",
                    "The other is version " + (file.version() - 1) + ".");
        }
        return file;
    }
}
