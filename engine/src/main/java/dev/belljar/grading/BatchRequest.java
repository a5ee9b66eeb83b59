package dev.belljar.grading;

import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;

/**
 * Whose a batch is, and how it is to be graded.
 *
 * @param parallelism how many of its cases may run or wait for their turn at one time
 * @param includesOutput whether results have what the programs printed
 * @param recordsText whether the record of runs keeps code and output
 */
public record BatchRequest(
        Caller caller, int parallelism, boolean includesOutput, boolean recordsText, Cancellation cancellation) {
    public static final int MAX_PARALLELISM = 1024;

    /** Enough to keep the cores busy while sandboxes start, and few enough to leave wall-clock limits their meaning. */
    public static int usualParallelism() {
        return Math.min(MAX_PARALLELISM, 2 * Runtime.getRuntime().availableProcessors());
    }
}
