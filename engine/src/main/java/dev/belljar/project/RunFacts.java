package dev.belljar.project;

/** What a project records of a run, besides its files. */
public record RunFacts(String runId, String language, int exitCode, String endedBy) {}
