package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.store.Intake;
import dev.belljar.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/**
 * One project, as one account uses it. Whatever a method changes is on disk when it returns; if it throws a
 * {@link BelljarException}, nothing was changed.
 */
public final class Project {
    private final String name;
    private final Rider<Made> rider;
    private final Store store;
    private final Home home;
    private final ProjectLimits limits;
    private final Pruning pruning;
    private final OpenShares shares;
    private final Committer committer;
    private final Runnable flushRuns;

    Project(
            String name,
            Committer committer,
            Pruning pruning,
            OpenShares shares,
            Runnable flushRuns,
            Rider<Made> rider) {
        this.name = name;
        this.store = committer.store();
        this.home = committer.home();
        this.limits = committer.limits();
        this.pruning = pruning;
        this.shares = shares;
        this.committer = committer;
        this.flushRuns = flushRuns;
        this.rider = rider;
    }

    /** The same project, with rows to write beside each change that is no run's. */
    public Project with(Rider<Made> beside) {
        return new Project(name, committer, pruning, shares, flushRuns, beside);
    }

    /** What its caller calls it. */
    public String name() {
        return name;
    }

    /** Tells it from every other project, of any account. */
    public String id() {
        return home.key().id();
    }

    public boolean isFolder() {
        return home instanceof FolderHome;
    }

    /** The real path of its folder, if it is one. */
    public Optional<Path> folder() {
        return home instanceof FolderHome folder ? Optional.of(folder.root()) : Optional.empty();
    }

    /** The file at a path, or all files beneath it, in the order of their paths and up to 1,000 at a time. */
    public Page<FileEntry> list(ProjectPath under, Optional<String> cursor, boolean includeDeleted) {
        var after = cursor.map(given -> Page.position(given, ProjectPath::of)).orElse(ProjectPath.ROOT);
        try (var visit = home.visit()) {
            var page = visit.list(under, after, includeDeleted);
            if (page.items().isEmpty() && cursor.isEmpty() && under.toString().contains("*")) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The path " + under.quoted() + " must be a folder or a file, not a glob.");
            }
            return page;
        }
    }

    /** The current content, or that of one version. The caller closes it. */
    public OpenFile open(ProjectPath path, Optional<Integer> version) {
        home.requireReadable(path);
        if (version.isEmpty()) {
            var unstored = committer.adopt(path);
            if (unstored.isPresent()) {
                return home.openUnstored(path, unstored.get());
            }
        }
        try (var reading = store.blobs().reading()) {
            var found = read(history -> history.require(path, version));
            var content = found.requireContent();
            var share = shares.take(committer.caller().account(), content);
            try {
                return new OpenFile(found.entry(), reading.open(content.sha256()), share);
            } catch (RuntimeException e) {
                share.close();
                throw e;
            }
        }
    }

    /**
     * Stores the stream as a new version.
     *
     * @throws IOException only from the stream; nothing is stored then
     */
    public Written write(ProjectPath path, InputStream content) throws IOException {
        return write(path, content, Mode.FILE);
    }

    /** The same, with the mode for a new file, as cp would give it. One that is replaced keeps its own. */
    public Written write(ProjectPath path, InputStream content, Mode mode) throws IOException {
        home.writeObstacle(path).ifPresent(obstacle -> {
            throw obstacle.refusal(path);
        });
        try (var intake = store.blobs().intake()) {
            var blob = intake.add(content, limits.fileSize())
                    .orElseThrow(() -> Obstacle.tooLarge(limits).refusal(path));
            return change(path, intake, _ -> Optional.of(new Content(blob.sha256(), blob.size(), mode, false)));
        }
    }

    /** Compare and swap: writes only if the file's content still has this hash, and is a {@code conflict} otherwise. */
    public Written replace(ProjectPath path, String sha256, InputStream content) throws IOException {
        try (var intake = store.blobs().intake()) {
            var blob = intake.add(content, limits.fileSize())
                    .orElseThrow(() -> Obstacle.tooLarge(limits).refusal(path));
            return change(path, intake, commit -> {
                if (!commit.current(path).map(Content::sha256).equals(Optional.of(sha256))) {
                    throw new BelljarException(
                            ErrorCode.CONFLICT, path.quoted() + " changed during this call. Send the call again.");
                }
                return Optional.of(new Content(blob.sha256(), blob.size(), Mode.FILE, false));
            });
        }
    }

    /** Adds a version that marks the file as deleted. */
    public Written delete(ProjectPath path) {
        try (var intake = store.blobs().intake()) {
            return store.beforeFreeing(() -> change(path, intake, commit -> {
                if (commit.current(path).isEmpty()) {
                    throw new BelljarException(
                            ErrorCode.NOT_FOUND, "The project has no file " + path.quoted() + " to delete.");
                }
                return Optional.empty();
            }));
        }
    }

    /** Makes an old version's content and mode the newest version. */
    public Written restore(ProjectPath path, int version) {
        try (var intake = store.blobs().intake()) {
            return change(
                    path,
                    intake,
                    commit -> Optional.of(
                            commit.history().require(path, Optional.of(version)).requireContent()));
        }
    }

    /** A file's history, oldest first and up to 1,000 versions at a time. */
    public Page<FileVersion> versions(ProjectPath path, Optional<String> cursor) {
        home.requireReadable(path);
        int after = cursor.map(given -> Page.position(given, Integer::parseInt)).orElse(0);
        var unstored = committer.adopt(path);
        return read(history -> {
            if (unstored.isPresent() && history.current(path).isEmpty()) {
                throw unstored.get().refusal(path);
            }
            var page = history.versions(path, after);
            if (page.items().isEmpty() && cursor.isEmpty()) {
                throw History.noFile(path);
            }
            return page;
        });
    }

    /** Newest first, up to 100 at a time. */
    public Page<RunRecord> runs(Optional<String> cursor) {
        var before = RunPosition.of(cursor);
        flushRuns.run();
        return read(history -> history.runs().page(before));
    }

    /** For the ledger, which has just written these runs of the project's caller as listed. */
    public void admitRuns(Handle handle, List<String> ids) {
        new RunLog(handle, home.key()).admit(committer.caller().account(), ids, limits.quotaRecords());
    }

    /** The versions that a run made, and that are still kept. By default, of the latest run that changed files. */
    public List<ChangedFile> changes(Optional<String> runId) {
        return plan(runId).changes();
    }

    /** Puts back what a run changed and deletes what it created. By default, the latest run that changed files. */
    public Undone undo(Optional<String> runId) {
        var planned = plan(runId);
        var warnings = new Warnings();
        try (var intake = store.blobs().intake()) {
            var files = committer.commit(
                    planned.paths(),
                    planned.created(),
                    intake,
                    warnings,
                    // Planned again, for a version may have been pruned since.
                    commit -> {
                        var made = new Undo(commit.history(), Optional.of(planned.runId())).apply(commit);
                        commit.afterWriting(
                                handle -> rider.write(handle, new Undone(planned.runId(), made, List.of())));
                        return made;
                    });
            return new Undone(planned.runId(), files, warnings.sentences());
        }
    }

    /** Begins one run's use of the project. The caller closes it. */
    public Checkout checkout(WorkingCopy copy, Removals removals) {
        return new Checkout(committer, copy, removals);
    }

    /** Whether there is a folder at the path. A stored project has only those that hold files. */
    public boolean hasFolder(ProjectPath path) {
        try (var visit = home.visit()) {
            return path.equals(ProjectPath.ROOT) || visit.hasFolder(path);
        }
    }

    public Pruned prune(Retention retention) {
        flushRuns.run();
        return pruning.prune(Pruning.Scope.of(home.key()), retention);
    }

    /** Removes every version and the list of runs, for good. The files in a real folder stay. */
    public Erased erase() {
        return pruning.erase(home);
    }

    private Undo plan(Optional<String> runId) {
        runId.ifPresent(_ -> flushRuns.run());
        return read(history -> new Undo(history, runId));
    }

    private Written change(ProjectPath path, Intake intake, Function<Commit, Optional<Content>> decide) {
        var warnings = new Warnings();
        var file = committer.commit(List.of(path), Set.of(), intake, warnings, commit -> {
            commit.requireWritable(path);
            var made = commit.put(path, decide.apply(commit), Optional.empty());
            commit.afterWriting(handle -> rider.write(handle, new Written(made, List.of())));
            return made;
        });
        return new Written(file, warnings.sentences());
    }

    private <T> T read(Function<History, T> queries) {
        return store.read(handle -> queries.apply(new History(handle, home.key())));
    }
}
