package dev.belljar.sandbox;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * How a cell ended, and what became of the session.
 *
 * @param reply after a rollback, only the variables and warnings of the session as it is now
 * @param closedFiles the files that were open for writing, and that a rollback closed unflushed
 */
public record CellOutcome(Outcome outcome, State state, Optional<CellReply> reply, List<String> closedFiles) {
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
}
