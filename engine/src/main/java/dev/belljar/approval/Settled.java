package dev.belljar.approval;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.belljar.core.Doc;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** An approval that no longer waits. Its code is not kept. */
public record Settled(
        String approvalId,

        @Doc("The Belljar-User that made the call.") @Nullable
        String user,

        String tool,

        @Doc("once and session are approvals that have not been used yet.")
        State state,

        @Doc("Until when an approval can be used, in ISO 8601 and UTC.")
        String expiresAt) {
    /** What became of it. */
    public enum State {
        ONCE,
        SESSION,
        USED,
        DENIED,
        EXPIRED;

        @JsonValue
        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
