package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Cancellation;

/**
 * A JSON-RPC request that is being answered.
 *
 * @param id a string or an integer
 * @param params an object
 */
record RpcRequest(JsonNode id, String method, JsonNode params, Sender peer, Cancellation cancellation) {
    JsonNode meta(String key) {
        return params.path("_meta").path(key);
    }

    JsonNode toJson() {
        var message = RpcResponse.envelope().put("method", method);
        message.set("id", id);
        return message.set("params", params);
    }

    /** Whether the value may serve as a request's id or a progress token. */
    static boolean isId(JsonNode value) {
        return value.isTextual() || value.isIntegralNumber();
    }
}
