package dev.belljar.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.client.internal.Failure;
import dev.belljar.client.internal.Transport;
import dev.belljar.client.internal.Wire;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The requests for sandboxes that last, which are in E2B's protocol. */
record SandboxRoutes(Connection connection) {
    private static final int MAX_MESSAGE = 1 << 20;

    static String of(String id) {
        if (!id.matches("[a-z0-9]+")) {
            throw new IllegalArgumentException("A sandbox's id has lower-case letters and digits.");
        }
        return "/sandboxes/" + id;
    }

    JsonNode control(String method, String route, JsonNode body) {
        byte[] bytes = method.equals("POST") ? body.toString().getBytes(UTF_8) : new byte[0];
        var key = route.endsWith("/sandboxes") ? connection.newKey() : Optional.<String>empty();
        var terms = new Connection.Terms(key.isPresent() || method.equals("GET"), () -> false, key, new Cancellation());
        return send(terms, method, route, Map.of(), () -> new ByteArrayInputStream(bytes), true, Wire.MAPPER::readTree);
    }

    boolean kill(String id) {
        try {
            control("DELETE", of(id), Wire.object());
            return true;
        } catch (BelljarException e) {
            if (e.code() == ErrorCode.NOT_FOUND) {
                return false;
            }
            throw e;
        }
    }

    void upload(Map<String, String> credentials, String path, InputStream content) {
        send(once(), "POST", files(path), credentials, () -> content, true, InputStream::readAllBytes);
    }

    <T> T download(Map<String, String> credentials, String path, Transport.Reader<T> reader) {
        return download(credentials, path, reader, true);
    }

    <T> T download(Map<String, String> credentials, String path, Transport.Reader<T> reader, boolean inMemory) {
        return send(
                inMemory ? Connection.Terms.of(true) : once(),
                "GET",
                files(path),
                credentials,
                InputStream::nullInputStream,
                inMemory,
                reader);
    }

    <T> T start(Map<String, String> credentials, String command, Transport.Reader<T> reader) {
        var request = Wire.object().put("stdin", false);
        request.putObject("process")
                .put("cmd", "/bin/bash")
                .putArray("args")
                .add("-l")
                .add("-c")
                .add(command);
        byte[] json = request.toString().getBytes(UTF_8);
        byte[] frame = ByteBuffer.allocate(5 + json.length)
                .put((byte) 0)
                .putInt(json.length)
                .put(json)
                .array();
        var headers = new HashMap<>(credentials);
        headers.put("Content-Type", "application/connect+json");
        headers.put("Keepalive-Ping-Interval", "5");
        return send(
                Connection.Terms.of(false),
                "POST",
                "/process.Process/Start",
                headers,
                () -> new ByteArrayInputStream(frame),
                true,
                reader);
    }

    static CommandResult awaitEnd(InputStream events) throws IOException {
        var stdout = new ByteArrayOutputStream();
        var stderr = new ByteArrayOutputStream();
        while (true) {
            var message = next(events);
            var event = message.path("event");
            stdout.writeBytes(
                    Base64.getDecoder().decode(event.at("/data/stdout").asText()));
            stderr.writeBytes(
                    Base64.getDecoder().decode(event.at("/data/stderr").asText()));
            if (event.has("end") || message.has("error")) {
                return new CommandResult(
                        event.at("/end/exitCode").asInt(-1),
                        stdout.toString(UTF_8),
                        stderr.toString(UTF_8),
                        message.has("error"));
            }
        }
    }

    /** It throws any error but a timeout. */
    static JsonNode next(InputStream events) throws IOException {
        var in = new DataInputStream(events);
        in.readByte();
        int length = in.readInt();
        if (length < 0 || length > MAX_MESSAGE) {
            throw BelljarException.badReply("has a message of " + length + " bytes");
        }
        var message = Wire.MAPPER.readTree(in.readNBytes(length));
        String code = message.at("/error/code").asText();
        if (!code.isEmpty() && !code.equals("deadline_exceeded")) {
            throw Failure.of(code, message.at("/error/message").asText(), null);
        }
        return message;
    }

    private static Connection.Terms once() {
        return new Connection.Terms(false, () -> true, Optional.empty(), new Cancellation());
    }

    private static String files(String path) {
        return "/files?path=" + URLEncoder.encode(path, UTF_8);
    }

    private <T> T send(
            Connection.Terms terms,
            String method,
            String route,
            Map<String, String> headers,
            Supplier<InputStream> body,
            boolean inMemory,
            Transport.Reader<T> reader) {
        return connection.attempt(
                terms,
                context -> connection
                        .transport()
                        .toSandboxes(context, new Transport.Raw(method, route, headers, body.get(), inMemory), reader));
    }
}
