package dev.belljar.ledger;

import dev.belljar.core.Caller;
import java.time.Instant;
import java.util.Optional;

/**
 * A run on its way into the record.
 *
 * @param projectId empty if it ran on none
 * @param began when its call arrived
 */
public record Entry(RunSummary summary, RunContent content, String projectId, Instant began) {
    Entry with(RunContent other) {
        return new Entry(summary, other, projectId, began);
    }

    Caller caller() {
        return new Caller(summary.account(), Optional.ofNullable(summary.user()));
    }

    Instant endedAt() {
        return Instant.parse(summary.createdAt());
    }
}
