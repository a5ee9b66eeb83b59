package dev.belljar.run;

import dev.belljar.account.Accounts;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Lets a fixed number of runs go at once, and a bounded queue wait behind them, first come first served. */
public final class Admission {
    /** The right to one run. Closing it lets the next one in. */
    public interface Permit extends AutoCloseable {
        @Override
        void close();
    }

    private final int concurrency;
    private final int queueLimit;
    private final Deque<CompletableFuture<Boolean>> waiting = new ArrayDeque<>();
    private int running;

    public Admission(int concurrency, int queueLimit) {
        this.concurrency = concurrency;
        this.queueLimit = queueLimit;
    }

    public Admission(int concurrency, int queueLimit, Accounts accounts) {
        this(concurrency, queueLimit);
    }

    public synchronized int running() {
        return running;
    }

    public synchronized int waiting() {
        return waiting.size();
    }

    public Permit acquire(String account, Cancellation cancellation) {
        return acquire(cancellation);
    }

    public Permit acquire(Cancellation cancellation) {
        var turn = enqueue();
        try (var _ = cancellation.onCancel(() -> withdraw(turn))) {
            turn.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            withdraw(turn);
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        }
        if (!turn.join()) {
            throw Refusals.cancelled();
        }
        return this::release;
    }

    private synchronized CompletableFuture<Boolean> enqueue() {
        if (running < concurrency) {
            running++;
            return CompletableFuture.completedFuture(true);
        }
        if (waiting.size() >= queueLimit) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: " + (running == 1 ? "a run is" : running + " runs are")
                            + " going and the queue of " + queueLimit + " is full. Try again shortly.");
        }
        var turn = new CompletableFuture<Boolean>();
        waiting.add(turn);
        return turn;
    }

    private synchronized void withdraw(CompletableFuture<Boolean> turn) {
        if (turn.complete(false)) {
            waiting.removeIf(CompletableFuture::isDone);
        }
    }

    private synchronized void release() {
        var next = waiting.poll();
        if (next == null) {
            running--;
        } else {
            next.complete(true);
        }
    }
}
