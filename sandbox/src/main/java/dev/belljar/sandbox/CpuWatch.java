package dev.belljar.sandbox;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells when a run has used up its CPU time, by the counter of its whole sandbox. A short run is never looked at. */
final class CpuWatch implements AutoCloseable {
    private static final Duration LEAST_PAUSE = Duration.ofMillis(10);

    /** Bounds what a run on several cores can use between two looks. */
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

    private final Guest guest;
    private final Optional<Duration> before;
    private final Duration limit;
    private final Runnable exceeded;
    private final long startedAt = System.nanoTime();
    private @Nullable Alarm next;
    private boolean closed;

    /** @param before the counter at the run's start; empty where it cannot be measured */
    CpuWatch(Guest guest, Optional<Duration> before, Duration limit, Runnable exceeded) {
        this.guest = guest;
        this.before = before;
        this.limit = limit;
        this.exceeded = exceeded;
        lookWithin(limit);
    }

    private void look() {
        var used = before.isEmpty()
                ? Duration.ofNanos(System.nanoTime() - startedAt)
                : guest.cpuSoFar().map(now -> now.minus(before.get())).orElse(Duration.ZERO);
        if (used.compareTo(limit) >= 0) {
            exceeded.run();
        } else {
            lookWithin(limit.minus(used));
        }
    }

    private synchronized void lookWithin(Duration left) {
        if (!closed) {
            long pause = Math.clamp(left.toNanos(), LEAST_PAUSE.toNanos(), LONGEST_PAUSE.toNanos());
            next = new Alarm(Duration.ofNanos(pause), this::look);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (next != null) {
            next.close();
        }
    }
}
