package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.tool.Catalogue;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/**
 * MCP over streamable HTTP. No session is stored: a session id only keeps one client's request ids apart from
 * another's, so it never expires and outlives a restart.
 */
public final class McpEndpoint {
    private static final String SESSION_HEADER = "Mcp-Session-Id";
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);

    private final Dispatcher dispatcher;

    public McpEndpoint(Catalogue tools) {
        this.dispatcher = new Dispatcher(tools);
    }

    /**
     * Answers one POST, GET or DELETE, and returns when the response is complete. The server has already checked the
     * key, Host and Origin, and has read the body within its bounds.
     *
     * @param disconnected is cancelled when the client goes away
     */
    public void handle(
            HttpServletRequest request,
            byte[] body,
            Caller caller,
            Cancellation disconnected,
            HttpServletResponse response)
            throws IOException {
        var reply = new HttpReply(response, request.getHeader("Accept"), disconnected);
        if (!request.getMethod().equals("POST")) {
            response.setHeader("Allow", "POST");
            var refusal =
                    Answer.invalid(NullNode.instance, "Send POST: there is no standing stream or stored session.");
            reply.answer(new Answer(HttpServletResponse.SC_METHOD_NOT_ALLOWED, refusal.message()));
            return;
        }
        JsonNode message;
        try {
            message = Json.parse(body, "The request body");
        } catch (BelljarException e) {
            reply.answer(Answer.unreadable(body, e));
            return;
        }
        if (message.path("method").asText().equals(HandshakeEra.INITIALIZE)) {
            response.setHeader(SESSION_HEADER, UUID.randomUUID().toString());
        }
        var peer = new Peer(
                caller,
                Optional.ofNullable(request.getHeader(SESSION_HEADER)),
                Optional.of(MirrorHeaders.of(request)),
                disconnected,
                reply::notification);
        try (var _ = new Heartbeat(KEEP_ALIVE, reply::keepAlive)) {
            dispatcher.accept(message, peer, reply::answer).join();
        }
        reply.finish(message);
    }
}
