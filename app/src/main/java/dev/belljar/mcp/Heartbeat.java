package dev.belljar.mcp;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Repeats an action, which may block, until it is closed. No beat is under way once {@link #close} has returned. */
final class Heartbeat implements AutoCloseable {
    private final CountDownLatch stop = new CountDownLatch(1);
    private final CompletableFuture<Void> stopped;

    Heartbeat(Duration interval, Runnable beat) {
        stopped = CompletableFuture.runAsync(() -> repeat(interval, beat), Thread::startVirtualThread);
    }

    private void repeat(Duration interval, Runnable beat) {
        try {
            while (!stop.await(interval.toNanos(), TimeUnit.NANOSECONDS)) {
                beat.run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        stop.countDown();
        stopped.join();
    }
}
