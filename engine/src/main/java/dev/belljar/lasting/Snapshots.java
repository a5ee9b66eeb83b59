package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import dev.belljar.workspace.SandboxArchives;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultIterable;

/** Stored copies of sandboxes' files, from which new sandboxes can start. Each is private to its caller. */
public final class Snapshots {
    private static final Pattern ID = Pattern.compile("[A-Za-z0-9][\\w./-]{0,127}:[\\w.-]{1,64}");

    /**
     * One stored copy.
     *
     * @param id a name, a colon and a tag
     */
    public record Snapshot(String id, String sandbox, SandboxSpec spec, String archive, Instant createdAt) {}

    private final Store store;
    private final SandboxArchives archives;

    Snapshots(Store store, SandboxArchives archives) {
        this.store = store;
        this.archives = archives;
    }

    public Optional<Snapshot> find(Caller caller, String name) {
        return ID.matcher(tagged(name)).matches()
                ? store.read(handle -> find(handle, caller, tagged(name)))
                : Optional.empty();
    }

    /** Newest first, from before a time. */
    public List<Snapshot> list(Caller caller, Predicate<Snapshot> wanted, Optional<Instant> before, int most) {
        long from = before.map(SandboxTable::micros).orElse(Long.MAX_VALUE);
        return store.read(handle -> where(handle, caller, "created_us < ? ORDER BY created_us DESC", from)
                .withStream(rows -> rows.filter(wanted).limit(most).toList()));
    }

    /** Returns whether there was one. */
    public boolean delete(Caller caller, String name) {
        return find(caller, name).isPresent()
                && store.freeing(
                        () -> store.transaction(caller.account(), handle -> delete(handle, caller, tagged(name))));
    }

    static String idFor(Optional<String> name) {
        String id = tagged(name.orElseGet(SandboxInfo::newId));
        if (!ID.matcher(id).matches()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "A snapshot cannot be named " + Text.quote(id) + ". Use up to 128 letters, digits and . _ - /, and"
                            + " perhaps a colon and a tag.");
        }
        return id;
    }

    /** In place of any of the same id. */
    void put(Handle handle, Caller caller, Snapshot snapshot) {
        var _ = delete(handle, caller, snapshot.id());
        handle.execute(
                "INSERT INTO snapshots (account, user_id, id, sandbox, spec, archive, created_us) VALUES (?, ?, ?, ?, ?, ?, ?)",
                caller.account(),
                SandboxTable.user(caller),
                snapshot.id(),
                snapshot.sandbox(),
                snapshot.spec().toText(),
                snapshot.archive(),
                SandboxTable.micros(snapshot.createdAt()));
    }

    void erase(Caller user) {
        list(user, _ -> true, Optional.empty(), Integer.MAX_VALUE).forEach(snapshot -> delete(user, snapshot.id()));
    }

    private boolean delete(Handle handle, Caller caller, String id) {
        var found = find(handle, caller, id);
        found.ifPresent(snapshot -> {
            handle.execute(
                    "DELETE FROM snapshots WHERE " + SandboxTable.OF_CALLER + " AND id = ?",
                    caller.account(),
                    SandboxTable.user(caller),
                    id);
            archives.remove(handle, caller, snapshot.archive());
        });
        return found.isPresent();
    }

    private static String tagged(String name) {
        return name.contains(":") ? name : name + ":default";
    }

    private static Optional<Snapshot> find(Handle handle, Caller caller, String id) {
        return where(handle, caller, "id = ?", id).findOne();
    }

    private static ResultIterable<Snapshot> where(Handle handle, Caller caller, String condition, Object value) {
        return handle.select(
                        "SELECT id, sandbox, spec, archive, created_us FROM snapshots WHERE " + SandboxTable.OF_CALLER
                                + " AND " + condition,
                        caller.account(),
                        SandboxTable.user(caller),
                        value)
                .map((row, _) -> new Snapshot(
                        row.getString(1),
                        row.getString(2),
                        SandboxSpec.parse(row.getString(3)),
                        row.getString(4),
                        Instant.EPOCH.plus(row.getLong(5), ChronoUnit.MICROS)));
    }
}
