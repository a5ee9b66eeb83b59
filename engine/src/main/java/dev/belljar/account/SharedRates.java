package dev.belljar.account;

import dev.belljar.replica.Replicas;
import dev.belljar.store.Store;
import java.util.concurrent.TimeUnit;

/** An account's rate over all replicas: the bucket of {@link Rates}, in the database and by its clock. */
record SharedRates(Store store, Replicas replicas) {
    private static final double MILLION = 1e6;

    /** Counts a call, or throws {@code busy}. A refused one is not counted. */
    void count(String account, long perMinute) {
        // Not the account's own lock, which a long commit may hold.
        var _ = store.hastyTransaction("rate:" + account, handle -> {
            long now = replicas.now(handle);
            var last = handle.select("SELECT millionths, counted_at FROM account_rates WHERE account = ?", account)
                    .map((row, _) -> new Rates.Bucket(row.getLong(1) / MILLION, nanos(row.getLong(2))))
                    .findOne()
                    .orElse(new Rates.Bucket(0, nanos(now)));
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
