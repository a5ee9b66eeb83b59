package dev.belljar.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolNames;

/** What a client sends, spelt out by hand. */
final class Messages {
    static final String STATELESS = "2026-07-28";
    static final String HANDSHAKE = "2025-11-25";

    private Messages() {}

    static JsonNode parse(String json) {
        return Json.parse(json.getBytes(UTF_8), "The server's output");
    }

    static ObjectNode request(int id, String method) {
        return Json.object().put("jsonrpc", "2.0").put("method", method).put("id", id);
    }

    static ObjectNode initialize(String revision) {
        var request = request(0, "initialize");
        var params = request.putObject("params").put("protocolVersion", revision);
        params.putObject("capabilities");
        params.putObject("clientInfo").put("name", "test").put("version", "1");
        return request;
    }

    static ObjectNode bash(String code) {
        return Json.object().put("language", "bash").put("code", code);
    }

    static ObjectNode call(int id, JsonNode arguments) {
        var request = request(id, "tools/call");
        request.putObject("params").put("name", ToolNames.CODE_SANDBOX).set("arguments", arguments);
        return request;
    }

    static ObjectNode cancel(int id) {
        var notification = Json.object().put("jsonrpc", "2.0").put("method", "notifications/cancelled");
        notification.putObject("params").put("requestId", id);
        return notification;
    }

    /** The request as that revision has it. */
    static ObjectNode in(String revision, ObjectNode request) {
        if (!revision.equals(HANDSHAKE)) {
            request.withObject("/params/_meta")
                    .put("io.modelcontextprotocol/protocolVersion", revision)
                    .putObject("io.modelcontextprotocol/clientCapabilities");
        }
        return request;
    }

    static ObjectNode withProgress(String token, ObjectNode request) {
        request.withObject("/params/_meta").put("progressToken", token);
        return request;
    }

    static String stdout(JsonNode response) {
        return response.at("/result/structuredContent/stdout").asText();
    }

    /** The JSON in the text of a refusal. */
    static JsonNode refusal(JsonNode result) {
        return parse(result.at("/content/0/text").asText());
    }
}
