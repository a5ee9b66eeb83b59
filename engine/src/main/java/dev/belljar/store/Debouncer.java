package dev.belljar.store;

import dev.belljar.core.BelljarException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs a task in the background after each request, but only once for all that come during a pause. */
final class Debouncer implements AutoCloseable {
    private static final Duration CLOSING_PATIENCE = Duration.ofSeconds(3);

    private final Runnable task;
    private final Duration pause;
    private final CountDownLatch closing = new CountDownLatch(1);
    private @Nullable Thread worker;
    private boolean due;

    Debouncer(Runnable task, Duration pause) {
        this.task = task;
        this.pause = pause;
    }

    synchronized void request() {
        due = true;
        if (worker == null) {
            worker = Thread.startVirtualThread(this::work);
        }
    }

    /** What is due is run at once. */
    @Override
    public void close() {
        closing.countDown();
        Thread last;
        synchronized (this) {
            last = worker;
        }
        try {
            var _ = last == null || last.join(CLOSING_PATIENCE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void work() {
        while (takeDue()) {
            try {
                task.run();
            } catch (BelljarException e) {
                // An outage shows in the calls themselves, and the next request makes up for this one.
            }
            try {
                var _ = closing.await(pause.toNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized boolean takeDue() {
        boolean was = due;
        due = false;
        if (!was) {
            worker = null;
        }
        return was;
    }
}
