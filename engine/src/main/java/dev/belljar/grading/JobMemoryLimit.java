package dev.belljar.grading;

import dev.belljar.admission.Permit;
import dev.belljar.admission.Shares;
import dev.belljar.core.ByteSize;
import java.time.Duration;
import java.util.Optional;

/** Bounds the memory that the jobs under way in all batches take, with a share for each account. */
final class JobMemoryLimit {
    private static final int HEAP_SHARE = 8;
    private static final Duration PAUSE = Duration.ofMillis(20);

    /** For the thread that waits for its turn. */
    private static final long EACH_JOB = 16 << 10;

    /** A line of tiny values makes a tree, and then findings, many times its size. The parser caps their number. */
    private static final long TREE_FACTOR = 12;

    private static final long LARGEST_TREE = 6 << 20;

    private final Shares shares;

    JobMemoryLimit(ByteSize largestLine) {
        // Twice the largest, so that one need not wait for every other account to pause.
        shares = new Shares(Math.max(
                2 * weight(largestLine.bytes(), true), Runtime.getRuntime().maxMemory() / HEAP_SHARE));
    }

    /** Waits for room for a line. Empty if the batch is cancelled first. */
    Optional<Permit> take(BatchRequest request, long length) {
        String account = request.caller().account();
        long weight = weight(length, request.includesOutput());
        while (!shares.tryTake(account, weight)) {
            if (request.cancellation().await(PAUSE)) {
                return Optional.empty();
            }
        }
        return Optional.of(() -> shares.giveBack(account, weight));
    }

    private static long weight(long length, boolean withOutput) {
        long output = withOutput ? (long) Character.BYTES * Excerpt.JOB_LENGTH : 0;
        return EACH_JOB + length + Math.min(TREE_FACTOR * length, LARGEST_TREE) + output;
    }
}
