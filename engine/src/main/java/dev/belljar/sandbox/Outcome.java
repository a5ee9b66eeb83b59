package dev.belljar.sandbox;

import java.time.Duration;

/**
 * How a program ended, as seen from outside it.
 *
 * @param exitCode 128 + N after signal N
 * @param usage what this run added to the sandbox's counters; the peak is the sandbox's
 */
public record Outcome(int exitCode, EndedBy endedBy, Duration duration, Usage usage) {
    static final int KILLED = 128 + 9;
}
