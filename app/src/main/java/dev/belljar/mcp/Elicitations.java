package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.belljar.approval.Approvals;
import dev.belljar.approval.Decision;
import dev.belljar.approval.Proposal;
import dev.belljar.core.Caller;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Elicitation before revision 2026-07-28: the server sends a request of its own, and the call waits for the response. */
final class Elicitations {
    private static final JsonNode SILENCE = MissingNode.getInstance();

    /** Only the client that was asked can answer. */
    private record Key(Caller caller, Optional<String> session, String id) {
        Key(Sender peer, String id) {
            this(peer.caller(), peer.session(), id);
        }
    }

    private final Approvals approvals;
    private final Map<Key, CompletableFuture<JsonNode>> open = new ConcurrentHashMap<>();

    Elicitations(Approvals approvals) {
        this.approvals = approvals;
    }

    Optional<Decision> ask(RpcRequest request, Proposal proposal) {
        String id = approvals.pose(proposal);
        var response = await(request, id, proposal);
        boolean counts = approvals.settle(id, proposal) && !response.hasNonNull("error");
        return ConfirmationForm.read(response.path("result"), proposal)
                .filter(answer -> counts || answer == Decision.NO);
    }

    /** A response that nobody waits for is dropped. */
    void hear(Sender peer, JsonNode response) {
        var waiting = open.get(new Key(peer, response.path("id").asText()));
        if (waiting != null) {
            waiting.complete(response);
        }
    }

    private JsonNode await(RpcRequest request, String id, Proposal proposal) {
        var peer = request.peer();
        var response = new CompletableFuture<JsonNode>()
                .completeOnTimeout(SILENCE, approvals.limits().lifetime().toMillis(), TimeUnit.MILLISECONDS);
        open.put(new Key(peer, id), response);
        try (var _ = request.cancellation().onCancel(() -> response.complete(SILENCE))) {
            if (response.isDone()
                    || !peer.outbox()
                            .send(RpcResponse.envelope().put("id", id).setAll(ConfirmationForm.request(proposal)))) {
                return SILENCE;
            }
            if (response.join().isMissingNode()) {
                // So that the client takes the form away.
                var withdrawal = RpcResponse.envelope().put("method", Dispatcher.CANCELLED);
                withdrawal.putObject("params").put("requestId", id);
                peer.outbox().send(withdrawal);
            }
            return response.join();
        } finally {
            response.complete(SILENCE);
            open.remove(new Key(peer, id));
        }
    }
}
