package dev.belljar.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolNames;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.HashMap;
import java.util.Map;

/** Calls one port with one key. */
record Client(HttpClient http, int port, String key, Map<String, String> headers) {
    record Answer(int status, HttpHeaders headers, String text) {
        JsonNode json() {
            return Json.parse(text.getBytes(UTF_8), "The response " + status);
        }

        JsonNode ok() {
            assertThat(status).as(text).isBetween(200, 201);
            return json();
        }

        /** Empty for a success. */
        String refusal() {
            return status < 400 ? "" : json().at("/error/code").asText();
        }
    }

    Client(HttpClient http, int port, String key) {
        this(http, port, key, Map.of());
    }

    Client with(String header, String value) {
        var more = new HashMap<>(headers);
        more.put(header, value);
        return new Client(http, port, key, more);
    }

    Answer get(String path) throws IOException, InterruptedException {
        return send("GET", path, "");
    }

    Answer post(String path, Object body) throws IOException, InterruptedException {
        return send("POST", path, new String(Json.bytes(body), UTF_8));
    }

    Answer call(String tool, Map<String, ?> arguments) throws IOException, InterruptedException {
        return post("/v1/tools/" + tool, arguments);
    }

    Answer send(String method, String path, String body) throws IOException, InterruptedException {
        var response = http.send(request(method, path, body), BodyHandlers.ofString());
        return new Answer(response.statusCode(), response.headers(), response.body());
    }

    /** Returns the rest of the events once the code has printed something. Closing them disconnects. */
    BufferedReader startPython(Map<String, ?> arguments) throws IOException, InterruptedException {
        var request = with("Accept", "text/event-stream")
                .request("POST", "/v1/tools/" + ToolNames.PYTHON, new String(Json.bytes(arguments), UTF_8));
        var events = new BufferedReader(new InputStreamReader(
                http.send(request, BodyHandlers.ofInputStream()).body(), UTF_8));
        var _ = next("stdout", events);
        return events;
    }

    static JsonNode next(String event, BufferedReader events) throws IOException {
        var passed = new StringBuilder();
        for (String line = events.readLine(); line != null; line = events.readLine()) {
            if (line.equals("event: " + event)) {
                return Json.parse(events.readLine().substring("data: ".length()).getBytes(UTF_8), "An event");
            }
            passed.append(line).append('\n');
        }
        throw new AssertionError("No " + event + " came, but:\n" + passed);
    }

    private HttpRequest request(String method, String path, String body) {
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("Authorization", "Bearer " + key)
                .method(method, BodyPublishers.ofString(body));
        headers.forEach(request::header);
        return request.build();
    }
}
