package dev.belljar.project;

import java.util.List;

/** A run that was undone or redone. */
public record Replayed(boolean isRedo, String runId, List<ChangedFile> files, List<String> warnings) implements Made {}
