package dev.belljar.workspace.versions;

import dev.belljar.store.SweepResult;

/**
 * What a prune removed, or would.
 *
 * @param runs those struck from the projects' lists
 * @param content all that left the store
 * @param unnamed the part of that which no version had beforehand
 */
public record PruneResult(long versions, long runs, SweepResult content, SweepResult unnamed) {}
