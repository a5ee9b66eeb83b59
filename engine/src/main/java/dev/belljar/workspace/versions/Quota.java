package dev.belljar.workspace.versions;

import dev.belljar.account.Accounts;
import dev.belljar.account.Limit;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.QuotaException;
import dev.belljar.workspace.path.ProjectLimits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Gatherers;
import org.jdbi.v3.core.Handle;

/** What each account stores, within a transaction. Content counts once, however many of its versions have it. */
public final class Quota {
    private static final long GIB = 1L << 30;
    private static final String OR_ERASE = " Room is also made by " + QuotaException.ERASING + ".";

    private record Use(long bytes, long records) {}

    private Quota() {}

    /**
     * Call it before the versions are inserted. One that adds no content, such as an undo, passes a full quota.
     *
     * @param ofRun whether there must be room left to list the run that made them
     */
    static void charge(Handle handle, String account, List<VersionRow> versions, boolean ofRun, ProjectLimits limits) {
        var fresh = new HashMap<String, Long>();
        versions.forEach(version -> version.blob().ifPresent(sha256 -> fresh.put(sha256, version.size())));
        List.copyOf(fresh.keySet()).stream()
                .gather(Gatherers.windowFixed(History.BATCH))
                .forEach(some -> handle.createQuery(
                                "SELECT DISTINCT sha256 FROM versions WHERE account = :account AND sha256 IN (<hashes>)")
                        .bind("account", account)
                        .bindList("hashes", some)
                        .mapTo(String.class)
                        .forEach(fresh::remove));
        long bytes = fresh.values().stream().mapToLong(Long::longValue).sum();
        var use = add(handle, account, bytes, versions.size());
        long quota = Accounts.overrides(handle, account)
                .getOrDefault(Limit.STORAGE, limits.quota().bytes());
        if (bytes > 0 && use.bytes() > quota) {
            String problem = "The account stores " + (use.bytes() - bytes) + " bytes, and " + bytes
                    + " more would pass its quota of " + new ByteSize(quota) + ". Nothing was stored.";
            throw Pruning.wouldFreeBytes(handle, account)
                    ? new QuotaException(
                            problem, prune(account), "removes its old versions and deleted files for good." + OR_ERASE)
                    : new QuotaException(
                            problem + " All of that is in current files: delete some and prune. Or",
                            "accounts set " + account + " storage=" + (use.bytes() / GIB + 1) + "GiB",
                            "raises the quota." + OR_ERASE);
        }
        if (use.records() + (ofRun ? 1 : 0) > limits.quotaRecords()) {
            String problem = "The account would pass its quota of " + limits.quotaRecords()
                    + " versions and recorded runs. Nothing was stored.";
            throw Pruning.wouldFreeRecords(handle, account)
                    ? new QuotaException(
                            problem,
                            prune(account) + " --keep-runs 0",
                            "removes its old versions for good, and the runs that then have none." + OR_ERASE)
                    : new BelljarException(
                            ErrorCode.QUOTA_EXCEEDED,
                            problem + " All are of current files. --quota-records raises the quota." + OR_ERASE);
        }
    }

    /** Of all its projects, since any of them may have what fills the quota. */
    private static String prune(String account) {
        return "files prune --all --account " + account + " --keep 1";
    }

    /** Returns the new total. */
    static long addRecords(Handle handle, String account, long records) {
        return add(handle, account, 0, records).records();
    }

    /** After rows were removed: of one account, or of any. */
    public static void recount(Handle handle, Optional<String> only) {
        // By way of the projects, which have an index. Those of no account are real folders.
        String theirs = only.isEmpty()
                ? "TRUE"
                : "account = :only AND project IN (SELECT id FROM projects WHERE account IN (:only, ''))";
        var values = only.map(account -> Map.of("only", account)).orElse(Map.of());
        handle.createUpdate("DELETE FROM storage_use" + (only.isEmpty() ? "" : " WHERE account = :only"))
                .bindMap(values)
                .execute();
        handle.createUpdate("""
                    INSERT INTO storage_use (account, bytes, records)
                    SELECT account, SUM(size), SUM(records) FROM (
                        SELECT account, MAX(size) AS size, COUNT(*) AS records FROM versions WHERE %1$s GROUP BY sha256, account
                        UNION ALL
                        SELECT account, 0, COUNT(*) FROM runs WHERE listed AND %1$s GROUP BY account
                    ) AS parts GROUP BY account""".formatted(theirs)).bindMap(values).execute();
    }

    private static Use add(Handle handle, String account, long bytes, long records) {
        return handle.select("""
                    INSERT INTO storage_use (account, bytes, records) VALUES (?, ?, ?) ON CONFLICT (account) DO UPDATE
                    SET bytes = storage_use.bytes + excluded.bytes, records = storage_use.records + excluded.records
                    RETURNING bytes, records""", account, bytes, records)
                .map((row, _) -> new Use(row.getLong(1), row.getLong(2)))
                .one();
    }
}
