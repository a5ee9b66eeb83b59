package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.store.Store;
import dev.belljar.workspace.SandboxArchives;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jdbi.v3.core.Handle;

/** The rows of all sandboxes, as they are once those of dead owners and expired pauses have been dealt with. */
public final class SandboxRegistry {
    /**
     * Which of a caller's sandboxes, and in what order.
     *
     * @param withUsers whether an account's are to include those of its users
     * @param after the start of the last one seen
     */
    public record Query(
            Predicate<SandboxInfo> wanted, boolean withUsers, boolean oldestFirst, Optional<Instant> after, int most) {}

    private final Store store;
    private final SandboxArchives archives;
    private final Owners owners;

    SandboxRegistry(Store store, SandboxArchives archives, Owners owners) {
        this.store = store;
        this.archives = archives;
        this.owners = owners;
    }

    /** Anyone's. */
    public Optional<SandboxInfo> find(String id) {
        if (!SandboxInfo.isId(id)) {
            return Optional.empty();
        }
        record Seen(SandboxInfo info, boolean stale) {}
        var seen = store.read(handle ->
                new SandboxTable(handle).find(id).map(info -> new Seen(info, isStale(handle, info))));
        return seen.flatMap(row -> row.stale() ? repair(row.info()) : Optional.of(row.info()));
    }

    /** Another's is not found either. */
    public SandboxInfo require(Caller caller, String id) {
        return find(id).filter(info -> info.caller().equals(caller)).orElseThrow(() -> new NoSandboxException(id));
    }

    public List<SandboxInfo> list(Caller caller, Query query) {
        tidy();
        String rest = query.oldestFirst() ? "> ? ORDER BY started_us" : "< ? ORDER BY started_us DESC";
        long from = query.after().map(SandboxTable::micros).orElse(query.oldestFirst() ? 0 : Long.MAX_VALUE);
        // Every user's id sorts after the account's own, which is empty.
        String whose =
                query.withUsers() && caller.user().isEmpty() ? "account = ? AND user_id >= ?" : SandboxTable.OF_CALLER;
        return store.read(handle -> new SandboxTable(handle)
                .where(whose + " AND started_us " + rest, caller.account(), SandboxTable.user(caller), from)
                .withStream(
                        rows -> rows.filter(query.wanted()).limit(query.most()).toList()));
    }

    /** For the operator: those of all accounts, oldest first. */
    public List<SandboxInfo> all() {
        tidy();
        return store.read(handle ->
                new SandboxTable(handle).where("TRUE ORDER BY started_us").list());
    }

    /** The one in some server's memory whose token passes the test. */
    public Optional<SandboxInfo> withToken(Predicate<String> test) {
        return store.read(handle -> handle.select("SELECT id, token FROM sandboxes WHERE owner <> ''")
                        .map((row, _) -> Map.entry(row.getString(1), row.getString(2)))
                        .withStream(rows ->
                                rows.filter(row -> test.test(row.getValue())).findFirst()))
                .flatMap(row -> find(row.getKey()));
    }

    /** Removes it with its files. Its owner, if it has one, ends it within a few seconds. */
    public void remove(SandboxInfo info) {
        Function<Handle, Boolean> removal = handle -> {
            new SandboxTable(handle).find(info.id()).ifPresent(row -> remove(handle, row));
            return true;
        };
        String account = info.caller().account();
        var _ = store.freeing(() -> info.archive().isEmpty()
                ? store.hastyTransaction(account, removal)
                : store.transaction(account, removal));
    }

    /** Returns the row that is there afterwards: an earlier one, if that was made for the same key. */
    SandboxInfo add(SandboxInfo info, String requestKey, int most) {
        return store.hastyTransaction(info.caller().account(), handle -> {
            var table = new SandboxTable(handle);
            var earlier =
                    requestKey.isEmpty() ? Optional.<SandboxInfo>empty() : table.madeFor(info.caller(), requestKey);
            if (earlier.isPresent()) {
                return earlier.get();
            }
            if (table.count(info.caller().account()) >= most) {
                throw new BelljarException(
                        ErrorCode.QUOTA_EXCEEDED,
                        "The account has " + most
                                + " sandboxes, paused ones included, which is --max-sandboxes. Kill some.");
            }
            table.insert(info, requestKey);
            return info;
        });
    }

    /** Throws if another server has changed the row first. */
    SandboxInfo replace(SandboxInfo old, SandboxInfo info) {
        return store.hastyTransaction(info.caller().account(), handle -> replace(handle, old, info));
    }

    SandboxInfo replace(Handle handle, SandboxInfo old, SandboxInfo info) {
        if (!new SandboxTable(handle).replace(old, info)) {
            throw new OwnedElsewhere();
        }
        if (!old.archive().isEmpty() && !old.archive().equals(info.archive())) {
            archives.remove(handle, old.caller(), old.archive());
        }
        return info;
    }

    /** For one whose processes have gone: it is paused with the files of its last pause, or it is no more. */
    void release(SandboxInfo info) {
        var _ = store.transaction(
                info.caller().account(),
                handle -> new SandboxTable(handle)
                        .find(info.id())
                        .filter(row -> row.owner().equals(info.owner()))
                        .flatMap(row -> release(handle, row)));
    }

    List<String> ids(String condition, Object... values) {
        return store.read(handle -> new SandboxTable(handle).ids(condition, values));
    }

    void tidy() {
        List<String> dead = store.read(handle ->
                handle
                        .select("SELECT DISTINCT owner FROM sandboxes WHERE owner <> ''")
                        .mapTo(String.class)
                        .list()
                        .stream()
                        .filter(owner -> !owners.isAlive(handle, owner))
                        .toList());
        dead.forEach(owner -> ids("owner = ?", owner).forEach(this::find));
        ids("expires_at <= ?", System.currentTimeMillis()).forEach(this::find);
    }

    private boolean isStale(Handle handle, SandboxInfo info) {
        return info.hasExpired() || (!info.owner().isEmpty() && !owners.isAlive(handle, info.owner()));
    }

    private Optional<SandboxInfo> repair(SandboxInfo seen) {
        return store.transaction(
                seen.caller().account(),
                handle -> new SandboxTable(handle)
                        .find(seen.id())
                        .flatMap(info -> isStale(handle, info) ? release(handle, info) : Optional.of(info)));
    }

    private Optional<SandboxInfo> release(Handle handle, SandboxInfo info) {
        if (info.archive().isEmpty() || info.hasExpired()) {
            remove(handle, info);
            return Optional.empty();
        }
        var left = info.paused() ? info : info.with(info.spec().recovered()).interruptedWith(info.archive(), false);
        return Optional.of(replace(handle, info, left.ownedBy("")));
    }

    private void remove(Handle handle, SandboxInfo info) {
        new SandboxTable(handle).delete(info.id());
        if (!info.archive().isEmpty()) {
            archives.remove(handle, info.caller(), info.archive());
        }
    }
}
