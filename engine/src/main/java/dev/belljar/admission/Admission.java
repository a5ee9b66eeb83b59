package dev.belljar.admission;

import dev.belljar.account.Accounts;
import dev.belljar.account.Limit;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.replica.Replicas;
import dev.belljar.store.Store;
import java.util.Optional;

/**
 * The three gates before a run, in their order: its account's rate, a place in the {@link RunQueue}, and room in the
 * {@link MemoryLedger}. A sandbox that lasts needs only the last. All else that is scarce is divided by {@link Shares}.
 */
public final class Admission {
    private final Accounts accounts;
    private final Replicas replicas;
    private final RateLimiter rates = new RateLimiter(System::nanoTime);
    private final RateLimiter.AmongReplicas sharedRates;
    private final RunQueue queue;
    private final ReplicaPlaces sharedPlaces;
    private final MemoryLedger memory;
    private volatile long usualLimit;

    public Admission(
            int concurrency, int queueLimit, MemoryLedger memory, Accounts accounts, Store store, Replicas replicas) {
        this.accounts = accounts;
        this.replicas = replicas;
        this.sharedRates = new RateLimiter.AmongReplicas(store, replicas);
        this.usualLimit = concurrency;
        this.queue = new RunQueue(
                concurrency,
                queueLimit,
                account -> limit(account, Limit.CONCURRENCY).orElse(usualLimit),
                StartThrottle.ofThisMachine());
        this.sharedPlaces = new ReplicaPlaces(store, replicas);
        this.memory = memory;
    }

    /** For a server, where another account may call at any time: one that has a run leaves the last place free. */
    public void keepLastPlace() {
        usualLimit = Math.max(1, queue.concurrency() - 1);
    }

    /** For a replica, before it joins. */
    public void share() {
        replicas.addChore(sharedPlaces::reconcile);
    }

    /** Counts one call against the account's rate, or throws {@code busy}. Its users all draw on the one allowance. */
    public void count(Caller caller) {
        String account = caller.account();
        if (replicas.hasJoined()) {
            limit(account, Limit.RATE).ifPresent(rate -> sharedRates.count(account, rate));
        } else {
            rates.count(account, () -> limit(account, Limit.RATE));
        }
    }

    /** For a replica: takes back a call that another will count. */
    public void refund(Caller caller) {
        sharedRates.refund(caller.account());
    }

    public Permit acquire(String account, Cancellation cancellation) {
        return acquire(account, false, cancellation);
    }

    /** Waits for a place here, and then for one among the account's runs on all replicas. */
    public Permit acquire(String account, boolean patient, Cancellation cancellation) {
        var here = queue.acquire(account, patient, cancellation);
        try {
            var most = replicas.hasJoined() ? limit(account, Limit.CONCURRENCY) : Optional.<Long>empty();
            if (most.isEmpty()) {
                return here;
            }
            var everywhere = sharedPlaces.take(account, most.get(), cancellation);
            return () -> {
                try (here) {
                    everywhere.close();
                }
            };
        } catch (RuntimeException e) {
            here.close();
            throw e;
        }
    }

    public RunQueue queue() {
        return queue;
    }

    public MemoryLedger memory() {
        return memory;
    }

    private Optional<Long> limit(String account, Limit limit) {
        return Optional.ofNullable(accounts.limits(account).get(limit));
    }
}
