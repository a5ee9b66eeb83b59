package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import dev.belljar.core.Json;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Alarm;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The Engine API. A call throws {@link Refusal} if the engine says no, and NotConfiguredException if it is gone. */
public final class Engine implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration GREETING_PATIENCE = Duration.ofSeconds(10);
    private static final int MAX_ANSWER = 16 << 20;
    private static final int MAX_MESSAGE = 64 << 10;

    /** Minor versions of the API, whose major version is 1. Docker 20.10 speaks up to 41, and Docker 29 from 44. */
    private static final int OLDEST = 40;

    private static final int PREFERRED = 44;

    /** An answer with an error status, and the engine's own words. */
    static final class Refusal extends IOException {
        private static final long serialVersionUID = 1;

        private final int status;

        Refusal(int status, String message) {
            super(message);
            this.status = status;
        }

        boolean isNotFound() {
            return status == 404;
        }
    }

    private record Greeting(String prefix, boolean podman) {}

    private final EngineHttp transport;
    private volatile Greeting greeting;

    private Engine(EngineHttp transport) {
        this.transport = transport;
        this.greeting = greet(transport);
    }

    static Engine connect(URI address) {
        var transport = new EngineHttp(address);
        try {
            return new Engine(transport);
        } catch (RuntimeException e) {
            transport.close();
            throw e;
        }
    }

    URI address() {
        return transport.address();
    }

    boolean isPodman() {
        return greeting.podman();
    }

    public JsonNode get(String path) throws IOException {
        return call(request(Method.GET), path);
    }

    public Optional<JsonNode> inspectImage(String reference) throws IOException {
        try {
            return Optional.of(get("/images/" + reference + "/json"));
        } catch (Refusal e) {
            if (e.isNotFound()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    public JsonNode post(String path, JsonNode body) throws IOException {
        return post(path, body, PATIENCE);
    }

    /** For a request that the engine answers only after long work. */
    public JsonNode post(String path, JsonNode body, Duration patience) throws IOException {
        var request = request(Method.POST).putHeader("Content-Type", "application/json");
        return read(transport, open(request.bodyBytes(Json.bytes(body)), path, patience));
    }

    /** Sends a tar archive, and returns the answer's text. The patience covers the sending too. */
    public String upload(Method method, String path, InputStream archive, Duration patience) throws IOException {
        var request = request(method).putHeader("Content-Type", "application/x-tar");
        try (var response = open(request.body(archive), path, patience);
                var _ = new Alarm(patience, response::close)) {
            var body = response.getBody();
            return body == null ? "" : new String(body.readNBytes(MAX_ANSWER), UTF_8);
        }
    }

    public void post(String path) throws IOException {
        call(request(Method.POST), path);
    }

    public void delete(String path) throws IOException {
        delete(path, PATIENCE);
    }

    public void delete(String path, Duration patience) throws IOException {
        read(transport, open(request(Method.DELETE), path, patience));
    }

    /** Turns the connection into a two-way stream, on which a thread of the client's sends the input. */
    Response upgrade(String path, InputStream input) throws IOException {
        return open(request(Method.POST).hijackedInput(input), path, PATIENCE);
    }

    /** Hands each line of JSON to the reader until it returns false or the stream ends. The patience is for each. */
    void follow(Method method, String path, Duration patience, Predicate<JsonNode> reader) throws IOException {
        try (var response = open(request(method), path, patience)) {
            var body = new BufferedInputStream(response.getBody());
            while (true) {
                byte[] line;
                var alarm = new Alarm(patience, response::close);
                try (alarm) {
                    line = readLine(body);
                } catch (IOException e) {
                    throw alarm.hasRung()
                            ? new IOException("the engine was silent for " + patience.toSeconds() + " s", e)
                            : e;
                }
                if (line.length == 0 || !reader.test(Json.MAPPER.readTree(line))) {
                    return;
                }
            }
        }
    }

    public static String encode(String value) {
        return URLEncoder.encode(value, UTF_8);
    }

    public static String filters(Map<String, List<String>> filters) {
        return "filters=" + encode(new String(Json.bytes(filters), UTF_8));
    }

    @Override
    public void close() {
        transport.close();
    }

    private JsonNode call(Request.Builder request, String path) throws IOException {
        return read(transport, open(request, path, PATIENCE));
    }

    private Response open(Request.Builder request, String path, Duration patience) throws IOException {
        var used = greeting;
        var response = transport.send(request.path(used.prefix() + path).build(), patience);
        int status = response.getStatusCode();
        if (status < 400) {
            return response;
        }
        String message = read(transport, response).path("message").asText("HTTP status " + status);
        if (status == 400) {
            // The engine may have been replaced by one that refuses this version.
            greeting = greet(transport);
            if (!greeting.equals(used)) {
                return open(request, path, patience);
            }
        }
        throw new Refusal(status, message.strip());
    }

    /** A kept connection would be dead after the engine's restart, and the client would not notice in time. */
    private static Request.Builder request(Method method) {
        return Request.builder().method(method).putHeader("Connection", "close");
    }

    private static Greeting greet(EngineHttp transport) {
        var version = read(
                transport, transport.send(request(Method.GET).path("/version").build(), GREETING_PATIENCE));
        int newest = minor(version.path("ApiVersion"));
        if (newest == 0) {
            throw transport.unreachable("what answers there does not speak the Engine API");
        }
        if (newest < OLDEST) {
            throw new NotConfiguredException(
                    Reason.DOCKER_UNREACHABLE,
                    "The engine at " + transport.address() + " is too old: its API is 1." + newest + ".",
                    "Upgrade to Docker 20.10 or Podman 4, or later.");
        }
        int chosen = Math.min(newest, Math.max(PREFERRED, minor(version.path("MinAPIVersion"))));
        return new Greeting(
                "/v1." + chosen, version.path("Components").toString().contains("Podman"));
    }

    private static int minor(JsonNode version) {
        String text = version.asText();
        return text.matches("1\\.\\d{1,4}") ? Integer.parseInt(text.substring(2)) : 0;
    }

    /** A body that is not JSON becomes a message. */
    private static JsonNode read(EngineHttp transport, Response response) {
        byte[] body = {};
        try (response;
                var _ = new Alarm(PATIENCE, response::close)) {
            body = response.getBody().readNBytes(MAX_ANSWER);
            return Json.MAPPER.readTree(body);
        } catch (JsonProcessingException e) {
            return Json.object().put("message", new String(body, 0, Math.min(body.length, 1000), UTF_8));
        } catch (IOException e) {
            throw transport.unreachable(e);
        }
    }

    /** With its line end, so that only the end of the stream gives an empty one. */
    private static byte[] readLine(InputStream in) throws IOException {
        var line = new ByteArrayOutputStream();
        for (int next = in.read(); next >= 0; next = in.read()) {
            line.write(next);
            if (next == '\n') {
                break;
            }
            if (line.size() > MAX_MESSAGE) {
                throw new IOException("the engine sent a line of more than " + MAX_MESSAGE + " bytes");
            }
        }
        return line.toByteArray();
    }
}
