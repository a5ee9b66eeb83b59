package dev.belljar.ledger;

import java.time.Instant;

/**
 * A run on its way into the record.
 *
 * @param projectId empty if it ran on none
 */
public record Entry(RunSummary summary, RunContent content, String projectId) {
    Entry with(RunContent other) {
        return new Entry(summary, other, projectId);
    }

    Instant endedAt() {
        return Instant.parse(summary.createdAt());
    }
}
