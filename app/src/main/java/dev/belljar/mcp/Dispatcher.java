package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.belljar.approval.Approvals;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.tool.Catalogue;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** JSON-RPC for both transports: tells requests from notifications, bounds them, and answers them side by side. */
final class Dispatcher {
    static final int MAX_BATCH = 64;
    static final String CANCELLED = "notifications/cancelled";

    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    /** What became of a message: its answer, if it gets one, and the places held until that has been written. */
    private record Work(CompletableFuture<Optional<RpcResponse>> answer, List<InFlight.Ticket> tickets) {
        static final Work NONE = new Work(CompletableFuture.completedFuture(Optional.empty()), List.of());

        static Work done(RpcResponse answer) {
            return new Work(CompletableFuture.completedFuture(Optional.of(answer)), List.of());
        }
    }

    private final InFlight inFlight = new InFlight();
    private final Elicitations questions;
    private final ProtocolRouter eras;
    private final BiConsumer<Caller, BelljarException> refused;

    Dispatcher(Catalogue tools, Approvals approvals, Settings settings, BiConsumer<Caller, BelljarException> refused) {
        this.refused = refused;
        this.questions = new Elicitations(approvals);
        var offer = ToolOffer.of(tools, settings);
        var handlers =
                new HashMap<>(new ToolMethods(offer, ToolOffer.whole(tools), approvals, questions, refused).handlers());
        handlers.putAll(new ResourceMethods(tools).handlers());
        this.eras = new ProtocolRouter(handlers, offer.tools().instructions());
    }

    /**
     * Starts on a message or a batch, and gives its answer, if there is one, to {@code reply}. A request can be
     * cancelled from the moment that this returns.
     *
     * @return completes when {@code reply} has returned
     */
    CompletableFuture<Void> accept(JsonNode message, Sender peer, Consumer<RpcResponse> reply) {
        var work = message.isArray() ? batch(message, peer) : single(message, peer, UnaryOperator.identity());
        return work.answer()
                .thenAccept(answer -> answer.ifPresent(reply))
                .whenComplete((_, _) -> work.tickets().forEach(InFlight.Ticket::close));
    }

    /** Revision 2025-03-26 obliges a server to take batches. */
    private Work batch(JsonNode messages, Sender peer) {
        if (messages.isEmpty() || messages.size() > MAX_BATCH) {
            return Work.done(RpcResponse.invalid(NullNode.instance, "A batch holds 1 to " + MAX_BATCH + " messages."));
        }
        var room = new BatchSizeLimit();
        var parts = messages.valueStream()
                .map(each -> single(each, peer, room::fit))
                .toList();
        var all = CompletableFuture.allOf(parts.stream().map(Work::answer).toArray(CompletableFuture<?>[]::new));
        return new Work(
                all.thenApply(_ -> gather(parts)),
                parts.stream().flatMap(part -> part.tickets().stream()).toList());
    }

    private static Optional<RpcResponse> gather(List<Work> parts) {
        var answers = Json.MAPPER.createArrayNode();
        parts.forEach(part -> part.answer().join().ifPresent(answer -> answers.add(answer.message())));
        return answers.isEmpty() ? Optional.empty() : Optional.of(RpcResponse.of(answers));
    }

    private Work single(JsonNode message, Sender peer, UnaryOperator<RpcResponse> keep) {
        var id = RpcRequest.isId(message.path("id")) ? message.path("id") : NullNode.instance;
        var method = message.path("method");
        var params = message.hasNonNull("params") ? message.path("params") : Json.object();
        if (method.isMissingNode() && (message.has("result") || message.has("error"))) {
            // A response gets no answer: to meet an error with an error could go on for ever.
            questions.hear(peer, message);
            return Work.NONE;
        }
        if (!message.path("jsonrpc").asText().equals("2.0") || !method.isTextual()) {
            return Work.done(RpcResponse.invalid(id, "A message is an object with \"jsonrpc\": \"2.0\" and a method."));
        }
        if (!message.has("id")) {
            if (method.asText().equals(CANCELLED)) {
                peer.session().ifPresent(session -> withdraw(peer, session, message));
            }
            return Work.NONE;
        }
        if (id.isNull() || !params.isObject()) {
            return Work.done(
                    RpcResponse.invalid(id, "A request's id is a string or an integer, and its params an object."));
        }
        return start(id, method.asText(), params, peer, keep);
    }

    /** An unknown id is no error: the answer may just have been sent, or the request be on another replica. */
    private void withdraw(Sender peer, String session, JsonNode notification) {
        var id = notification.at("/params/requestId");
        if (!inFlight.withdraw(peer.caller(), session, id) && RpcRequest.isId(id)) {
            peer.routing().broadcast(notification);
        }
    }

    private Work start(JsonNode id, String method, JsonNode params, Sender peer, UnaryOperator<RpcResponse> keep) {
        InFlight.Ticket ticket;
        try {
            ticket = inFlight.admit(peer, id);
        } catch (BelljarException e) {
            refused.accept(peer.caller(), e);
            return Work.done(
                    e.code() == ErrorCode.BUSY ? busy(id, method, e) : RpcResponse.invalid(id, e.getMessage()));
        }
        var request = new RpcRequest(id, method, params, peer, ticket.cancellation());
        // The handshake is answered in line, so that its answer comes before those to requests piped in behind it.
        var answer = method.equals(HandshakeProtocol.INITIALIZE)
                ? CompletableFuture.completedFuture(eras.answer(request))
                : CompletableFuture.supplyAsync(() -> keep.apply(eras.answer(request)), Thread::startVirtualThread);
        return new Work(
                answer.exceptionally(failure -> failed(id, failure))
                        .thenApply(given -> ticket.finish() ? Optional.of(given) : Optional.empty()),
                List.of(ticket));
    }

    private static RpcResponse busy(JsonNode id, String method, BelljarException busy) {
        return method.equals(ToolMethods.CALL)
                ? RpcResponse.result(id, ToolMethods.refusal(busy).put("resultType", "complete"))
                : RpcResponse.error(id, new McpException(ErrorCodes.INTERNAL_ERROR, busy.getMessage(), busy.toJson()));
    }

    private static RpcResponse failed(JsonNode id, Throwable failure) {
        LOG.error("An MCP request failed", failure);
        return RpcResponse.error(id, new McpException(ErrorCodes.INTERNAL_ERROR, ToolMethods.FAILED));
    }
}
