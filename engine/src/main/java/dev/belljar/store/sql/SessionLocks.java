package dev.belljar.store.sql;

import dev.belljar.store.disk.HeldLock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/** A process's advisory locks that outlast a transaction, all on one connection. If that breaks, they are lost. */
final class SessionLocks {
    private final Jdbi jdbi;
    private final Optional<Duration> patience;
    private final Semaphore turn = new Semaphore(1, true);
    private volatile @Nullable Handle connection;
    private volatile boolean closed;

    SessionLocks(Jdbi jdbi, Optional<Duration> patience) {
        this.jdbi = jdbi;
        this.patience = patience;
    }

    /** For a lock that nobody ever takes alone. */
    HeldLock share(int family, int number) {
        String key = key(family, number);
        return ask(handle -> {
            ConnectionPool.obey(handle, "SELECT pg_advisory_lock_shared" + key + "; COMMIT");
            return held(handle, "SELECT pg_advisory_unlock_shared" + key);
        });
    }

    /** Empty if another process has it. It does not keep this one's threads apart. */
    Optional<HeldLock> tryLock(int family, int number) {
        String key = key(family, number);
        return ask(handle -> {
            boolean won = handle.select("SELECT pg_try_advisory_lock" + key)
                    .mapTo(Boolean.class)
                    .one();
            ConnectionPool.obey(handle, "COMMIT");
            return won ? Optional.of(held(handle, "SELECT pg_advisory_unlock" + key)) : Optional.empty();
        });
    }

    <T> T ask(Function<Handle, T> question) {
        ConnectionPool.await(turn, patience);
        try {
            var kept = connection;
            if (kept != null) {
                try {
                    return question.apply(kept);
                } catch (JdbiException e) {
                    drop();
                }
            }
            if (closed) {
                throw ConnectionPool.stopping();
            }
            var opened = jdbi.open();
            connection = opened;
            return question.apply(opened);
        } catch (JdbiException e) {
            drop();
            throw PostgresDriver.explain(e);
        } finally {
            turn.release();
        }
    }

    private static String key(int family, int number) {
        return "(" + family + ", " + (number & Integer.MAX_VALUE) + ")";
    }

    private HeldLock held(Handle holder, String release) {
        var left = new AtomicBoolean();
        return () -> {
            if (!left.getAndSet(true)) {
                leave(holder, release + "; COMMIT");
            }
        };
    }

    /** It cannot fail: a connection that does not release the lock is closed, which does. */
    @SuppressWarnings("ReferenceEquality")
    private void leave(Handle holder, String order) {
        if (connection != holder) {
            return;
        }
        turn.acquireUninterruptibly();
        try {
            if (connection == holder) {
                ConnectionPool.obey(holder, order);
            }
        } catch (JdbiException e) {
            drop();
        } finally {
            turn.release();
        }
    }

    void close() {
        closed = true;
        drop();
    }

    private void drop() {
        var kept = connection;
        connection = null;
        if (kept != null) {
            ConnectionPool.discard(kept);
        }
    }
}
