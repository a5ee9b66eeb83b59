package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.Optional;

/** An open Python session. */
public final class SessionInfo extends Reply {
    SessionInfo(JsonNode fields) {
        super(fields);
    }

    /** As {@link BelljarClient#session(String)} takes it. */
    public String id() {
        return string("session_id");
    }

    /** The user that it belongs to, as {@link BelljarClient#forUser(String)} takes it. */
    public Optional<String> user() {
        return optionalString("user");
    }

    /** Its mode. */
    public PythonMode mode() {
        return choice("mode", PythonMode.UNKNOWN);
    }

    /** The project that it works on; empty in restricted mode. */
    public Optional<String> project() {
        return optionalString("project");
    }

    /** When it began. */
    public Instant createdAt() {
        return instant("created_at");
    }

    /** When its last call ended. */
    public Instant lastUsedAt() {
        return instant("last_used_at");
    }

    /** Whether a call is going or waiting. */
    public boolean busy() {
        return flag("busy");
    }

    /** Whether a person has confirmed all of its calls. */
    public boolean trusted() {
        return flag("trusted");
    }
}
