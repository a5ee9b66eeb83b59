package dev.belljar.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The response to one POST. It is plain JSON unless another message has to go first, because clients cap the size of
 * an event (Python's at 1 MiB) below that of a large result.
 */
final class HttpReply {
    private enum Form {
        JSON("application/json", "", ""),
        EVENTS("text/event-stream", "event: message\ndata: ", "\n\n");

        private final String contentType;
        private final String before;
        private final String after;

        Form(String contentType, String before, String after) {
            this.contentType = contentType;
            this.before = before;
            this.after = after;
        }
    }

    private final HttpServletResponse response;
    private final boolean takesEvents;
    private final Cancellation disconnected;
    private @Nullable Form form;
    private boolean answered;

    HttpReply(HttpServletResponse response, @Nullable String accept, Cancellation disconnected) {
        this.response = response;
        this.takesEvents = accept != null && (accept.contains(Form.EVENTS.contentType) || accept.contains("*/*"));
        this.disconnected = disconnected;
    }

    synchronized boolean sendAhead(JsonNode message) {
        boolean streams = takesEvents && begin(Form.EVENTS, HttpServletResponse.SC_OK) == Form.EVENTS;
        if (streams) {
            write(Form.EVENTS, message);
            flush();
        }
        return streams;
    }

    /** Keeps proxies and clients from taking a long run for a dead connection. Both forms allow an empty line. */
    synchronized void keepAlive() {
        if (!answered) {
            begin(Form.JSON, HttpServletResponse.SC_OK);
            write(new byte[] {'\n'});
            flush();
        }
    }

    synchronized void answer(RpcResponse answer) {
        answered = true;
        write(begin(Form.JSON, answer.status()), answer.message());
    }

    /** Ends a response that has no answer: the message was a notification, or a request that was then cancelled. */
    synchronized void finish(JsonNode message) {
        if (answered || form == Form.EVENTS) {
            return;
        }
        if (message.has("method") && message.has("id")) {
            // A JSON body cannot be left empty, as a stream can.
            answer(RpcResponse.error(
                    message.path("id"), new McpException(ErrorCodes.INTERNAL_ERROR, "The request was cancelled.")));
        } else if (form == null) {
            response.setStatus(HttpServletResponse.SC_ACCEPTED);
        }
    }

    private Form begin(Form wanted, int status) {
        if (form == null) {
            form = wanted;
            response.setStatus(status);
            response.setContentType(wanted.contentType);
            response.setHeader("Cache-Control", "no-store, no-transform");
            response.setHeader("X-Accel-Buffering", "no");
        }
        return form;
    }

    private void write(Form framing, JsonNode message) {
        write(framing.before.getBytes(UTF_8));
        try {
            Json.write(response.getOutputStream(), message);
        } catch (IOException e) {
            disconnected.cancel();
        }
        write(framing.after.getBytes(UTF_8));
    }

    private void write(byte[] bytes) {
        try {
            response.getOutputStream().write(bytes);
        } catch (IOException e) {
            disconnected.cancel();
        }
    }

    private void flush() {
        try {
            response.flushBuffer();
        } catch (IOException e) {
            disconnected.cancel();
        }
    }
}
