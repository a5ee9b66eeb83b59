package dev.belljar.sandbox;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** The threads that talk to guests. Both sets shrink to nothing that runs while Belljar is idle. */
public final class Threads {
    /**
     * Platform threads, because a guest's stream blocks in native code, which would pin a virtual thread's carrier.
     * Admission and the pool bound how many there are.
     */
    public static final ExecutorService BLOCKING = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("belljar-sandbox-", 1).factory());

    /** For deadlines. Its tasks must not block: they hand anything slow to {@link #BLOCKING}. */
    public static final ScheduledExecutorService TIMER = timer();

    private Threads() {}

    /** Work that blocks in native code. */
    public interface Native<T> {
        T get() throws IOException;
    }

    /** Does the work on this thread, or for a virtual one on {@link #BLOCKING}. */
    public static <T> T offCarrier(Native<T> work) throws IOException {
        if (!Thread.currentThread().isVirtual()) {
            return work.get();
        }
        var result = new CompletableFuture<T>();
        BLOCKING.execute(() -> {
            try {
                result.complete(work.get());
            } catch (IOException | RuntimeException | Error e) {
                result.completeExceptionally(e);
            }
        });
        try {
            return result.join();
        } catch (CompletionException e) {
            switch (e.getCause()) {
                case IOException cause -> throw cause;
                case RuntimeException cause -> throw cause;
                case null, default -> throw e;
            }
        }
    }

    private static ScheduledExecutorService timer() {
        var timer = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().daemon().name("belljar-timer").factory());
        timer.setRemoveOnCancelPolicy(true);
        return timer;
    }
}
