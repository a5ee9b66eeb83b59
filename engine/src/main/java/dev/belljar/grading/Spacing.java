package dev.belljar.grading;

import dev.belljar.run.Admission;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a batch to one case for each core while its cases compute for long enough to time each other out. The cores are
 * full then anyway, and every case that started beside them would have to run twice.
 */
final class Spacing {
    private final int cores;
    private int running;
    private long until = System.nanoTime();

    Spacing(int cores) {
        this.cores = cores;
    }

    synchronized boolean applies() {
        return until - System.nanoTime() > 0;
    }

    /** @param limit that of a case which has just been computing until its time was up */
    synchronized void prolong(Duration limit) {
        until += Math.max(0, System.nanoTime() + 2 * limit.toNanos() - until);
    }

    /** Waits until a case may start. Cancelling a batch ends its runs, and so this wait. */
    synchronized Admission.Permit enter() {
        try {
            while (running >= cores && applies()) {
                TimeUnit.NANOSECONDS.timedWait(this, until - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        running++;
        return this::leave;
    }

    private synchronized void leave() {
        running--;
        notifyAll();
    }
}
