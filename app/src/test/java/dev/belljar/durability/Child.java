package dev.belljar.durability;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** {@code belljar mcp} in a process of its own, which is the quickest of the long-lived ones to start. For any thread. */
final class Child implements Tools, AutoCloseable {
    /** The process ended before it answered. */
    static final class Ended extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Process process;
    private final AtomicInteger ids = new AtomicInteger();
    private final Map<Integer, CompletableFuture<JsonNode>> answers = new ConcurrentHashMap<>();
    private final CompletableFuture<JsonNode> end = new CompletableFuture<>();

    /** @param wrapper a command that ends by executing its further arguments, or nothing */
    Child(Cli cli, Path folder, List<String> wrapper) throws IOException {
        var command = cli.command("mcp", "--project", folder.toString(), "--pool", "0")
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        command.command().addAll(0, wrapper);
        process = command.start();
        Thread.ofPlatform().daemon().start(this::receive);
        var client = Map.of("name", "test", "version", "1");
        ask("initialize", Map.of("protocolVersion", "2025-06-18", "capabilities", Map.of(), "clientInfo", client));
        send(Map.of("jsonrpc", "2.0", "method", "notifications/initialized"));
    }

    @Override
    public JsonNode attempt(String tool, Map<String, ?> arguments) {
        var result =
                ask("tools/call", Map.of("name", tool, "arguments", arguments)).required("result");
        return result.get("isError").asBoolean()
                ? parse(result.at("/content/0/text").asText())
                : result.get("structuredContent");
    }

    /** The path as the process sees it, among its own mounts. */
    Path sees(Path path) {
        return Path.of("/proc/" + process.pid() + "/root" + path);
    }

    /** With SIGKILL. Answers that it had already written still arrive. */
    void kill() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    @Override
    public void close() {
        process.toHandle().destroy();
        process.onExit().join();
    }

    private JsonNode ask(String method, Map<String, ?> parameters) {
        int id = ids.incrementAndGet();
        var answer = new CompletableFuture<JsonNode>();
        answers.put(id, answer);
        send(Map.of("jsonrpc", "2.0", "id", id, "method", method, "params", parameters));
        CompletableFuture.anyOf(answer, end).join();
        if (!answer.isDone()) {
            throw new Ended();
        }
        return answer.join();
    }

    private synchronized void send(Map<String, ?> message) {
        try {
            var input = process.getOutputStream();
            input.write(Json.bytes(message));
            input.write('\n');
            input.flush();
        } catch (IOException e) {
            throw new Ended();
        }
    }

    private void receive() {
        try {
            // A kill may cut the last line short, which then ends this as well.
            process.inputReader(UTF_8).lines().map(Child::parse).forEach(message -> {
                if (message.has("id")) {
                    answers.remove(message.get("id").asInt()).complete(message);
                }
            });
        } finally {
            end.complete(Json.object());
        }
    }

    private static JsonNode parse(String line) {
        return Json.parse(line.getBytes(UTF_8), "The server's line");
    }
}
