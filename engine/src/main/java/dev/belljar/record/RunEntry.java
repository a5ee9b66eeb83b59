package dev.belljar.record;

import dev.belljar.core.Caller;
import dev.belljar.workspace.Project;
import java.time.Instant;
import java.util.Optional;

/**
 * A run on its way into the record.
 *
 * @param listedAt where it belongs in its project's list; empty if it is not to be in one
 * @param began when its call arrived
 */
public record RunEntry(
        RunSummary summary, RunContent content, Optional<Project> project, Optional<Instant> listedAt, Instant began) {
    String id() {
        return summary.runId();
    }

    /** Empty if it ran on none. */
    String projectId() {
        return project.map(Project::id).orElse("");
    }

    Caller caller() {
        return new Caller(summary.account(), Optional.ofNullable(summary.user()));
    }

    Instant endedAt() {
        return Instant.parse(summary.createdAt());
    }
}
