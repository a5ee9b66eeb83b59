package dev.belljar.sandbox;

import java.time.Duration;
import java.util.function.DoubleSupplier;

/**
 * How long a program would have run with the machine to itself: the time that it computed, and the time that it slept.
 * The kernel's own figures for the wait do not serve. Schedstat forgets a child that has exited and counts the wait for
 * a program's own threads, and cpu.pressure is an average over the cores.
 */
public final class FairClock {
    /** By the wall clock, a program is stopped after so many times its limit, whatever it has had. */
    private static final int MOST_STRETCH = 30;

    static final Duration INTERVAL = Duration.ofMillis(20);

    private final Guest guest;
    private final DoubleSupplier coresWanted;
    private final long startedAt = System.nanoTime();
    private long lookedAt = startedAt;
    private Duration cpu;
    private long nanos;

    /** @param cpu the sandbox's counter now */
    FairClock(Guest guest, Duration cpu, DoubleSupplier coresWanted) {
        this.guest = guest;
        this.cpu = cpu;
        this.coresWanted = coresWanted;
    }

    /** A program that was stopped only after this long has not had its time. */
    public static Duration longest(Duration limit) {
        return limit.plus(INTERVAL).multipliedBy(MOST_STRETCH);
    }

    /** Sleep is sampled, so this must be asked at each {@link #INTERVAL}. */
    Duration left(Duration limit) {
        double cores = coresWanted.getAsDouble();
        var cpuNow = guest.cpuSoFar().orElse(cpu);
        long now = System.nanoTime();
        long computed = cpuNow.minus(cpu).toNanos();
        nanos += cores > 0 ? (long) ((double) computed / cores) : computed + now - lookedAt;
        cpu = cpuNow;
        lookedAt = now;
        long wall = now - startedAt;
        return wall >= longest(limit).toNanos() ? Duration.ZERO : limit.minusNanos(Math.min(nanos, wall));
    }
}
