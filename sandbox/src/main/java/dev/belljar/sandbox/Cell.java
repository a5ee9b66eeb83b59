package dev.belljar.sandbox;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.belljar.core.ByteSize;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * What makes a {@link Program} a call to a session's interpreter.
 *
 * @param last whether no call follows, so that the interpreter finishes its files as a program does at its end
 */
public record Cell(Action action, boolean restricted, boolean last) {
    public Cell(Action action, boolean restricted) {
        this(action, restricted, false);
    }

    public enum Action {
        RUN,
        VARS,
        CLEAR,
        MODULES,
        /** Go back to just before the last RUN or CLEAR, unless that was itself rolled back or undone. */
        UNDO,
        /** The last answer was malformed, so roll its cell back. */
        REJECT;

        @JsonValue
        String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public enum State {
        KEPT,
        ROLLED_BACK,
        /** No interpreter is left, and the sandbox is good only for closing. */
        LOST;

        @JsonValue
        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The state and the warnings are the supervisor's word. The answer is only the interpreter's, and nobody has read it. */
    public record Report(State state, Optional<byte[]> answer, List<String> warnings) {
        public static final Report LOST = new Report(State.LOST, Optional.empty(), List.of());
    }

    public Program of(String code, Duration timeout, ByteSize outputLimit) {
        return new Program(
                code, "", Optional.empty(), timeout, outputLimit, Optional.empty(), false, Optional.of(this));
    }
}
