package dev.belljar.workspace.versions;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import dev.belljar.store.SweepResult;
import dev.belljar.store.disk.DiskFullException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/**
 * Removes versions for good: first their rows, then the content that no row names any more. The rows go in one
 * transaction, unless the disk is so full that its log does not fit even the reserve.
 */
public record Pruning(Store store) {
    private static final int BATCH = 1024;
    private static final Retention NOTHING_OLD = new Retention(1, Duration.ZERO, 0, false);

    /** Whoever keeps several versions of each file does not mean to lose a change that has just been set aside. */
    private static final Duration ASIDE_KEPT = Duration.ofDays(30);

    /** A version's age counts from the next one, or an old file that was overwritten today could not be put back. */
    private static final String OUTDATED = """
        ((version = 0 AND created_at <= :aside) OR
        version <= (SELECT version - :keep FROM files WHERE files.project = versions.project AND files.path = versions.path)
        AND (SELECT created_at FROM versions later
             WHERE later.project = versions.project AND later.path = versions.path AND later.version > versions.version
             ORDER BY later.version LIMIT 1) <= :cutoff)""";

    /**
     * Some projects, by a condition on a table that has their rows.
     *
     * @param owner the one account that has them all, if there is one
     */
    public record Scope(String condition, Map<String, Object> values, Optional<String> owner) {
        public static final Scope ALL = new Scope("TRUE", Map.of(), Optional.empty());

        /** A real folder has no owner. */
        public static Scope of(ProjectKey project) {
            return new Scope(
                    "project = :project",
                    Map.of("project", project.id()),
                    Optional.of(project.account()).filter(account -> !account.isEmpty()));
        }

        /** With what it stored in real folders. */
        public static Scope ofAccount(String account) {
            return new Scope(
                    "account = :account AND project IN (SELECT id FROM projects WHERE account IN (:account, ''))",
                    Map.of("account", account),
                    Optional.empty());
        }

        RowFilter in(String table) {
            return new RowFilter(table, condition, values);
        }

        RowFilter runs() {
            return in("runs").and("listed");
        }

        RowFilter outdated(Retention retention) {
            var age = retention.olderThan();
            return in("versions")
                    .and(OUTDATED)
                    .with("keep", retention.keep())
                    .with("cutoff", cutoff(age))
                    .with("aside", cutoff(age.isZero() && retention.keep() > 1 ? ASIDE_KEPT : age));
        }

        private static long cutoff(Duration age) {
            return age.isZero() ? Long.MAX_VALUE : System.currentTimeMillis() - age.toMillis();
        }

        /** The runs that have no version once these are gone. */
        RowFilter spentRuns(Retention retention, RowFilter doomed) {
            return new RowFilter(
                            "runs",
                            "NOT EXISTS (SELECT 1 FROM versions WHERE run_id = runs.id AND "
                                    + doomed.others().condition() + ")",
                            doomed.values())
                    .and("id IN (SELECT id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY project"
                            + RunLog.NEWEST_FIRST + ") AS age" + runs().from() + ") AS aged WHERE age > "
                            + retention.keepRuns() + ")");
        }
    }

    /** Whether some of the account's content is in none of its current files. */
    static boolean wouldFreeBytes(Handle handle, String account) {
        return Scope.ofAccount(account).outdated(NOTHING_OLD).and("""
                    size > 0 AND NOT EXISTS (
                        SELECT 1 FROM versions same JOIN files USING (project, path, version)
                        WHERE same.sha256 = versions.sha256 AND same.account = :account)""").exist(handle);
    }

    static boolean wouldFreeRecords(Handle handle, String account) {
        var scope = Scope.ofAccount(account);
        var versions = scope.outdated(NOTHING_OLD);
        return versions.exist(handle) || scope.spentRuns(NOTHING_OLD, versions).exist(handle);
    }

    public PruneResult prune(Scope scope, Retention retention) {
        var versions = scope.outdated(retention);
        var runs = scope.spentRuns(retention, versions);
        if (retention.dryRun()) {
            var content = store.blobs().measure((handle, digits) -> named(handle, digits, versions.others()));
            var unnamed = unnamed();
            return store.read(handle -> new PruneResult(versions.count(handle), runs.count(handle), content, unnamed));
        }
        // First what needs no room on the disk. It also refuses a copy, which then keeps its versions.
        var unnamed = sweep();
        Removed removed;
        try {
            removed = remove(scope, handle -> new Removed(versions.delete(handle), RunLog.strike(handle, runs)));
        } catch (DiskFullException e) {
            removed = new Removed(removeVersions(versions), removeRuns(runs));
            // For its recount.
            var _ = remove(scope, _ -> scope);
        }
        return new PruneResult(removed.versions(), removed.runs(), unnamed.plus(sweepAfterRemoval()), unnamed);
    }

    /** The content that no version has. */
    public SweepResult unnamed() {
        return store.blobs().measure(Pruning::named);
    }

    public EraseResult erase(ProjectHome home) {
        EraseResult erased;
        try (var _ = home.visit()) {
            String id = home.key().id();
            erased = erase(
                    new RowFilter("projects", "id = :id", Map.of("id", id)),
                    Scope.of(home.key()).owner(),
                    erasures -> erasures.note(id));
        }
        return finish(erased);
    }

    public EraseResult eraseUser(String account, String user) {
        if (user.isEmpty()) {
            throw new IllegalArgumentException("That would be the account's own projects");
        }
        return finish(erase(
                new RowFilter(
                        "projects", "account = :account AND user_id = :user", Map.of("account", account, "user", user)),
                Optional.of(account),
                erasures -> erasures.noteUser(account, user)));
    }

    private record Removed(long versions, long runs) {}

    private EraseResult erase(RowFilter projects, Optional<String> owner, Consumer<RecentErasures> note) {
        var scope = new Scope("project IN (SELECT id" + projects.from() + ")", projects.values(), owner);
        Function<Handle, EraseResult> all = handle -> {
            var measured = measure(handle, scope.in("versions"));
            List.of("versions", "pending_writes", "files")
                    .forEach(table -> scope.in(table).delete(handle));
            var _ = RunLog.strike(handle, scope.runs());
            var _ = projects.delete(handle);
            var erasures = new RecentErasures(handle);
            note.accept(erasures);
            var _ = erasures.forgetOld(store);
            return measured;
        };
        try {
            return remove(scope, all);
        } catch (DiskFullException e) {
            var measured = store.read(handle -> measure(handle, scope.in("versions")));
            // In an order that leaves each remaining file whole.
            var _ = removeVersions(scope.outdated(NOTHING_OLD));
            var _ = store.removeInBatches(BATCH, (handle, most) -> {
                Function<String, Integer> delete = table ->
                        scope.in("files").first(most, "project, path", table).delete(handle);
                var _ = delete.apply("versions");
                var _ = delete.apply("pending_writes");
                return delete.apply("files");
            });
            var _ = removeRuns(scope.runs());
            var _ = remove(scope, all);
            return measured;
        }
    }

    /** Even a copy must be able to forget someone. But an erasure that has left content behind must not pass for done. */
    private EraseResult finish(EraseResult erased) {
        try {
            var _ = sweepAfterRemoval();
        } catch (BelljarException e) {
            if (e.code() != ErrorCode.CONFLICT) {
                throw e;
            }
            store.scrub();
            throw new BelljarException(
                    e.code(),
                    "The versions are erased, but not their content. " + e.getMessage() + " Then repeat this.",
                    e);
        }
        store.scrub();
        return erased;
    }

    /** What one account removes of its own holds up no other, and takes no longer for what they store. */
    private <T> T remove(Scope scope, Function<Handle, T> removal) {
        Function<Handle, T> work = handle -> {
            T removed = removal.apply(handle);
            Quota.recount(handle, scope.owner());
            return removed;
        };
        return store.freeing(() ->
                scope.owner().isPresent() ? store.transaction(scope.owner().get(), work) : store.transaction(work));
    }

    private long removeVersions(RowFilter versions) {
        return store.removeInBatches(
                BATCH,
                (handle, most) -> versions.first(most, "project, path, version", "versions")
                        .delete(handle));
    }

    private long removeRuns(RowFilter runs) {
        return store.removeInBatches(BATCH, (handle, most) -> RunLog.strike(handle, runs.first(most, "id", "runs")));
    }

    /** Each project is counted by itself, or the figure would tell whether someone else has the same content. */
    private static EraseResult measure(Handle handle, RowFilter versions) {
        return versions.query(
                        handle,
                        "SELECT COALESCE(SUM(count), 0), COALESCE(SUM(size), 0) FROM (SELECT MAX(size) AS size,"
                                + " COUNT(*) AS count" + versions.from() + " GROUP BY sha256, project) AS doomed")
                .map((row, _) -> new EraseResult(row.getLong(1), row.getLong(2)))
                .one();
    }

    /** The failure's own words would say that nothing was changed. */
    private SweepResult sweepAfterRemoval() {
        try {
            return sweep();
        } catch (BelljarException e) {
            if (e.code() != ErrorCode.UNAVAILABLE) {
                throw e;
            }
            throw new BelljarException(
                    e.code(),
                    "The versions are removed, but not yet all that goes with them. Repeat this to finish. "
                            + e.getMessage().replace(" Nothing was changed.", ""),
                    e);
        }
    }

    public SweepResult sweep() {
        return store.freeing(() -> store.blobs().sweep(Pruning::named));
    }

    private static Set<String> named(Handle handle, String digits) {
        return named(handle, digits, Scope.ALL.in("versions"));
    }

    private static Set<String> named(Handle handle, String digits, RowFilter versions) {
        var shard = versions.and("sha256 > :from AND sha256 < :to")
                .with("from", digits)
                .with("to", digits + "g");
        return shard.query(handle, "SELECT DISTINCT sha256" + shard.from())
                .mapTo(String.class)
                .set();
    }
}
