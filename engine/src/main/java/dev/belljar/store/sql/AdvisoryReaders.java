package dev.belljar.store.sql;

import dev.belljar.store.disk.HeldLock;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The readers on all machines that share a PostgreSQL database. Each holds one of its process's {@link SessionLocks}.
 * Losing those can fail a call but loses nothing: see {@code Bucket}.
 */
final class AdvisoryReaders implements BlobReaders {
    private static final Duration PAUSE = Duration.ofMillis(20);

    private final SessionLocks locks;
    private final int family;
    private final AtomicInteger numbers = new AtomicInteger();

    AdvisoryReaders(SessionLocks locks, int family) {
        this.locks = locks;
        this.family = family;
    }

    @Override
    public HeldLock enter() {
        return locks.share(family, numbers.incrementAndGet());
    }

    @Override
    public void outwait() {
        var deadline = Instant.now().plus(PATIENCE);
        for (var earlier = present(); !earlier.isEmpty(); earlier.retainAll(present())) {
            if (Instant.now().isAfter(deadline) || Thread.currentThread().isInterrupted()) {
                throw BlobReaders.stillReading();
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }

    private Set<String> present() {
        return locks.ask(handle -> {
            var held = handle.select("""
                            SELECT pid || ' ' || objid FROM pg_locks WHERE locktype = 'advisory' AND classid::bigint = ?
                            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""", family).mapTo(String.class).set();
            ConnectionPool.obey(handle, "COMMIT");
            return held;
        });
    }
}
