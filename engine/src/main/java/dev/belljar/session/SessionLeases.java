package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.replica.Replicas;
import dev.belljar.store.Store;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;

/**
 * Which replica has which session. A row counts while its replica has a lease. Rows change only under their account's
 * lock, as commits do, so a commit that has found its token cannot overlap with another's taking over.
 */
final class SessionLeases {
    static final String REPLICA_GONE = "the replica that had it has stopped, or was cut off";

    private static final String STRAYED = "it ended while the database could not be reached";
    private static final String KEY = "account = ? AND user_id = ? AND id = ?";
    private static final String HAS_REPLICA = "EXISTS (SELECT 1 FROM replicas WHERE replicas.id = replica)";

    private record Row(SessionKey key, String replica, String token) {}

    private final class Taken implements SessionLease {
        final Row row;
        volatile Optional<String> earlierLoss = Optional.empty();
        volatile boolean stored;
        volatile boolean lost;

        Taken(SessionKey key) {
            this.row = new Row(key, replicas.id(), UUID.randomUUID().toString());
        }

        @Override
        public Optional<String> earlierLoss() {
            return earlierLoss;
        }

        @Override
        public boolean isHeld() {
            return !lost && store.read(this::isIn);
        }

        @Override
        public boolean isLost() {
            return lost;
        }

        @Override
        public void fence(Handle handle) {
            if (!isIn(handle)) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, "This replica has lost the session to another.");
            }
        }

        @Override
        public void release() {
            try {
                if (!lost) {
                    var _ = store.transaction(row.key().caller().account(), handle -> remove(handle, row));
                }
            } catch (BelljarException e) {
                // It is a stray now, which the next round of chores removes.
            } finally {
                taken.remove(row.token());
            }
        }

        private boolean isIn(Handle handle) {
            if (find(handle, row.key(), "").filter(row::equals).isEmpty()) {
                lost = true;
            }
            return !lost;
        }
    }

    private final Store store;
    private final Replicas replicas;
    private final SessionTombstones tombstones;
    private final SessionLimits limits;

    /** By token, from before each row is written until after it is removed. */
    private final Map<String, Taken> taken = new ConcurrentHashMap<>();

    SessionLeases(Store store, Replicas replicas, SessionTombstones tombstones, SessionLimits limits) {
        this.store = store;
        this.replicas = replicas;
        this.tombstones = tombstones;
        this.limits = limits;
    }

    /** @throws Elsewhere if another replica has it */
    SessionLease take(SessionKey key) {
        if (!replicas.hasJoined()) {
            return new SessionLease.Outright(tombstones.find(key));
        }
        var lease = new Taken(key);
        taken.put(lease.row.token(), lease);
        try {
            lease.earlierLoss = store.transaction(key.caller().account(), handle -> insert(handle, lease.row));
            lease.stored = true;
            return lease;
        } catch (RuntimeException e) {
            taken.remove(lease.row.token());
            throw e;
        }
    }

    /** The other replica that has the session, if one does. */
    Optional<String> holder(SessionKey key) {
        return store.read(handle -> find(handle, key, " AND " + HAS_REPLICA))
                .map(Row::replica)
                .filter(replica -> !replica.equals(replicas.id()));
    }

    /** The replica of each session that the caller {@link SessionKey#isListedFor lists}. */
    Map<SessionKey, String> of(Caller caller) {
        return store.read(handle -> select(handle, "account = ? AND " + HAS_REPLICA, caller.account())).stream()
                .filter(row -> row.key().isListedFor(caller))
                .collect(Collectors.toMap(Row::key, Row::replica));
    }

    /** Takes the account's sessions from replicas that have been struck off, so that none can come back with them. */
    void endOrphans(String account) {
        if (replicas.hasJoined()) {
            var _ = store.transaction(account, handle -> endOrphans(handle, account));
        }
    }

    /** Finds the leases that have gone to others, and removes rows that an outage kept from being released. */
    void reconcile() {
        var before = taken.values().stream().filter(lease -> lease.stored).toList();
        var rows = store.read(handle -> select(handle, "replica = ?", replicas.id()));
        var tokens = rows.stream().map(Row::token).collect(Collectors.toSet());
        before.stream().filter(lease -> !tokens.contains(lease.row.token())).forEach(lease -> lease.lost = true);
        for (var row : rows) {
            if (!taken.containsKey(row.token())) {
                var _ = store.transaction(row.key().caller().account(), handle -> end(handle, row, STRAYED));
            }
        }
    }

    private Optional<String> insert(Handle handle, Row row) {
        var key = row.key();
        String account = key.caller().account();
        var _ = endOrphans(handle, account);
        find(handle, key, "").ifPresent(earlier -> {
            if (!earlier.replica().equals(row.replica())) {
                throw new OwnedElsewhere();
            }
            // Unless it is being released just now.
            var _ = taken.containsKey(earlier.token()) ? remove(handle, earlier) : end(handle, earlier, STRAYED);
        });
        var users = handle.select("SELECT user_id FROM session_leases WHERE account = ?", account)
                .mapTo(String.class)
                .list();
        limits.requireRoom(key.caller(), users.size(), Collections.frequency(users, user(key.caller())));
        handle.execute(
                "INSERT INTO session_leases (account, user_id, id, replica, token) VALUES (?, ?, ?, ?, ?)",
                account,
                user(key.caller()),
                key.id(),
                row.replica(),
                row.token());
        return tombstones.find(handle, key);
    }

    /** This replica's own are no orphans, even if it has been struck off and has yet to come back. */
    private int endOrphans(Handle handle, String account) {
        var orphans = select(handle, "account = ? AND replica <> ? AND NOT " + HAS_REPLICA, account, replicas.id());
        orphans.forEach(row -> end(handle, row, REPLICA_GONE));
        return orphans.size();
    }

    private boolean end(Handle handle, Row row, String why) {
        boolean removed = remove(handle, row);
        if (removed) {
            var _ = tombstones.leave(handle, row.key(), why);
        }
        return removed;
    }

    private static boolean remove(Handle handle, Row row) {
        var caller = row.key().caller();
        return handle.execute(
                        "DELETE FROM session_leases WHERE " + KEY + " AND token = ?",
                        caller.account(),
                        user(caller),
                        row.key().id(),
                        row.token())
                > 0;
    }

    private static Optional<Row> find(Handle handle, SessionKey key, String more) {
        return select(handle, KEY + more, key.caller().account(), user(key.caller()), key.id()).stream()
                .findFirst();
    }

    private static List<Row> select(Handle handle, String condition, Object... values) {
        return handle.select(
                        "SELECT account, user_id, id, replica, token FROM session_leases WHERE " + condition, values)
                .map((row, _) -> new Row(
                        new SessionKey(
                                new Caller(
                                        row.getString(1),
                                        Optional.of(row.getString(2)).filter(user -> !user.isEmpty())),
                                row.getString(3)),
                        row.getString(4),
                        row.getString(5)))
                .list();
    }

    private static String user(Caller caller) {
        return caller.user().orElse("");
    }
}
