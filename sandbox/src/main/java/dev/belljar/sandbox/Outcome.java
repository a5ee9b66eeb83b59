package dev.belljar.sandbox;

import java.time.Duration;
import java.util.Optional;

/**
 * How a program ended, as seen from outside it.
 *
 * @param exitCode 128 + N after signal N
 * @param usage what this run added to the sandbox's counters; the peak is the sandbox's
 * @param session what became of the session, if it was a cell
 */
public record Outcome(
        int exitCode,
        EndedBy endedBy,
        Duration duration,
        Usage usage,
        Leftovers leftovers,
        Optional<Cell.Report> session) {
    public Outcome(int exitCode, EndedBy endedBy, Duration duration, Usage usage) {
        this(exitCode, endedBy, duration, usage, Leftovers.NONE, Optional.empty());
    }

    /** Whether it was killed or rolled back, so that its files may be half written. */
    public boolean wasCutShort() {
        return session.map(report -> report.state() != Cell.State.KEPT)
                .orElse(endedBy != EndedBy.EXIT && endedBy != EndedBy.SIGNAL);
    }
}
