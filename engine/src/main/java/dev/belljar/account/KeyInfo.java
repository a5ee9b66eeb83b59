package dev.belljar.account;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import java.time.Instant;
import java.util.Optional;

/** All that is known of a key. None of it is secret. */
public record KeyInfo(
        String id, String account, Scope scope, String label, Instant createdAt, Optional<Instant> revokedAt) {
    public ObjectNode toJson() {
        return Json.object()
                .put("id", id)
                .put("account", account)
                .put("scope", scope.wireName())
                .put("label", label)
                .put("created_at", createdAt.toString())
                .put("revoked_at", revokedAt.map(Instant::toString).orElse(null));
    }
}
