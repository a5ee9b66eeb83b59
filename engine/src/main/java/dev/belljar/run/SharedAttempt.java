package dev.belljar.run;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Threads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Slow work that many callers share: it is done once at a time, its value is kept, and a failure is tried again. */
final class SharedAttempt<T> {
    /** Callers within this time of a failure get that failure, so that a broken machine is not probed by every call. */
    private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

    private final Supplier<T> work;
    private @Nullable CompletableFuture<T> latest;
    private volatile long endedAt;

    SharedAttempt(Supplier<T> work) {
        this.work = work;
    }

    /** Returns the attempt that is under way or has succeeded, or begins one. */
    synchronized CompletableFuture<T> begin() {
        if (latest == null
                || (latest.isCompletedExceptionally() && System.nanoTime() - endedAt > RETRY_AFTER.toNanos())) {
            latest = CompletableFuture.supplyAsync(this::timedWork, Threads.BLOCKING);
        }
        return latest;
    }

    /** Drops a value, so that the next caller does the work anew. */
    synchronized void forgetValue() {
        if (latest != null && latest.isDone() && !latest.isCompletedExceptionally()) {
            latest = null;
        }
    }

    T await(Cancellation cancellation) {
        var mine = begin().copy();
        try (var _ = cancellation.onCancel(() -> mine.completeExceptionally(Cancellation.beforeCodeRan()))) {
            return join(mine);
        }
    }

    /** The work goes on after the caller's patience has run out. */
    T await(Duration patience) {
        try {
            return begin().get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw unwrap(e);
        } catch (TimeoutException e) {
            throw Refusals.starting();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Cancellation.beforeCodeRan();
        }
    }

    /** Waits for a future, and throws what its work threw. */
    static <V> V join(CompletableFuture<V> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw unwrap(e);
        }
    }

    private static RuntimeException unwrap(Exception wrapper) {
        return wrapper.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(wrapper);
    }

    private T timedWork() {
        try {
            return work.get();
        } finally {
            endedAt = System.nanoTime();
        }
    }
}
