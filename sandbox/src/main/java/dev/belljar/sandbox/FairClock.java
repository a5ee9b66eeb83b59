package dev.belljar.sandbox;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/**
 * How long a program would have run with the machine to itself: the time that it computed, and the time that it slept.
 * The kernel's own figures for the wait do not serve. Schedstat forgets a child that has exited and counts the wait for
 * a program's own threads, and cpu.pressure is an average over the cores.
 */
public final class FairClock {
    /** By the wall clock, a program is stopped after so many times its limit, whatever it has had. */
    private static final int MOST_STRETCH = 30;

    static final Duration INTERVAL = Duration.ofMillis(20);

    interface Probe {
        Load look() throws IOException;
    }

    private final Probe probe;
    private final double quota;
    private final long startedAt = System.nanoTime();
    private long lookedAt = startedAt;
    private long cpuNanos;
    private long nanos;

    /**
     * @param cpu the sandbox's counter now, if it is known
     * @param quota how many cores it may use
     */
    FairClock(Probe probe, Optional<Duration> cpu, double quota) throws IOException {
        this.probe = probe;
        this.cpuNanos = cpu.isPresent() ? cpu.get().toNanos() : probe.look().cpuNanos();
        this.quota = quota;
    }

    /** A program that was stopped only after this long has not had its time. */
    public static Duration longest(Duration limit) {
        return limit.plus(INTERVAL).multipliedBy(MOST_STRETCH);
    }

    /** Sleep is sampled, so this must be asked at each {@link #INTERVAL}. */
    Duration left(Duration limit) throws IOException {
        var load = probe.look();
        double cores = Math.min(load.runnable(), quota);
        long now = System.nanoTime();
        long computed = Math.max(0, load.cpuNanos() - cpuNanos);
        nanos += cores > 0 ? (long) ((double) computed / cores) : computed + now - lookedAt;
        cpuNanos += computed;
        lookedAt = now;
        return limit.minusNanos(Math.min(nanos, now - startedAt));
    }
}
