package dev.belljar.project;

/** What came of a change that was no run. */
public sealed interface Made permits Written, Replayed {}
