package dev.belljar.admission;

import dev.belljar.core.BelljarException;
import dev.belljar.replica.Replicas;
import dev.belljar.store.Store;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** A leaky bucket for each account that has called within the last minute. It holds a minute's calls, and drains evenly. */
final class RateLimiter {
    private static final long MINUTE = Duration.ofMinutes(1).toNanos();

    /** @param at in nanoseconds */
    record Bucket(double calls, long at) {
        /** Throws {@code busy} if it has no room. */
        Bucket plusOne(long now, long rate) {
            // What was allowed under a higher rate is no debt under this one.
            double more =
                    Math.max(0, Math.min(calls, (double) rate) - (double) Math.max(0, now - at) * rate / MINUTE) + 1;
            if (more > rate) {
                throw BelljarException.busy(
                        "The account is over its rate of " + rate + (rate == 1 ? " call" : " calls") + " a minute.",
                        Duration.ofNanos((long) Math.ceil((more - rate) * MINUTE / rate)));
            }
            return new Bucket(more, now);
        }
    }

    /** An account's rate over all replicas: the same bucket, in the database and by its clock. */
    record AmongReplicas(Store store, Replicas replicas) {
        private static final double MILLION = 1e6;

        void count(String account, long perMinute) {
            // Not the account's own lock, which a long commit may hold.
            var _ = store.hastyTransaction("rate:" + account, handle -> {
                long now = replicas.now(handle);
                var last = handle.select("SELECT millionths, counted_at FROM account_rates WHERE account = ?", account)
                        .map((row, _) -> new Bucket(row.getLong(1) / MILLION, nanos(row.getLong(2))))
                        .findOne()
                        .orElse(new Bucket(0, nanos(now)));
                return handle.execute(
                        "INSERT INTO account_rates (account, millionths, counted_at) VALUES (?, ?, ?) ON CONFLICT (account)"
                                + " DO UPDATE SET millionths = excluded.millionths, counted_at = excluded.counted_at",
                        account,
                        (long) (last.plusOne(nanos(now), perMinute).calls() * MILLION),
                        now);
            });
        }

        void refund(String account) {
            var _ = store.hastyTransaction(
                    "rate:" + account,
                    handle -> handle.execute(
                            "UPDATE account_rates SET millionths = millionths - ? WHERE account = ?",
                            (long) MILLION,
                            account));
        }

        private static long nanos(long millis) {
            return TimeUnit.MILLISECONDS.toNanos(millis);
        }
    }

    private final LongSupplier nanoTime;

    /** Oldest first. */
    private final SequencedMap<String, Bucket> buckets = new LinkedHashMap<>();

    RateLimiter(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    /**
     * Counts a call, or throws {@code busy}. A refused one is not counted.
     *
     * @param perMinute is not asked about a first call, which every rate allows: so one command need not wait for the
     *     database to open
     */
    void count(String account, Supplier<Optional<Long>> perMinute) {
        if (!begin(account)) {
            add(account, perMinute.get());
        }
    }

    synchronized int size() {
        return buckets.size();
    }

    private synchronized boolean begin(String account) {
        long now = nanoTime.getAsLong();
        while (!buckets.isEmpty() && now - buckets.firstEntry().getValue().at() >= MINUTE) {
            buckets.pollFirstEntry();
        }
        return buckets.putIfAbsent(account, new Bucket(1, now)) == null;
    }

    private synchronized void add(String account, Optional<Long> perMinute) {
        long now = nanoTime.getAsLong();
        if (perMinute.isEmpty()) {
            buckets.putLast(account, new Bucket(0, now));
            return;
        }
        buckets.putLast(
                account, buckets.getOrDefault(account, new Bucket(0, now)).plusOne(now, perMinute.get()));
    }
}
