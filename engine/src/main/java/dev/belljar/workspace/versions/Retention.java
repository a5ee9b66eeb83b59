package dev.belljar.workspace.versions;

import java.time.Duration;

/**
 * What pruning spares. A version goes only if both let it.
 *
 * @param keep how many of each file's newest versions stay; at least 1, which is the current one
 * @param olderThan how long a version stays after the next one replaced it
 * @param keepRuns how many of a project's newest runs stay in its list even without a version
 * @param dryRun whether only to count
 */
public record Retention(int keep, Duration olderThan, int keepRuns, boolean dryRun) {
    public static final int USUAL_RUNS = RunLog.LATEST_KEPT;

    public Retention {
        if (keep < 1 || olderThan.isNegative() || keepRuns < 0) {
            throw new IllegalArgumentException("The current version always stays");
        }
    }

    public Retention(int keep, Duration olderThan, boolean dryRun) {
        this(keep, olderThan, USUAL_RUNS, dryRun);
    }
}
