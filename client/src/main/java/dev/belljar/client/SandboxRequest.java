package dev.belljar.client;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.client.internal.Wire;
import java.time.Duration;
import java.util.Objects;

/** What a new sandbox is to be. Each method returns a changed copy. */
public final class SandboxRequest {
    final ObjectNode json;

    private SandboxRequest(ObjectNode json) {
        this.json = json;
    }

    /** From {@code base}, a snapshot, or a built image. */
    public static SandboxRequest of(String template) {
        return new SandboxRequest(Wire.object().put("templateID", template));
    }

    /** When it is killed, in whole seconds from its start. */
    public SandboxRequest withTimeout(Duration timeout) {
        return new SandboxRequest(json.deepCopy().put("timeout", timeout.toSeconds()));
    }

    /** Its deadline pauses it, and keeps its files. */
    public SandboxRequest withAutoPause() {
        return new SandboxRequest(json.deepCopy().put("autoPause", true));
    }

    /** Puts the project at {@code /work}. Changes there become its versions. */
    public SandboxRequest withProject(String name) {
        return withMetadata("belljar.project", name);
    }

    /** A label, which {@link SandboxInfo#metadata} gives back. */
    public SandboxRequest withMetadata(String key, String value) {
        return with("metadata", key, value);
    }

    /** An environment variable of all its commands. */
    public SandboxRequest withVariable(String name, String value) {
        return with("envVars", name, value);
    }

    private SandboxRequest with(String map, String key, String value) {
        var copy = json.deepCopy();
        copy.withObjectProperty(map).put(key, Objects.requireNonNull(value));
        return new SandboxRequest(copy);
    }
}
