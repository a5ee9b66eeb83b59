package dev.belljar.sandbox;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs an action, which may block, after a delay, unless it is closed first. */
public final class Alarm implements AutoCloseable {
    private final Future<?> pending;

    public Alarm(Duration delay, Runnable action) {
        pending = Threads.TIMER.schedule(() -> Threads.BLOCKING.execute(action), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    public boolean hasRung() {
        return pending.isDone() && !pending.isCancelled();
    }

    @Override
    public void close() {
        pending.cancel(false);
    }
}
