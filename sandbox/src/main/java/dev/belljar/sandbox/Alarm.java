package dev.belljar.sandbox;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs an action, which may block, after a delay, unless it is closed first. */
public final class Alarm implements AutoCloseable {
    private final Future<?> pending;
    private volatile boolean rung;

    public Alarm(Duration delay, Runnable action) {
        Runnable ring = () -> {
            rung = true;
            Threads.BLOCKING.execute(action);
        };
        pending = Threads.TIMER.schedule(ring, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    public boolean hasRung() {
        return rung;
    }

    @Override
    public void close() {
        pending.cancel(false);
    }
}
