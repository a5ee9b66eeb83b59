package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.time.Duration;

/**
 * One call to a session's interpreter.
 *
 * @param outputLimit how much is kept of stdout, and of stderr
 */
public record Cell(Action action, String code, boolean restricted, Duration timeout, ByteSize outputLimit) {
    public enum Action {
        RUN,
        VARS,
        CLEAR,
        MODULES,
        /** Go back to just before the last RUN or CLEAR, unless that was itself rolled back or undone. */
        UNDO
    }
}
