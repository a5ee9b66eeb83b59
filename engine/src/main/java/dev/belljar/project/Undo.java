package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** What one run changed, and the versions that take it back. */
final class Undo {
    private static final int MAX_NAMED = 50;

    private final RunLog.Run run;
    private final List<Version> made;
    private final Map<ProjectPath, Version> earlier = new HashMap<>();

    Undo(History history, Optional<String> runId) {
        var log = history.runs();
        this.run = runId.isPresent()
                ? log.find(runId.get())
                        .orElseThrow(() -> new BelljarException(
                                ErrorCode.NOT_FOUND,
                                "This project has no run " + Text.quote(runId.get()) + ". run_list shows its runs."))
                : log.latestThatChangedFiles(RunPosition.TOP)
                        .orElseThrow(() ->
                                new BelljarException(ErrorCode.NOT_FOUND, "No run has changed this project's files."));
        this.made = log.versions(run, run.changed());
        for (var version : made) {
            if (version.number() > 1) {
                history.version(version.path(), version.number() - 1).ifPresent(old -> earlier.put(old.path(), old));
            }
        }
    }

    String runId() {
        return run.id();
    }

    List<ProjectPath> paths() {
        return made.stream().map(Version::path).toList();
    }

    /** What the run made where there was no file, and an undo deletes. */
    Set<ProjectPath> created() {
        return made.stream()
                .filter(version -> version.content().isPresent() && !existed(version))
                .map(Version::path)
                .collect(Collectors.toSet());
    }

    List<ChangedFile> changes() {
        if (made.isEmpty() && run.changed() > 0) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND, "The versions that " + run.id() + " made have been pruned.");
        }
        return made.stream()
                .filter(version -> version.folder().isEmpty())
                .map(version -> version.asChange(existed(version)))
                .toList();
    }

    /** All or nothing. Whether a file has changed since goes by what it holds, so runs can be undone one by one. */
    List<ChangedFile> apply(Commit commit) {
        if (made.size() < run.changed()) {
            throw conflict("some of its files have changed since, and their old versions have been pruned.");
        }
        // A file that a real folder never got needs no undoing, and must not hold up the others.
        var missed = commit.history().runs().missed(run);
        var due = made.stream()
                .filter(version -> !missed.contains(version.path()))
                .toList();
        var changedSince =
                due.stream().filter(version -> hasChanged(version, commit)).toList();
        if (!changedSince.isEmpty()) {
            throw conflict("these files have changed since: " + named(changedSince) + ". "
                    + (isUndone(commit)
                            ? alreadyUndone(commit.history())
                            : "Undo the later runs first, or restore" + " single files with file_version_restore."));
        }
        commit.willRemove(created());
        var pruned = new ArrayList<Version>();
        var files = new ArrayList<ChangedFile>();
        for (var version : due) {
            var before = before(version);
            if (before.isEmpty() && version.number() > 1) {
                pruned.add(version);
            }
            var path = version.path();
            var folder = before.flatMap(Version::folder);
            if (version.folder().isEmpty()) {
                commit.requireWritable(path);
                files.add(commit.put(path, earlierContent(version, commit), Optional.empty()));
                folder.ifPresent(mode -> commit.planFolder(path, mode));
            } else if (commit.folderMode(path).isPresent()) {
                folder.ifPresent(mode -> commit.changeFolder(path, mode, Optional.empty()));
            }
        }
        if (!pruned.isEmpty()) {
            throw conflict("the earlier versions of these files have been pruned: " + named(pruned) + ".");
        }
        return files;
    }

    private boolean hasChanged(Version version, Commit commit) {
        if (version.folder().isPresent()) {
            var mode = commit.folderMode(version.path());
            return mode.isPresent() && !mode.equals(version.folder());
        }
        var current = commit.current(version.path());
        boolean ofModeAlone = before(version).flatMap(Version::sha256).equals(version.sha256());
        return !current.map(Content::sha256).equals(version.sha256())
                || (ofModeAlone && !current.map(Content::mode).equals(version.mode()));
    }

    /** A mode that someone set after the run is not the run's to take back. */
    private Optional<Content> earlierContent(Version version, Commit commit) {
        var setSince = commit.current(version.path())
                .map(Content::mode)
                .filter(mode -> !version.mode().equals(Optional.of(mode)));
        return before(version)
                .flatMap(Version::content)
                .map(old -> setSince.map(old::with).orElse(old));
    }

    private boolean isUndone(Commit commit) {
        return made.stream()
                .allMatch(version -> commit.current(version.path())
                        .map(Content::sha256)
                        .equals(before(version).flatMap(Version::sha256)));
    }

    private String alreadyUndone(History history) {
        return "They are already as they were before it."
                + history.runs()
                        .latestThatChangedFiles(run.position())
                        .map(earlier -> " To go further back, undo " + earlier.id() + ".")
                        .orElse("");
    }

    /** Empty for a first version, and where the earlier one has been pruned. */
    private Optional<Version> before(Version version) {
        return Optional.ofNullable(earlier.get(version.path()));
    }

    private boolean existed(Version version) {
        return before(version).map(old -> old.content().isPresent()).orElse(version.number() > 1);
    }

    private static String named(List<Version> versions) {
        return versions.stream()
                        .limit(MAX_NAMED)
                        .map(version -> version.path().quoted())
                        .collect(Collectors.joining(", "))
                + (versions.size() > MAX_NAMED ? " and " + (versions.size() - MAX_NAMED) + " more" : "");
    }

    private BelljarException conflict(String why) {
        return new BelljarException(ErrorCode.CONFLICT, "Nothing of " + run.id() + " was undone, for " + why);
    }
}
