package dev.belljar.project;

import java.util.List;

/** The versions that take a run back. */
public record Undone(String runId, List<ChangedFile> files, List<String> warnings) implements Made {}
