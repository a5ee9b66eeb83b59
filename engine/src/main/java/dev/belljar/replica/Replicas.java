package dev.belljar.replica;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jdbi.v3.core.Handle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This process among the servers that share its store. Until it joins them it does nothing. Safe for use by many threads. */
public final class Replicas implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);

    private static final Duration CHORES_EVERY = Duration.ofSeconds(2);

    /** A stop does not wait out an outage of the database: the lease lapses by itself. */
    private static final Duration LEAVING = Duration.ofSeconds(2);

    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final Duration PATIENCE = Roster.LONG_SILENCE.multipliedBy(3);

    /** Renewals that span this much show that a replica lives. */
    private static final Duration SIGN_OF_LIFE = Roster.RENEW_EVERY.multipliedBy(2);

    /** One try at asking something of another replica. */
    public interface Attempt<T> {
        T at(Replica replica) throws ReplicaUnreachable;
    }

    private record Member(Replica self, Roster roster) {}

    private final Store store;
    private final List<Runnable> chores = new CopyOnWriteArrayList<>();
    private final Cancellation closed = new Cancellation();
    private volatile Optional<Member> member = Optional.empty();

    public Replicas(Store store) {
        this.store = store;
    }

    /** Call it once, before the first call. From then on sessions are leased, and accounts' limits count all replicas. */
    public Replica join(String address, String fingerprint) {
        var self = new Replica(UUID.randomUUID().toString(), address, fingerprint, 0);
        var roster = new Roster(store, self);
        roster.renew();
        member = Optional.of(new Member(self, roster));
        chores.addFirst(() -> roster.strikeOffTheSilent().forEach(Replicas::noteGone));
        repeat("belljar-lease", Roster.RENEW_EVERY, List.of(roster::renew));
        repeat("belljar-replica-chores", CHORES_EVERY, chores);
        return self;
    }

    public boolean hasJoined() {
        return member.isPresent();
    }

    public String id() {
        return joined().self().id();
    }

    /** The time by the one clock that all replicas share, in milliseconds. */
    public long now(Handle handle) {
        return handle.select("SELECT " + Roster.now(store)).mapTo(Long.class).one();
    }

    /** Adds to what a replica does every few seconds. One that fails is tried again the next time. */
    public void addChore(Runnable chore) {
        chores.add(chore);
    }

    /** Those that have a lease. */
    public List<Replica> others() {
        return joined().roster().others();
    }

    /**
     * Tries until the replica is reached, or is known to have gone, which takes until its lease has lapsed.
     *
     * @return empty if it has gone, and was asked nothing
     * @throws BelljarException {@code unavailable}, if it lives but cannot be reached
     */
    public <T> Optional<T> reach(String id, Cancellation cancellation, Attempt<T> attempt) {
        var roster = joined().roster();
        long began = System.nanoTime();
        long firstSeen = Long.MAX_VALUE;
        for (var found = roster.find(id); found.isPresent(); found = roster.find(id)) {
            var replica = found.get();
            firstSeen = Math.min(firstSeen, replica.renewedAt());
            try {
                return Optional.of(attempt.at(replica));
            } catch (ReplicaUnreachable e) {
                if (roster.strikeOff(replica, e.isAbsent() ? Roster.BRIEF_SILENCE : Roster.LONG_SILENCE)) {
                    noteGone(replica);
                } else if (replica.renewedAt() - firstSeen >= SIGN_OF_LIFE.toMillis()
                        || System.nanoTime() - began > PATIENCE.toNanos()) {
                    throw outOfReach(replica, e);
                } else if (cancellation.await(PAUSE)) {
                    throw new BelljarException(ErrorCode.UNAVAILABLE, "The call was cancelled before its code ran.", e);
                }
            }
        }
        return Optional.empty();
    }

    /** Gives up the lease, so that the others need not wait for it to lapse. */
    @Override
    public synchronized void close() {
        if (member.isEmpty() || closed.isCancelled()) {
            return;
        }
        closed.cancel();
        try {
            var _ = Thread.startVirtualThread(() -> attempt(joined().roster()::leave))
                    .join(LEAVING);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Member joined() {
        return member.orElseThrow(() -> new IllegalStateException("This process is no replica"));
    }

    /** On a platform thread, so that a flood of requests cannot keep a lease from being renewed. */
    private void repeat(String name, Duration interval, List<Runnable> tasks) {
        Thread.ofPlatform().daemon().name(name).start(() -> {
            while (!closed.await(interval)) {
                tasks.forEach(Replicas::attempt);
            }
        });
    }

    private static void attempt(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            // An outage shows in /healthz and in every refusal already.
            boolean outage =
                    e instanceof BelljarException refusal && refusal.code().retryable();
            (outage ? LOG.atDebug() : LOG.atError()).setCause(e).log("A replica's upkeep failed.");
        }
    }

    private static void noteGone(Replica replica) {
        LOG.warn("The replica {} has stopped renewing its lease, and its sessions are given up.", replica);
    }

    /** The address is for the log, and no business of the caller's. */
    private static BelljarException outOfReach(Replica replica, ReplicaUnreachable cause) {
        LOG.warn(
                "The replica {} holds its lease but cannot be reached: {}. Check --peer-address, --peer-secret and the network.",
                replica,
                cause.getMessage());
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "What this call is for is on another replica, which this one cannot reach. Nothing was run. Try again; if"
                        + " it lasts, the operator should check --peer-address and --peer-secret.");
    }
}
