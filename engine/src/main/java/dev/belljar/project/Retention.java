package dev.belljar.project;

import java.time.Duration;

/**
 * What pruning spares. A version goes only if both let it.
 *
 * @param keep how many of each file's newest versions stay; at least 1, which is the current one
 * @param olderThan how long a version stays after the next one replaced it
 * @param dryRun whether only to count
 */
public record Retention(int keep, Duration olderThan, boolean dryRun) {
    public Retention {
        if (keep < 1 || olderThan.isNegative()) {
            throw new IllegalArgumentException("The current version always stays");
        }
    }
}
