package dev.belljar.sandbox;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a program ended, as seen from outside it.
 *
 * @param exitCode 128 + N after signal N
 * @param usage what this run added to the sandbox's counters; the peak is the sandbox's
 */
public record Outcome(int exitCode, EndedBy endedBy, Duration duration, Usage usage, Leftovers leftovers) {
    static final int KILLED = 128 + 9;

    public Outcome(int exitCode, EndedBy endedBy, Duration duration, Usage usage) {
        this(exitCode, endedBy, duration, usage, Leftovers.NONE);
    }

    Outcome leaving(@Nullable Leftovers left) {
        return left == null ? this : new Outcome(exitCode, endedBy, duration, usage, left);
    }
}
