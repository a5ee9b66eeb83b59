package dev.belljar.admission;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.replica.Replicas;
import dev.belljar.store.Store;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jdbi.v3.core.Handle;

/** An account's concurrency over all replicas: each run draws a number in the database, and the lowest go. */
final class ReplicaPlaces {
    private static final Duration POLL = Duration.ofMillis(25);
    private static final String HAS_REPLICA = "EXISTS (SELECT 1 FROM replicas WHERE replicas.id = replica)";

    private final Store store;
    private final Replicas replicas;

    /** The tokens, from before each row is written until after it is removed. */
    private final Set<String> drawn = ConcurrentHashMap.newKeySet();

    ReplicaPlaces(Store store, Replicas replicas) {
        this.store = store;
        this.replicas = replicas;
    }

    /** Waits until fewer than so many of the account's runs are ahead. */
    Permit take(String account, long most, Cancellation cancellation) {
        String token = UUID.randomUUID().toString();
        Permit place = () -> release(account, token);
        drawn.add(token);
        try {
            long number = store.hastyTransaction(lock(account), handle -> draw(handle, account, token));
            while (store.read(handle -> ahead(handle, account, number)) >= most) {
                if (cancellation.await(POLL)) {
                    place.close();
                    throw Cancellation.beforeCodeRan();
                }
            }
            return place;
        } catch (RuntimeException e) {
            drawn.remove(token);
            throw e;
        }
    }

    /** Removes the rows that an outage left behind. */
    void reconcile() {
        store
                .read(handle -> handle.select("SELECT token, account FROM run_places WHERE replica = ?", replicas.id())
                        .map((row, _) -> Map.entry(row.getString(1), row.getString(2)))
                        .list())
                .stream()
                .filter(row -> !drawn.contains(row.getKey()))
                .forEach(row -> release(row.getValue(), row.getKey()));
    }

    private long draw(Handle handle, String account, String token) {
        handle.execute(
                "DELETE FROM run_places WHERE account = ? AND replica <> ? AND NOT " + HAS_REPLICA,
                account,
                replicas.id());
        long number = handle.select("SELECT COALESCE(MAX(number), 0) + 1 FROM run_places WHERE account = ?", account)
                .mapTo(Long.class)
                .one();
        handle.execute(
                "INSERT INTO run_places (token, account, number, replica) VALUES (?, ?, ?, ?)",
                token,
                account,
                number,
                replicas.id());
        return number;
    }

    private static long ahead(Handle handle, String account, long number) {
        return handle.select(
                        "SELECT COUNT(*) FROM run_places WHERE account = ? AND number < ? AND " + HAS_REPLICA,
                        account,
                        number)
                .mapTo(Long.class)
                .one();
    }

    private void release(String account, String token) {
        try {
            var _ = store.hastyTransaction(
                    lock(account), handle -> handle.execute("DELETE FROM run_places WHERE token = ?", token));
        } catch (BelljarException e) {
            // The next round of chores removes it.
        } finally {
            drawn.remove(token);
        }
    }

    /** Not the account's own lock, which a long commit may hold. */
    private static String lock(String account) {
        return "places:" + account;
    }
}
