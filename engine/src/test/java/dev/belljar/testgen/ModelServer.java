package dev.belljar.testgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.belljar.config.Settings;
import dev.belljar.config.TestgenOptions;
import dev.belljar.core.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A chat endpoint on loopback, which answers as the test tells it to. */
final class ModelServer implements AutoCloseable {
    record Request(String target, List<String> authorization, String body) {}

    interface Answer {
        void send(HttpExchange exchange) throws IOException, InterruptedException;
    }

    static final Answer SILENCE = _ -> Thread.sleep(Long.MAX_VALUE);

    final List<Request> requests = new CopyOnWriteArrayList<>();
    volatile Answer answer = SILENCE;

    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final HttpServer server;

    ModelServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", this::handle);
        server.setExecutor(threads);
        server.start();
    }

    static Answer raw(int status, String body) {
        return exchange -> {
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        };
    }

    static Answer saying(String content) {
        var reply = Json.object();
        reply.putArray("choices").addObject().putObject("message").put("content", content);
        return raw(200, reply.toString());
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
    }

    Settings in(Settings settings) {
        return settings.with(TestgenOptions.MODEL_URL, url()).with(TestgenOptions.MODEL, "small");
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.add(new Request(
                    exchange.getRequestURI().toString(),
                    exchange.getRequestHeaders().getOrDefault("Authorization", List.of()),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
            answer.send(exchange);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        server.stop(0);
    }
}
