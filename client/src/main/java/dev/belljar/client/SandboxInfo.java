package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** A sandbox that lasts, as it was when it was listed. */
public final class SandboxInfo {
    private final JsonNode json;

    SandboxInfo(JsonNode json) {
        this.json = json;
    }

    /** What {@link Sandboxes#connect} takes. */
    public String id() {
        return json.path("sandboxID").asText();
    }

    /** Whether it is paused. */
    public boolean isPaused() {
        return json.path("state").asText().equals("paused");
    }

    /** When it was made. */
    public Instant startedAt() {
        return Instant.parse(json.path("startedAt").asText());
    }

    /** Its deadline, or when it was paused, unless the server paused it of its own accord. */
    public Instant endsAt() {
        return Instant.parse(json.path("endAt").asText());
    }

    /** Its labels. */
    public Map<String, String> metadata() {
        var metadata = new HashMap<String, String>();
        json.path("metadata")
                .properties()
                .forEach(entry -> metadata.put(entry.getKey(), entry.getValue().asText()));
        return Map.copyOf(metadata);
    }
}
