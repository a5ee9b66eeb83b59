package dev.belljar.project;

import java.util.List;

/** @param files the versions that take the run back */
public record Undone(String runId, List<ChangedFile> files, List<String> warnings) {}
