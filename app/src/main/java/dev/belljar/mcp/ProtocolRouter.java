package dev.belljar.mcp;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Picks the era of each request from the request alone, so a client may probe for one era and fall back to the other. */
final class ProtocolRouter {
    private static final List<String> REVISIONS = Stream.concat(
                    Stream.of(McpSchema.LATEST_PROTOCOL_VERSION), HandshakeProtocol.REVISIONS.stream())
            .toList();

    private final Map<String, Function<RpcRequest, ObjectNode>> shared;
    private final String instructions;
    private final HandshakeProtocol handshake;
    private @Nullable StatelessProtocol stateless;

    ProtocolRouter(Map<String, Function<RpcRequest, ObjectNode>> shared, String instructions) {
        this.shared = shared;
        this.instructions = instructions;
        this.handshake = new HandshakeProtocol(shared, instructions);
    }

    RpcResponse answer(RpcRequest request) {
        if (request.method().equals(HandshakeProtocol.INITIALIZE)) {
            return handshake.answer(request);
        }
        String named = request.peer().headers().map(MirrorHeaders::revision).orElse("");
        if (!request.meta(StatelessProtocol.VERSION_KEY).isMissingNode()
                || McpSchema.LATEST_PROTOCOL_VERSION.equals(named)) {
            return stateless().answer(request);
        }
        if (!named.isEmpty() && !HandshakeProtocol.REVISIONS.contains(named)) {
            var versions = Map.of("requested", named, "supported", REVISIONS);
            return RpcResponse.rejection(
                    request.id(),
                    new McpException(
                            ErrorCodes.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", versions));
        }
        return handshake.answer(request);
    }

    /** Made on first use, so that other clients do not wait for the SDK's classes to load. */
    private synchronized StatelessProtocol stateless() {
        if (stateless == null) {
            stateless = new StatelessProtocol(shared, instructions);
        }
        return stateless;
    }
}
