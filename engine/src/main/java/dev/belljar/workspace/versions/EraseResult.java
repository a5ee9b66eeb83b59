package dev.belljar.workspace.versions;

/**
 * What an erasure removed.
 *
 * @param bytes of each project's distinct content. It does not tell whether someone else has the same
 */
public record EraseResult(long versions, long bytes) {}
