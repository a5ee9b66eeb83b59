package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.core.Version;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The revisions that begin with {@code initialize}. The SDK's server for them is not used: it ignores cancellation, and
 * one malformed line ends its stdio transport.
 */
final class HandshakeProtocol {
    static final String SERVER_NAME = "belljar";
    static final String INITIALIZE = "initialize";

    /** Newest first. */
    static final List<String> REVISIONS = List.of("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

    private final Map<String, Function<RpcRequest, ObjectNode>> handlers;

    HandshakeProtocol(Map<String, Function<RpcRequest, ObjectNode>> shared, String instructions) {
        handlers = new HashMap<>(shared);
        handlers.put(INITIALIZE, request -> initialize(request).put("instructions", instructions));
        handlers.put("ping", _ -> Json.object());
    }

    static boolean isInitialize(JsonNode message) {
        return message.path("method").asText().equals(INITIALIZE);
    }

    static boolean takesForms(JsonNode initialize) {
        return ConfirmationForm.suits(initialize.path("params").path("capabilities"));
    }

    RpcResponse answer(RpcRequest request) {
        try {
            var handler = handlers.getOrDefault(request.method(), HandshakeProtocol::unknown);
            return RpcResponse.result(request.id(), handler.apply(request));
        } catch (McpException e) {
            return RpcResponse.error(request.id(), e);
        }
    }

    private static ObjectNode initialize(RpcRequest request) {
        String wanted = request.params().path("protocolVersion").asText();
        var result = Json.object().put("protocolVersion", REVISIONS.contains(wanted) ? wanted : REVISIONS.getFirst());
        var capabilities = result.putObject("capabilities");
        capabilities.putObject("tools").put("listChanged", false);
        capabilities.putObject("resources").put("subscribe", false).put("listChanged", false);
        result.putObject("serverInfo").put("name", SERVER_NAME).put("version", Version.CURRENT);
        return result;
    }

    private static ObjectNode unknown(RpcRequest request) {
        throw new McpException(ErrorCodes.METHOD_NOT_FOUND, "Belljar has no method " + request.method() + ".");
    }
}
