package dev.belljar.replica;

import dev.belljar.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;

/**
 * The replicas' leases, as one of them sees them. Time decides only when one is struck off. What keeps that safe,
 * whatever any clock does, is the token that a session's commit has to find.
 */
final class Roster {
    static final Duration RENEW_EVERY = Duration.ofSeconds(1);

    /** The silence after which a replica is gone if its port is closed too. */
    static final Duration BRIEF_SILENCE = RENEW_EVERY.multipliedBy(3);

    /** The silence after which it is gone in any case. */
    static final Duration LONG_SILENCE = RENEW_EVERY.multipliedBy(10);

    /** This replica's unbroken series of renewals, by {@link System#nanoTime}. */
    private record Streak(long first, long last) {}

    private final Store store;
    private final Replica self;
    private volatile Optional<Streak> streak = Optional.empty();
    private boolean left;

    Roster(Store store, Replica self) {
        this.store = store;
        this.self = self;
    }

    /** The database's time in milliseconds, as SQL. */
    static String now(Store store) {
        return store.isShared()
                ? "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)"
                : "CAST(unixepoch('subsec') * 1000 AS BIGINT)";
    }

    /** One that was struck off comes back, with whatever nobody has taken from it meanwhile. */
    synchronized void renew() {
        if (left) {
            return;
        }
        // The column salt holds the fingerprint.
        var _ = store.renewal(handle -> handle.execute(
                "INSERT INTO replicas (id, address, salt, renewed_at) VALUES (?, ?, ?, " + now(store)
                        + ") ON CONFLICT (id) DO UPDATE SET renewed_at = excluded.renewed_at",
                self.id(),
                self.address(),
                self.fingerprint()));
        long now = System.nanoTime();
        streak = Optional.of(new Streak(unbroken(now).map(Streak::first).orElse(now), now));
    }

    synchronized void leave() {
        left = true;
        var _ = store.transaction(
                lock(self.id()), handle -> handle.execute("DELETE FROM replicas WHERE id = ?", self.id()));
    }

    Optional<Replica> find(String id) {
        return store.read(handle -> select(handle, "id = ?", id)).stream().findFirst();
    }

    List<Replica> others() {
        return store.read(handle -> select(handle, "id <> ?", self.id()));
    }

    /** Returns those that it struck off. */
    List<Replica> strikeOffTheSilent() {
        return store.read(handle -> select(handle, silentFor(), LONG_SILENCE.toMillis())).stream()
                .filter(replica -> strikeOff(replica, LONG_SILENCE))
                .toList();
    }

    /**
     * Does so if it has been silent for that long while this one could be heard. An outage of the database silences
     * all alike, and so costs none its sessions.
     */
    boolean strikeOff(Replica replica, Duration silence) {
        return unbroken(System.nanoTime())
                        .filter(own -> own.last() - own.first() >= silence.toNanos())
                        .isPresent()
                && store.transaction(
                                lock(replica.id()),
                                handle -> handle.execute(
                                        "DELETE FROM replicas WHERE id = ? AND " + silentFor(),
                                        replica.id(),
                                        silence.toMillis()))
                        > 0;
    }

    private Optional<Streak> unbroken(long now) {
        return streak.filter(own -> now - own.last() < BRIEF_SILENCE.toNanos());
    }

    private String silentFor() {
        return "renewed_at <= " + now(store) + " - ?";
    }

    private static List<Replica> select(Handle handle, String condition, Object value) {
        return handle.select("SELECT id, address, salt, renewed_at FROM replicas WHERE " + condition, value)
                .map((row, _) -> new Replica(row.getString(1), row.getString(2), row.getString(3), row.getLong(4)))
                .list();
    }

    /** No account's name has a colon, so these wait for no account's commit. */
    private static String lock(String id) {
        return "replica:" + id;
    }
}
