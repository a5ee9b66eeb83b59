package dev.belljar.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.client.internal.Wire;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** A sandbox that lasts: its files and processes stay between calls. Closing this kills it. A relative path begins at {@code /home/user}. */
public final class Sandbox implements AutoCloseable {
    private static final Duration USUAL_TIMEOUT = Duration.ofMinutes(1);

    private final SandboxRoutes routes;
    private final String id;
    private final String domain;
    private final Map<String, String> credentials;

    Sandbox(SandboxRoutes routes, JsonNode json) {
        this.routes = routes;
        this.id = json.path("sandboxID").asText();
        this.domain = json.path("domain").asText();
        this.credentials = Map.of(
                "E2b-Sandbox-Id",
                id,
                "X-Access-Token",
                json.path("envdAccessToken").asText());
    }

    /** What {@link Sandboxes#connect} takes. */
    public String id() {
        return id;
    }

    /** The host name, with any port, at which a server that listens on this port inside it is reached. */
    public String host(int port) {
        return port + "-" + id + "." + domain;
    }

    /** Runs a Bash command for at most a minute. One that fails is a result. */
    public CommandResult run(String command) {
        return run(command, USUAL_TIMEOUT);
    }

    /** The same, with a timeout of at least a millisecond. */
    public CommandResult run(String command, Duration timeout) {
        var headers = new HashMap<>(credentials);
        headers.put("Connect-Timeout-Ms", Long.toString(Math.max(1, timeout.toMillis())));
        return routes.start(headers, command, SandboxRoutes::awaitEnd);
    }

    /** Starts a Bash command that runs on until it or the sandbox ends, and returns its process id. Its output is dropped. */
    public int start(String command) {
        return routes.start(
                credentials,
                command,
                events -> SandboxRoutes.next(events).at("/event/start/pid").asInt());
    }

    /** Writes a file, and makes its folders. */
    public void write(String path, byte[] content) {
        write(path, new ByteArrayInputStream(content));
    }

    /** The same, from a stream, which is read to its end. */
    public void write(String path, InputStream content) {
        routes.upload(credentials, path, content);
    }

    /** A file's bytes. */
    public byte[] read(String path) {
        return routes.download(credentials, path, InputStream::readAllBytes);
    }

    /** Copies a file of any size to a stream. */
    public void read(String path, OutputStream into) {
        routes.download(credentials, path, content -> content.transferTo(into), false);
    }

    /** Moves its deadline to so long from now. */
    public void setTimeout(Duration timeout) {
        routes.control("POST", SandboxRoutes.of(id) + "/timeout", Wire.object().put("timeout", timeout.toSeconds()));
    }

    /** Stops its processes and stores its files, until {@link Sandboxes#connect}. */
    public void pause() {
        routes.control("POST", SandboxRoutes.of(id) + "/pause", Wire.object());
    }

    /** Kills it and removes its files, unless it has gone already. */
    @Override
    public void close() {
        routes.kill(id);
    }
}
