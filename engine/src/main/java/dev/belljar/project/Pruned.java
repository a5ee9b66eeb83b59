package dev.belljar.project;

/**
 * What a prune or an erasure removed.
 *
 * @param bytes of the content that none of its project's remaining versions has
 */
public record Pruned(long versions, long bytes) {}
