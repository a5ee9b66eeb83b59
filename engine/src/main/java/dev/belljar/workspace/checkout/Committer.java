package dev.belljar.workspace.checkout;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.BlobIntake;
import dev.belljar.store.Store;
import dev.belljar.workspace.folder.FolderHome;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.PendingWrite;
import dev.belljar.workspace.versions.ProjectHome;
import dev.belljar.workspace.versions.RecentErasures;
import dev.belljar.workspace.versions.StoredHome;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/**
 * The one way in which a project changes.
 *
 * @param began when the call opened the project
 */
public record Committer(Store store, ProjectHome home, Caller caller, ProjectLimits limits, Instant began) {
    private record Decided<T>(T result, List<PendingWrite> pending) {}

    /**
     * Content reaches the disk first, then the versions in one transaction, and a real folder last. So a crash leaves
     * either no trace in the project, or a whole commit with a note of what the folder still lacks.
     *
     * @param paths all that {@code decide} may put
     * @param removing those of them that it may delete, which can make way for others
     */
    public <T> T commit(
            Collection<ProjectPath> paths,
            Set<ProjectPath> removing,
            BlobIntake intake,
            Warnings warnings,
            Function<Commit, T> decide) {
        try (var visit = home.visit()) {
            var found = visit.inspect(paths, removing, intake);
            intake.sync();
            Function<Handle, Decided<T>> work = handle -> {
                requireUnerased(handle);
                var commit = new Commit(new History(handle, home.key()), home, visit, paths, found, warnings);
                T result = decide.apply(commit);
                commit.write(caller.account(), limits, intake);
                return new Decided<>(result, commit.pending());
            };
            var decided = isOfOneAccount() ? store.transaction(caller.account(), work) : store.transaction(work);
            visit.carryOut(decided.pending(), warnings);
            return decided.result();
        }
    }

    /** Makes what a real folder has at the path the newest version. Returns why it cannot, if so. */
    public Optional<Obstacle> adopt(ProjectPath path) {
        if (!(home instanceof FolderHome)) {
            return Optional.empty();
        }
        try (var intake = store.blobs().intake()) {
            return commit(List.of(path), Set.of(), intake, new Warnings(), commit -> commit.adopt(path));
        } catch (BelljarException e) {
            // A full disk or quota must not keep the user from reading.
            if (e.code() == ErrorCode.QUOTA_EXCEEDED || e.code() == ErrorCode.UNAVAILABLE) {
                return Optional.of(new Obstacle(e.code(), "it is not stored as a version yet", e.getMessage()));
            }
            throw e;
        }
    }

    /** A real folder's history may have versions of the accounts that had it before. */
    private boolean isOfOneAccount() {
        return home instanceof StoredHome;
    }

    private void requireUnerased(Handle handle) {
        if (new RecentErasures(handle).tookEither(caller, home.key().id(), began)) {
            throw new BelljarException(
                    ErrorCode.CONFLICT, "The project was erased while this call was under way, so nothing was stored.");
        }
    }
}
