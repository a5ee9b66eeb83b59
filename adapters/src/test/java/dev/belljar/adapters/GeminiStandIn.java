package dev.belljar.adapters;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** Gemini's generateContent on loopback: a model that makes the given calls, one in each turn, and then says "Done." */
final class GeminiStandIn implements AutoCloseable {
    record Call(String name, Map<String, Object> args) {}

    private static final ObjectMapper JSON = new ObjectMapper();

    private final List<Call> calls;
    private final List<JsonNode> requests = new CopyOnWriteArrayList<>();
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    GeminiStandIn(List<Call> calls) throws IOException {
        this.calls = calls;
        server.createContext("/", this::answer);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** The functions of the first request. */
    List<JsonNode> declarations() {
        return requests.get(0).findValues("functionDeclarations").stream()
                .flatMap(JsonNode::valueStream)
                .toList();
    }

    /** What the model was told of each call. */
    List<JsonNode> responses() {
        return requests.get(requests.size() - 1).findValues("functionResponse").stream()
                .map(part -> part.path("response"))
                .toList();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            int turn = requests.size();
            requests.add(JSON.readTree(exchange.getRequestBody()));
            var part = turn < calls.size() ? Map.of("functionCall", calls.get(turn)) : Map.of("text", "Done.");
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, 0);
            JSON.writeValue(exchange.getResponseBody(), JSON.readTree("""
                    {"candidates": [{"content": {"role": "model", "parts": [%s]}, "finishReason": "STOP"}],
                     "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
                     "modelVersion": "stand-in"}""".formatted(JSON.writeValueAsString(part))));
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
