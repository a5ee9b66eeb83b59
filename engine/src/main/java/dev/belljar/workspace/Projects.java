package dev.belljar.workspace;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import dev.belljar.store.SweepResult;
import dev.belljar.store.disk.DiskFullException;
import dev.belljar.workspace.checkout.CommitHook;
import dev.belljar.workspace.checkout.Committer;
import dev.belljar.workspace.folder.FolderHome;
import dev.belljar.workspace.folder.FolderSettings;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.versions.EraseResult;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.ProjectHome;
import dev.belljar.workspace.versions.ProjectKey;
import dev.belljar.workspace.versions.PruneResult;
import dev.belljar.workspace.versions.Pruning;
import dev.belljar.workspace.versions.Retention;
import dev.belljar.workspace.versions.StoredHome;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Everyone's projects. Safe for use by many threads, and by many processes on one data directory. */
public final class Projects {
    public static final String DEFAULT = "default";

    private static final Pattern NAME = Pattern.compile("(?!\\.\\.?$)[^/\\p{Cc}\\p{Cs}]{1,128}");

    private final Store store;
    private final ProjectLimits limits;
    private final Pruning pruning;
    private final OpenFileShares shares;
    private final Optional<FolderHome> folder;
    private final SandboxArchives archives;
    private final Runnable flushRuns;

    /**
     * Refuses a folder that cannot be a project.
     *
     * @param flushRuns writes the runs that changed nothing, which are recorded only after their replies
     */
    public Projects(Store store, ProjectLimits limits, Optional<FolderSettings> folder, Runnable flushRuns) {
        this.flushRuns = flushRuns;
        this.store = store;
        this.limits = limits;
        this.pruning = new Pruning(store);
        this.shares = new OpenFileShares(store);
        this.archives = new SandboxArchives(store, limits, shares);
        this.folder = folder.map(settings -> new FolderHome(store, settings, limits));
    }

    public SandboxArchives archives() {
        return archives;
    }

    public ProjectLimits limits() {
        return limits;
    }

    /** Whether some caller's project {@code default} is a real folder. */
    public boolean hasFolder() {
        return folder.isPresent();
    }

    /** The caller's own project of that name. It exists from its first use, and opening it touches nothing. Open it for each call: it takes no change after an erasure. */
    public Project open(Caller caller, String name) {
        if (!NAME.matcher(name).matches()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The project cannot be called " + Text.quote(name)
                            + ". It is a name, not a path: 1 to 128 characters, with no slash or control character.");
        }
        ProjectHome home =
                name.equals(DEFAULT) && folder.isPresent() && folder.get().belongsTo(caller)
                        ? folder.get()
                        : new StoredHome(store, ProjectKey.of(caller, name));
        return new Project(
                name,
                new Committer(store, home, caller, limits, Instant.now()),
                pruning,
                shares,
                flushRuns,
                CommitHook.none());
    }

    /** The names of the caller's projects, in order: the first 1,000, and always {@code default}. */
    public List<String> names(Caller caller) {
        flushRuns.run();
        List<String> stored = store.read(handle -> handle.select(
                        "SELECT name FROM projects WHERE account = ? AND user_id = ? AND name NOT LIKE '"
                                + SandboxArchives.PREFIX + "%' ORDER BY name LIMIT ?",
                        caller.account(),
                        caller.user().orElse(""),
                        History.PAGE)
                .mapTo(String.class)
                .list());
        var names = new TreeSet<>(stored);
        names.add(DEFAULT);
        return List.copyOf(names);
    }

    /** Finishes the folder's update, if a crash cut it short. */
    public void repair() {
        folder.ifPresent(home -> home.visit().close());
    }

    /** Prunes every project of every account. */
    public PruneResult prune(Retention retention) {
        flushRuns.run();
        return pruning.prune(Pruning.Scope.ALL, retention);
    }

    /** Prunes all that counts against one account's quota. */
    public PruneResult prune(String account, Retention retention) {
        flushRuns.run();
        return pruning.prune(Pruning.Scope.ofAccount(account), retention);
    }

    /** Makes this database the owner of its content. Returns what no version here has, or nothing if no copy can share it. */
    public Optional<SweepResult> claimBlobs() {
        try {
            return store.freeing(() -> store.blobs().claim()) ? Optional.of(pruning.unnamed()) : Optional.empty();
        } catch (DiskFullException e) {
            // Its own advice is a prune, which needs the claim.
            throw new BelljarException(e.code(), "The disk of --data is too full for the claim. Free 1 MiB on it.", e);
        }
    }

    /** Removes all projects of one of an account's users, with every version, for good. */
    public EraseResult eraseUser(String account, String user) {
        return pruning.eraseUser(account, user);
    }
}
