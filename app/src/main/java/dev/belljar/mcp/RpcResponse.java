package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Json;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;

/** A JSON-RPC response, or a batch of them, with the status that it has over HTTP. */
record RpcResponse(int status, JsonNode message) {
    static RpcResponse of(JsonNode message) {
        return new RpcResponse(HttpServletResponse.SC_OK, message);
    }

    static RpcResponse result(JsonNode id, JsonNode result) {
        return of(envelope().<ObjectNode>set("id", id).set("result", result));
    }

    /** The request was understood, and failed. */
    static RpcResponse error(JsonNode id, McpException failure) {
        var message = envelope();
        message.set("id", id);
        var cause = failure.error();
        var error = message.putObject("error").put("code", cause.code()).put("message", cause.message());
        if (cause.data() != null) {
            error.set("data", Json.MAPPER.valueToTree(cause.data()));
        }
        return of(message);
    }

    /** The message was not fit to be tried. The id is the null node where it could not be read. */
    static RpcResponse rejection(JsonNode id, McpException failure) {
        return new RpcResponse(
                HttpServletResponse.SC_BAD_REQUEST, error(id, failure).message());
    }

    static RpcResponse invalid(JsonNode id, String why) {
        return rejection(id, new McpException(ErrorCodes.INVALID_REQUEST, why));
    }

    static RpcResponse unreadable(byte[] message, BelljarException cause) {
        var id = RequestIds.find(new ByteArrayInputStream(message));
        return rejection(id, new McpException(ErrorCodes.PARSE_ERROR, cause.getMessage()));
    }

    /** The result in another replica's response. Its error is thrown. */
    static ObjectNode resultOf(JsonNode response) {
        if (response.path("result") instanceof ObjectNode result) {
            return result;
        }
        var error = response.path("error");
        throw new McpException(error.path("code").asInt(), error.path("message").asText(), error.get("data"));
    }

    static ObjectNode envelope() {
        return Json.object().put("jsonrpc", "2.0");
    }
}
