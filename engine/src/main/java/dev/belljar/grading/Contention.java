package dev.belljar.grading;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Threads;
import java.io.FileInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Samples whether more threads want to run than there are cores, for as long as someone watches. */
public final class Contention {
    private static final Duration INTERVAL = Duration.ofMillis(20);

    private final int cores;
    private final IntSupplier wanting;
    private final Set<Watch> watches = new HashSet<>();
    private boolean sampling;

    /** The samples of one run. */
    final class Watch implements AutoCloseable {
        private final Cancellation run;
        private int samples;
        private int crowded;
        private long threads;

        private Watch(Cancellation run) {
            this.run = run;
        }

        /** The part of the time in which a thread may have had to wait. All of it, if there was no time to look. */
        double crowdedPart() {
            synchronized (Contention.this) {
                return samples == 0 ? 1 : (double) crowded / samples;
            }
        }

        /** How many threads wanted each core meanwhile. */
        double threadsPerCore() {
            synchronized (Contention.this) {
                return crowded == 0 ? 1 : (double) threads / crowded / cores;
            }
        }

        @Override
        public void close() {
            synchronized (Contention.this) {
                watches.remove(this);
            }
        }
    }

    Contention(int cores, IntSupplier wanting) {
        this.cores = cores;
        this.wanting = wanting;
    }

    /** Without a /proc, as on macOS, the number of runs under way is all that is known. */
    public static Contention ofThisMachine(IntSupplier runs) {
        return new Contention(Runtime.getRuntime().availableProcessors(), () -> runnable(runs));
    }

    int cores() {
        return cores;
    }

    /** The wait for the run's turn is left out. */
    synchronized Watch watch(Cancellation run) {
        var watch = new Watch(run);
        watches.add(watch);
        sampleSoon();
        return watch;
    }

    private void sampleSoon() {
        if (!sampling && !watches.isEmpty()) {
            sampling = true;
            var _ = Threads.TIMER.schedule(() -> note(wanting.getAsInt()), INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private synchronized void note(int threads) {
        for (var watch : watches) {
            if (watch.run.hasBegun()) {
                watch.samples++;
                watch.crowded += threads > cores ? 1 : 0;
                watch.threads += threads > cores ? threads : 0;
            }
        }
        sampling = false;
        sampleSoon();
    }

    /** The fourth field is "RUNNABLE/ALL", and counts the thread that reads it. */
    private static int runnable(IntSupplier runs) {
        try (var in = new FileInputStream("/proc/loadavg")) {
            return Integer.parseInt(new String(in.readAllBytes(), US_ASCII).split("[ /]", -1)[3]) - 1;
        } catch (IOException e) {
            return runs.getAsInt();
        }
    }
}
