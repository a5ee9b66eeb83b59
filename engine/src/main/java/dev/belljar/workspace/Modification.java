package dev.belljar.workspace;

/** What came of a change that was no run. */
public sealed interface Modification permits WriteResult, ReplayResult {}
