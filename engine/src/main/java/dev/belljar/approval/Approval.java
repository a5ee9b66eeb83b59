package dev.belljar.approval;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import java.time.Instant;

/** A call that waits for a person's answer. */
public record Approval(String id, Proposal proposal, Instant expiresAt) {
    /** As the HTTP API and the Java client list it. */
    public ObjectNode toJson() {
        return Json.object()
                .put("approval_id", id)
                .put("user", proposal.caller().user().orElse(null))
                .put("tool", proposal.tool())
                .put("code", proposal.code())
                .<ObjectNode>set("details", proposal.details())
                .put("in_session", proposal.inSession())
                .put("text", proposal.shown())
                .put("expires_at", expiresAt.toString());
    }
}
