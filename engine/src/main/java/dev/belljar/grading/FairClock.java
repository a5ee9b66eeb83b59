package dev.belljar.grading;

import dev.belljar.core.Cancellation;
import dev.belljar.run.Observed;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.Limits;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Holds a program to its wall-clock limit as if it had the machine to itself. Time that it may have spent waiting for a
 * core does not count, so a run that this cut short needs another, with longer by the clock. Used by one thread.
 */
public final class FairClock {
    public enum Reading {
        IN_TIME,
        OVER_TIME,

        /** It was stopped before it had had its time. */
        CUT_SHORT
    }

    /** A stopped run has had its time if it lacked no more than this part. Starting and stopping it take some. */
    private static final double SLACK = 0.03;

    /** The scheduler shares cores between groups, so a thread can get less than its even share. */
    private static final double UNEVENNESS = 3;

    /** A program that computes for less than this part of its time on a free core spends that time asleep. */
    private static final double ASLEEP = 0.04;

    private static final double LEAST_STRETCH = 1.25;
    private static final double MOST_GROWTH = 4;

    private final Contention contention;
    private final Duration limit;
    private final double cores;
    private Duration wall;
    private Reading reading = Reading.IN_TIME;
    private boolean countsCpu = true;

    public FairClock(Contention contention, Duration limit, Limits limits) {
        this.contention = contention;
        this.limit = limit;
        this.cores = limits.cores();
        this.wall = limit;
    }

    /** What the next run should have by the clock. */
    public Duration wall() {
        return wall;
    }

    /** What a program could use within its limit. It ends an endless loop that was given longer by the clock. */
    public Optional<Duration> cpu() {
        return countsCpu && wall.compareTo(limit) > 0 ? Optional.of(times(limit, cores)) : Optional.empty();
    }

    /** Of the last run. */
    public Reading reading() {
        return reading;
    }

    /** For a run that has a core to itself, and so needs only a little longer than its limit. */
    void allowLittleMore() {
        wall = times(limit, LEAST_STRETCH);
    }

    /** Makes the run, whose cancellation must be its own, and takes a reading. */
    public Observed time(Cancellation own, Supplier<Observed> run) {
        try (var watch = contention.watch(own)) {
            var observed = run.get();
            read(observed.run(), watch.crowdedPart(), watch.threadsPerCore());
            return observed;
        }
    }

    private void read(RunResult run, double crowdedPart, double threadsPerCore) {
        countsCpu = run.cpuMs() != null;
        double took = Math.max(1, (double) run.durationMs());
        double used = Optional.ofNullable(run.cpuMs()).map(Long::doubleValue).orElse(took);
        // At first it may have wanted all of its cores. Later it cannot have computed for longer than it ran.
        double computing = countsCpu ? used / (wall.equals(limit) ? cores : Math.min(1, cores)) : 0;
        boolean slept = used * threadsPerCore < ASLEEP * took;
        double waited = Math.min(
                Math.min(took * crowdedPart, Math.max(0, took - computing)),
                slept ? 0 : used * threadsPerCore * UNEVENNESS);
        double own = took - waited;
        if (!run.timedOut()) {
            reading = wall.equals(limit) || own <= (double) limit.toMillis() ? Reading.IN_TIME : Reading.OVER_TIME;
        } else if (own >= (1 - SLACK) * (double) limit.toMillis()) {
            reading = Reading.OVER_TIME;
        } else {
            reading = Reading.CUT_SHORT;
            wall = times(
                    Duration.ofMillis((long) took),
                    Math.min(MOST_GROWTH, LEAST_STRETCH * (double) limit.toMillis() / own));
        }
    }

    private static Duration times(Duration time, double factor) {
        return Duration.ofMillis((long) Math.ceil((double) time.toMillis() * factor));
    }
}
