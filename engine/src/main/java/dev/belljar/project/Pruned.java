package dev.belljar.project;

import dev.belljar.store.Swept;

/**
 * What a prune removed, or would.
 *
 * @param runs those struck from the projects' lists
 * @param content all that left the store
 * @param unnamed the part of that which no version had beforehand
 */
public record Pruned(long versions, long runs, Swept content, Swept unnamed) {}
