package dev.belljar.workspace;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.store.BlobIntake;
import dev.belljar.store.Store;
import dev.belljar.workspace.checkout.Checkout;
import dev.belljar.workspace.checkout.Commit;
import dev.belljar.workspace.checkout.CommitHook;
import dev.belljar.workspace.checkout.Committer;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.folder.FolderHome;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.UnicodeForms;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.EraseResult;
import dev.belljar.workspace.versions.FileEntry;
import dev.belljar.workspace.versions.FileTree;
import dev.belljar.workspace.versions.FileVersion;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.OpenFile;
import dev.belljar.workspace.versions.Page;
import dev.belljar.workspace.versions.ProjectHome;
import dev.belljar.workspace.versions.PruneResult;
import dev.belljar.workspace.versions.Pruning;
import dev.belljar.workspace.versions.Retention;
import dev.belljar.workspace.versions.RunChanges;
import dev.belljar.workspace.versions.RunLog;
import dev.belljar.workspace.versions.RunPosition;
import dev.belljar.workspace.versions.RunRecord;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/**
 * One project, as one account uses it. Whatever a method changes is on disk when it returns; if it throws a
 * {@link BelljarException}, nothing was changed.
 */
public final class Project {
    private final String name;
    private final CommitHook<Modification> hook;
    private final Store store;
    private final ProjectHome home;
    private final ProjectLimits limits;
    private final Pruning pruning;
    private final OpenFileShares shares;
    private final Committer committer;
    private final Runnable flushRuns;

    Project(
            String name,
            Committer committer,
            Pruning pruning,
            OpenFileShares shares,
            Runnable flushRuns,
            CommitHook<Modification> hook) {
        this.name = name;
        this.store = committer.store();
        this.home = committer.home();
        this.limits = committer.limits();
        this.pruning = pruning;
        this.shares = shares;
        this.committer = committer;
        this.flushRuns = flushRuns;
        this.hook = hook;
    }

    /** The same project, with rows to write beside each change that is no run's. */
    public Project with(CommitHook<Modification> beside) {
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
    public Page<FileEntry> list(ProjectPath given, Optional<String> cursor, boolean includeDeleted) {
        var under = spelt(given);
        var after = cursor.map(text -> Page.position(text, ProjectPath::of)).orElse(ProjectPath.ROOT);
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
    public OpenFile open(ProjectPath given, Optional<Integer> version) {
        var path = spelt(given);
        home.requireReadable(path);
        if (version.isEmpty()) {
            var unstored = committer.adopt(path);
            if (unstored.isPresent()) {
                return home.openUnstored(path, unstored.get());
            }
        }
        try (var reading = store.blobs().reading()) {
            var found = read(history -> history.require(path, version));
            var content = found.requireFile();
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
    public WriteResult write(ProjectPath path, InputStream content) throws IOException {
        return write(path, content, Mode.FILE);
    }

    /** The same, with the mode for a new file, as cp would give it. One that is replaced keeps its own. */
    public WriteResult write(ProjectPath given, InputStream content, Mode mode) throws IOException {
        var path = spelt(given);
        home.writeObstacle(path).ifPresent(obstacle -> {
            throw obstacle.refusal(path);
        });
        try (var intake = store.blobs().intake()) {
            var blob = intake.add(content, limits.fileSize())
                    .orElseThrow(() -> Obstacle.tooLarge(limits).refusal(path));
            return change(path, intake, commit -> newFile(commit, path, blob, mode));
        }
    }

    /** Compare and swap: writes only if the file's content still has this hash, and is a {@code conflict} otherwise. */
    public WriteResult replace(ProjectPath given, String sha256, InputStream content) throws IOException {
        var path = spelt(given);
        try (var intake = store.blobs().intake()) {
            var blob = intake.add(content, limits.fileSize())
                    .orElseThrow(() -> Obstacle.tooLarge(limits).refusal(path));
            return change(path, intake, commit -> {
                if (!Node.identity(commit.current(path)).equals(sha256)) {
                    throw new BelljarException(
                            ErrorCode.CONFLICT, path.quoted() + " changed during this call. Send the call again.");
                }
                return newFile(commit, path, blob, Mode.FILE);
            });
        }
    }

    /** Adds a version that marks the file, link or empty folder as deleted. */
    public WriteResult delete(ProjectPath given) {
        var path = spelt(given);
        try (var intake = store.blobs().intake()) {
            return store.beforeFreeing(() -> change(path, intake, commit -> {
                if (commit.current(path).isEmpty()) {
                    throw new BelljarException(
                            ErrorCode.NOT_FOUND, "The project has no file " + path.quoted() + " to delete.");
                }
                if (commit.current(path).filter(Node::isFolder).isPresent()
                        && !commit.staying(path).isEmpty()) {
                    throw new BelljarException(
                            ErrorCode.CONFLICT,
                            path.quoted() + " is a folder that is not empty. A run can remove it with rm -r.");
                }
                return Optional.empty();
            }));
        }
    }

    /** Makes an old version's content and mode the newest version. Its time is now, so that a build sees the change. */
    public WriteResult restore(ProjectPath given, int version) {
        var path = spelt(given);
        try (var intake = store.blobs().intake()) {
            return change(
                    path,
                    intake,
                    commit -> Optional.of(commit.history()
                            .require(path, Optional.of(version))
                            .requireLeaf()
                            .at(Node.now())));
        }
    }

    /** A file's history, oldest first and up to 1,000 versions at a time. */
    public Page<FileVersion> versions(ProjectPath given, Optional<String> cursor) {
        var path = spelt(given);
        home.requireReadable(path);
        int after = cursor.map(text -> Page.position(text, Integer::parseInt)).orElse(0);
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

    /** What the run committed and what it has set aside, as that stands now. */
    public RunChanges stateOf(String runId) {
        return plan(Optional.of(runId)).state();
    }

    /** Puts back what a run changed and deletes what it created. By default, the latest run that changed files. */
    public ReplayResult undo(Optional<String> runId) {
        return replay(runId, false, Replay::undo);
    }

    /** Applies the changes of a run that was undone or set aside. With force, even over files that have changed since. */
    public ReplayResult redo(String runId, boolean force) {
        return replay(Optional.of(runId), true, (replay, commit) -> replay.redo(commit, force));
    }

    /** Begins one run's use of the project. The caller closes it. */
    public Checkout checkout(WorkingCopy copy) {
        return new Checkout(committer, copy);
    }

    /** Whether a run would find a folder at the path, or a link, which may lead to one. */
    public boolean hasFolder(ProjectPath path) {
        return path.equals(ProjectPath.ROOT) || !survey(path, false, (_, node) -> node.isFile());
    }

    /** Whether pip has installed anything for it. */
    public boolean hasPackages() {
        return hasFolder(ProjectPath.PACKAGES);
    }

    /** Whether it has more entries or bytes than these. It looks no further than that. */
    public boolean exceeds(int entries, long bytes) {
        long[] left = {entries, bytes};
        return !survey(ProjectPath.ROOT, true, (_, node) -> --left[0] >= 0 && (left[1] -= node.size()) >= 0);
    }

    /** The path with each name in the Unicode spelling that the project has. */
    public ProjectPath spelt(ProjectPath given) {
        if (!UnicodeForms.hasOther(given.toString())) {
            return given;
        }
        try (var visit = home.visit()) {
            return UnicodeForms.resolve(given, visit::knows);
        }
    }

    /** Whether all that is at the path passes the test. A repository or dependency folder beneath it does not. */
    private boolean survey(ProjectPath start, boolean enters, BiPredicate<ProjectPath, Node> test) {
        boolean[] passes = {true};
        try (var visit = home.visit()) {
            visit.look(tree -> tree.walk(start, start, new FileTree.Visitor() {
                @Override
                public boolean enters(ProjectPath folder) {
                    return enters;
                }

                @Override
                public boolean entry(ProjectPath path, Node node) {
                    passes[0] &= test.test(path, node);
                    return passes[0];
                }

                @Override
                public void bulky(ProjectPath folder) {
                    passes[0] = false;
                }
            }));
        }
        return passes[0];
    }

    public PruneResult prune(Retention retention) {
        flushRuns.run();
        return pruning.prune(Pruning.Scope.of(home.key()), retention);
    }

    /** Removes every version and the list of runs, for good. The files in a real folder stay. */
    public EraseResult erase() {
        return pruning.erase(home);
    }

    private Replay plan(Optional<String> runId) {
        runId.ifPresent(_ -> flushRuns.run());
        return read(history -> new Replay(history, runId));
    }

    private ReplayResult replay(
            Optional<String> runId, boolean isRedo, BiFunction<Replay, Commit, List<ChangedFile>> action) {
        var planned = plan(runId);
        String id = planned.runId();
        var warnings = new Warnings();
        try (var intake = store.blobs().intake()) {
            var paths = planned.paths();
            var files = committer.commit(paths, Set.copyOf(paths), intake, warnings, commit -> {
                // Planned again, for a version may have been pruned since.
                var made = action.apply(new Replay(commit.history(), Optional.of(id)), commit);
                commit.afterWriting(handle -> {
                    var log = commit.history().runs();
                    if (isRedo) {
                        log.noteRedo(id);
                    } else {
                        log.noteUndo(id);
                    }
                    hook.write(handle, new ReplayResult(isRedo, id, made, List.of()));
                });
                return made;
            });
            return new ReplayResult(isRedo, id, files, warnings.sentences());
        }
    }

    private WriteResult change(ProjectPath path, BlobIntake intake, Function<Commit, Optional<Node>> decide) {
        var warnings = new Warnings();
        var file = committer.commit(List.of(path), Set.of(path), intake, warnings, commit -> {
            commit.refusal(path).ifPresent(obstacle -> {
                throw obstacle.refusal(path);
            });
            var node = decide.apply(commit);
            (node.isPresent() ? commit.obstacle(path, node.get()) : commit.removalObstacle(path))
                    .ifPresent(obstacle -> {
                        throw obstacle.refusal(path);
                    });
            var made = commit.put(path, node, Optional.empty());
            commit.afterWriting(handle -> hook.write(handle, new WriteResult(made, List.of())));
            return made;
        });
        return new WriteResult(file, warnings.sentences());
    }

    private static Optional<Node> newFile(Commit commit, ProjectPath path, BlobIntake.Blob blob, Mode mode) {
        commit.current(path).filter(Node::isLink).ifPresent(link -> {
            throw Obstacle.isLink(link).refusal(path);
        });
        return Optional.of(
                Node.file(blob.sha256(), blob.size(), mode, Node.now()).withDefault(mode));
    }

    private <T> T read(Function<History, T> queries) {
        return store.read(handle -> queries.apply(new History(handle, home.key())));
    }
}
