package dev.belljar.grading;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.run.RunResult;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * For the back ends whose clock cannot leave out the wait for a core: Docker, and the native one without cgroups. A run
 * that timed out in a crowd runs again, and meanwhile only one judged run goes on for every two cores.
 */
public final class Spacing {
    /** A program that computed for less than this part of its time was asleep. */
    private static final double ASLEEP = 0.02;

    /** One that computed for more than this part had a core. */
    private static final double UNHINDERED = 0.97;

    /** While one core serves a run, another makes the next sandbox and removes the last. */
    private final int places = Math.ceilDiv(Runtime.getRuntime().availableProcessors(), 2);

    private int running;
    private int reruns;
    private long crowdings;

    /** The first result stands if the run is cancelled before a second has come. */
    public <T> T run(Duration limit, Cancellation cancellation, Supplier<T> run, Function<T, RunResult> result) {
        long before = enter(cancellation);
        T first = thenLeave(run);
        if (!mayHaveWaited(result.apply(first), limit) || !claimRoom(before)) {
            return first;
        }
        try {
            var _ = enter(cancellation);
            T second = thenLeave(run);
            return cancellation.isCancelled() ? first : second;
        } catch (BelljarException e) {
            if (cancellation.isCancelled()) {
                return first;
            }
            throw e;
        } finally {
            change(() -> reruns--);
        }
    }

    private static boolean mayHaveWaited(RunResult run, Duration limit) {
        Long cpu = run.cpuMs();
        if (!run.timedOut() || cpu == null) {
            return run.timedOut();
        }
        double part = (double) cpu / (double) run.durationMs();
        return !run.backend().equals("native")
                && run.durationMs() >= limit.toMillis()
                && part > ASLEEP
                && part < UNHINDERED;
    }

    private synchronized boolean claimRoom(long crowdingsBefore) {
        if (crowdings == crowdingsBefore) {
            return false;
        }
        reruns++;
        return true;
    }

    /** Returns how often there had been more runs than places before this one. */
    private synchronized long enter(Cancellation cancellation) {
        try (var _ = cancellation.onCancel(() -> change(() -> {}))) {
            while (running >= places && reruns > 0 && !cancellation.isCancelled()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        running++;
        return running > places ? crowdings++ : crowdings;
    }

    private <T> T thenLeave(Supplier<T> run) {
        try {
            return run.get();
        } finally {
            change(() -> running--);
        }
    }

    private synchronized void change(Runnable change) {
        change.run();
        notifyAll();
    }
}
