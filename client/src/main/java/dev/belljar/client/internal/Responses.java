package dev.belljar.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse.ResponseInfo;
import java.time.Duration;
import java.util.Optional;

/** Reads what a server, or a proxy before it, has answered. */
record Responses(int maxBytes) {
    static final String EVENTS = "text/event-stream";

    JsonNode json(ResponseInfo head, InputStream body) throws IOException {
        requireSuccess(head, body);
        return object(whole(body));
    }

    /** Passes a tool's output on, and returns its result. */
    JsonNode streamed(ResponseInfo head, InputStream body, Transport.Output output) throws IOException {
        requireSuccess(head, body);
        if (!head.headers().firstValue("Content-Type").orElse("").startsWith(EVENTS)) {
            return object(whole(body));
        }
        var events = new Events(body, maxBytes);
        while (true) {
            var event = events.next();
            switch (event.name()) {
                case "stdout" ->
                    output.stdout().accept(object(event.data()).path("text").asText());
                case "stderr" ->
                    output.stderr().accept(object(event.data()).path("text").asText());
                case "error" -> throw refusal(event.data());
                case "result" -> {
                    finish(body);
                    return object(event.data());
                }
                default -> {
                    // A later release's.
                }
            }
        }
    }

    /** The result of a JSON-RPC call to a tool. MCP has a refusal as a result's text. */
    JsonNode mcpResult(ResponseInfo head, InputStream body) throws IOException {
        int invalidParams = -32602;
        var reply = whole(body);
        var error = reply.path("error");
        if (error.path("code").isInt()) {
            // The client writes all the parameters but the tool's name.
            throw Failure.of(
                    error.path("code").intValue() == invalidParams ? "not_found" : "internal",
                    error.path("message").asText(),
                    null);
        }
        if (head.statusCode() != 200) {
            throw refusal(head, reply);
        }
        var result = object(reply.path("result"));
        if (result.path("isError").booleanValue()) {
            throw refusal(Wire.parse(result.at("/content/0/text").asText().getBytes(UTF_8)));
        }
        return result;
    }

    /** The body of a reply in E2B's protocol, whose refusals have the status for a code. */
    InputStream ofSandboxes(ResponseInfo head, InputStream body, boolean inMemory) throws IOException {
        if (head.statusCode() / 100 == 2) {
            return inMemory ? limited(body) : body;
        }
        var reply = whole(body);
        if (!reply.path("message").isTextual()) {
            throw refusal(head, reply);
        }
        String code = switch (head.statusCode()) {
            case 401 -> "unauthorized";
            case 403 -> "forbidden";
            case 404, 502 -> "not_found";
            case 409 -> "conflict";
            case 413, 507 -> "too_large";
            case 429, 503 -> "busy";
            case 500 -> "internal";
            default -> "invalid_argument";
        };
        throw refusal(head, Failure.envelope(code, reply.path("message").asText(), code.equals("busy")));
    }

    private InputStream limited(InputStream body) {
        return new FilterInputStream(body) {
            private long left = maxBytes;

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                int count = in.read(into, offset, length);
                left -= Math.max(count, 0);
                if (left < 0) {
                    throw Events.tooLarge(maxBytes);
                }
                return count;
            }
        };
    }

    void requireSuccess(ResponseInfo head, InputStream body) throws IOException {
        if (head.statusCode() / 100 != 2) {
            throw refusal(head, whole(body));
        }
    }

    static Failure malformed(String problem) {
        return Failure.of("bad_reply", "The reply " + problem + ". Is the URL that of a Belljar server?", null);
    }

    /** Reading to the end keeps the connection. The result is whole without that. */
    private static void finish(InputStream body) {
        try {
            body.readNBytes(1024);
        } catch (IOException e) {
            // The next request makes another connection.
        }
    }

    private JsonNode whole(InputStream body) throws IOException {
        byte[] bytes = body.readNBytes(maxBytes);
        if (body.read() >= 0) {
            throw Events.tooLarge(maxBytes);
        }
        return Wire.parse(bytes);
    }

    private static JsonNode object(JsonNode value) {
        if (!value.isObject()) {
            throw malformed("is not a JSON object");
        }
        return value;
    }

    private static Failure refusal(JsonNode body) {
        return Failure.isEnvelope(body)
                ? Failure.refusal(body, Optional.empty(), null)
                : malformed("is an error without a code");
    }

    private static Failure refusal(ResponseInfo head, JsonNode body) {
        var wait = head.headers()
                .firstValue("Retry-After")
                .filter(seconds -> seconds.matches("\\d{1,9}"))
                .map(seconds -> Duration.ofSeconds(Long.parseLong(seconds)));
        if (Failure.isEnvelope(body)) {
            return Failure.refusal(body, wait, null);
        }
        int status = head.statusCode();
        String message = "Something other than Belljar, such as a proxy, answered HTTP " + status + ".";
        return switch (status) {
            case 401 -> Failure.of("unauthorized", message, null);
            case 413 -> Failure.of("too_large", message, null);
            case 429 -> Failure.refusal(Failure.envelope("busy", message, true), wait, null);
            case 502, 503, 504 -> Failure.connection(message, true, null);
            default ->
                malformed("has the status " + status + (status / 100 == 3 ? ", and no redirect is followed" : ""));
        };
    }
}
