package dev.belljar.http;

import dev.belljar.core.Json;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Whole JSON responses. */
final class Replies {
    static final String JSON = "application/json";

    private Replies() {}

    /** With the length known, Jetty sends the head and the body in one write. */
    static void send(HttpServletResponse response, int status, Object value) throws IOException {
        byte[] body = Json.bytes(value);
        begin(response, status, JSON);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }

    static void begin(HttpServletResponse response, int status, String type) {
        response.setStatus(status);
        response.setContentType(type);
        response.setHeader("Cache-Control", "no-store");
        response.setHeader("X-Content-Type-Options", "nosniff");
    }
}
