package dev.belljar.http;

import dev.belljar.core.Json;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Whole responses. */
final class Replies {
    static final String JSON = "application/json";

    private Replies() {}

    /** With its length known, it leaves at once, even while the request is still being read. */
    static void send(HttpServletResponse response, int status, Object value) throws IOException {
        send(response, status, JSON, Json.bytes(value));
    }

    static void send(HttpServletResponse response, int status, String type, byte[] body) throws IOException {
        begin(response, status, type);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }

    /** For a result, which may be large. A short one still leaves in one write, with its length. */
    static void stream(HttpServletResponse response, Object value) throws IOException {
        begin(response, 200, JSON);
        Json.write(response.getOutputStream(), value);
    }

    static void begin(HttpServletResponse response, int status, String type) {
        response.setStatus(status);
        response.setContentType(type);
        response.setHeader("Cache-Control", "no-store");
        response.setHeader("X-Content-Type-Options", "nosniff");
    }
}
