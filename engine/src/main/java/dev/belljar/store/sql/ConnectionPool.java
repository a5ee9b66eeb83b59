package dev.belljar.store.sql;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.JdbiException;
import org.jdbi.v3.core.statement.UnableToExecuteStatementException;

/** A bounded set of connections, each opened at first need, and the transactions on them. */
public final class ConnectionPool {
    /** One that has been idle for longer is tested first, since its server may have gone without a word. */
    private static final Duration TRUSTED = Duration.ofSeconds(2);

    private static final int TEST_SECONDS = 3;

    /** The commit itself failed. If the connection broke, it may have been carried out. */
    static final class Unconfirmed extends JdbiException {
        private static final long serialVersionUID = 1;

        Unconfirmed(JdbiException failure) {
            super(failure.getCause());
        }
    }

    private record Idle(Handle handle, long since) {}

    private final Semaphore turns;
    private final Optional<Duration> patience;
    private final Supplier<Handle> opener;
    private final Deque<Idle> idle = new ConcurrentLinkedDeque<>();
    private volatile boolean closed;

    /** @param patience how long to wait for a turn; without it, for as long as that takes */
    ConnectionPool(int most, Optional<Duration> patience, Supplier<Handle> opener) {
        this.turns = new Semaphore(most, true);
        this.patience = patience;
        this.opener = opener;
    }

    <T> T between(List<String> begin, Function<Handle, T> work, String commit) {
        await(turns, patience);
        try {
            if (closed) {
                throw stopping();
            }
            return complete(begun(begin), work, commit);
        } finally {
            turns.release();
            if (closed) {
                closeIdle();
            }
        }
    }

    void close() {
        closed = true;
        closeIdle();
    }

    /** An interrupt does not end the wait: a cancelled call still has things to record. */
    static void await(Semaphore turns, Optional<Duration> patience) {
        if (patience.isEmpty()) {
            turns.acquireUninterruptibly();
            return;
        }
        long deadline = System.nanoTime() + patience.get().toNanos();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    if (turns.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                        return;
                    }
                    throw new BelljarException(
                            ErrorCode.UNAVAILABLE,
                            "The database is overloaded or does not answer. Nothing was changed. Try again shortly.");
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** In plain JDBC, since every request waits for two of these. */
    static void obey(Handle handle, String order) {
        try (var statement = handle.getConnection().createStatement()) {
            statement.execute(order);
        } catch (SQLException e) {
            throw new UnableToExecuteStatementException(e, null);
        }
    }

    /** Closing rolls back, whatever state a failure left the transaction in. */
    static void discard(Handle handle) {
        try {
            handle.close();
        } catch (JdbiException e) {
            // It was broken already.
        }
    }

    static boolean works(Handle handle) {
        try {
            return handle.getConnection().isValid(TEST_SECONDS);
        } catch (SQLException e) {
            return false;
        }
    }

    /** A connection that a restart of the server has broken fails no call: nothing has been done on it yet. */
    private Handle begun(List<String> begin) {
        var kept = idle.poll();
        if (kept != null) {
            var handle = kept.handle();
            try {
                if (System.nanoTime() - kept.since() < TRUSTED.toNanos() || works(handle)) {
                    begin.forEach(order -> obey(handle, order));
                    return handle;
                }
            } catch (JdbiException e) {
                if (works(handle)) {
                    discard(handle);
                    throw e;
                }
            }
            discard(handle);
            closeIdle();
        }
        var handle = opener.get();
        try {
            begin.forEach(order -> obey(handle, order));
            return handle;
        } catch (JdbiException e) {
            discard(handle);
            throw e;
        }
    }

    private <T> T complete(Handle handle, Function<Handle, T> work, String commit) {
        T result;
        try {
            result = work.apply(handle);
        } catch (BelljarException refusal) {
            // A refusal is an everyday thing, and a new connection is dear.
            try {
                end(handle, "ROLLBACK");
            } catch (Unconfirmed e) {
                refusal.addSuppressed(e);
            }
            throw refusal;
        } catch (RuntimeException | Error e) {
            discard(handle);
            throw e;
        }
        end(handle, commit);
        return result;
    }

    private void end(Handle handle, String order) {
        try {
            obey(handle, order);
            idle.push(new Idle(handle, System.nanoTime()));
        } catch (JdbiException e) {
            discard(handle);
            throw new Unconfirmed(e);
        }
    }

    private void closeIdle() {
        for (var each = idle.poll(); each != null; each = idle.poll()) {
            discard(each.handle());
        }
    }

    public static BelljarException stopping() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "Belljar is stopping, and its database is closed.");
    }
}
