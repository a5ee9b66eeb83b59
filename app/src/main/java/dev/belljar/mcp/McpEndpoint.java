package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.belljar.approval.Approvals;
import dev.belljar.config.Settings;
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
import java.util.function.BiConsumer;

/**
 * MCP over streamable HTTP. No session is stored: a session id only keeps one client's request ids apart from
 * another's, and says whether it can elicit, so it never expires and outlives a restart.
 */
public final class McpEndpoint {
    private static final String SESSION_HEADER = "Mcp-Session-Id";
    private static final String TAKES_FORMS = "-forms";
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);

    private final Dispatcher dispatcher;

    /** {@code refused} hears of each refused tool call, which HTTP knows only as a 200. */
    public McpEndpoint(
            Catalogue tools, Approvals approvals, Settings settings, BiConsumer<Caller, BelljarException> refused) {
        this.dispatcher = new Dispatcher(tools, approvals, settings, refused);
    }

    /** False for a response or a notification, which a call under way may need in order to end. */
    public static boolean beginsWork(byte[] body) {
        var message = Json.parse(body, "The request body");
        return !message.isObject() || (message.has("method") && message.has("id"));
    }

    /**
     * Answers one POST, GET or DELETE, and returns when the response is complete. The server has already checked the
     * key, Host and Origin, and has read the body within its bounds.
     *
     * @param attests whether every run that can have a receipt is to have one
     * @param disconnected is cancelled when the client goes away
     */
    public void handle(
            HttpServletRequest request,
            byte[] body,
            Caller caller,
            boolean attests,
            Routing routing,
            Cancellation disconnected,
            HttpServletResponse response)
            throws IOException {
        var reply = new HttpReply(response, request.getHeader("Accept"), disconnected);
        if (!request.getMethod().equals("POST")) {
            response.setHeader("Allow", "POST");
            var refusal =
                    RpcResponse.invalid(NullNode.instance, "Send POST: there is no standing stream or stored session.");
            reply.answer(new RpcResponse(HttpServletResponse.SC_METHOD_NOT_ALLOWED, refusal.message()));
            return;
        }
        JsonNode message;
        try {
            message = Json.parse(body, "The request body");
        } catch (BelljarException e) {
            reply.answer(RpcResponse.unreadable(body, e));
            return;
        }
        if (HandshakeProtocol.isInitialize(message)) {
            response.setHeader(
                    SESSION_HEADER, UUID.randomUUID() + (HandshakeProtocol.takesForms(message) ? TAKES_FORMS : ""));
        }
        var session = Optional.ofNullable(request.getHeader(SESSION_HEADER));
        // An older client's answer is a request of its own, which would reach another replica than the one that asked.
        boolean takesForms = !routing.hasReplicas()
                && session.filter(id -> id.endsWith(TAKES_FORMS)).isPresent();
        var peer = new Sender(
                caller,
                session,
                Optional.of(MirrorHeaders.of(request)),
                disconnected,
                takesForms,
                attests,
                routing,
                reply::sendAhead);
        try (var _ = new Heartbeat(KEEP_ALIVE, reply::keepAlive)) {
            dispatcher.accept(message, peer, reply::answer).join();
        }
        reply.finish(message);
    }
}
