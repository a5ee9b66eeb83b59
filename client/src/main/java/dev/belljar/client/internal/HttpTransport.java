package dev.belljar.client.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.ResponseInfo;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;

/** The HTTP API, through the JDK's client. */
public final class HttpTransport implements Transport {
    private static final String JSON = "application/json";
    private static final String MCP_REVISION = "2026-07-28";

    private interface Reading<T> {
        T from(ResponseInfo head, InputStream body) throws IOException;
    }

    private final String base;
    private final String key;
    private final HttpClient client;
    private final boolean ownsClient;
    private final Duration patience;
    private final Responses responses;

    public HttpTransport(
            URI server, String key, HttpClient client, boolean ownsClient, Duration patience, int maxReplyBytes) {
        this.base = server.toString().replaceFirst("/+$", "");
        this.key = key;
        this.client = client;
        this.ownsClient = ownsClient;
        this.patience = patience;
        this.responses = new Responses(maxReplyBytes);
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    /** Always as a stream: its heartbeats tell a long run from a dead server, and closing it cancels the run. */
    @Override
    public JsonNode call(Context context, String tool, JsonNode arguments, Output output) {
        var request =
                post(context, "/v1/tools/" + UrlNames.segment(tool), arguments).header("Accept", Responses.EVENTS);
        return ask(context, request, (head, body) -> responses.streamed(head, body, output));
    }

    @Override
    public JsonNode present(Context context, String tool, JsonNode arguments) {
        var message = Wire.object().put("jsonrpc", "2.0").put("id", 1).put("method", "tools/call");
        var parameters = message.putObject("params").put("name", tool);
        parameters.set("arguments", arguments);
        // With no capabilities the server asks this client nothing, so it cannot confirm a call.
        parameters
                .putObject("_meta")
                .put("dev.belljar/catalogue", true)
                .put("io.modelcontextprotocol/protocolVersion", MCP_REVISION)
                .putObject("io.modelcontextprotocol/clientCapabilities");
        var request = post(context, "/mcp", message)
                .header("Accept", JSON + ", " + Responses.EVENTS)
                .header("MCP-Protocol-Version", MCP_REVISION)
                .header("Mcp-Method", "tools/call")
                .header("Mcp-Name", tool);
        return ask(context, request, responses::mcpResult);
    }

    @Override
    public JsonNode perform(Context context, Operation operation, String name) {
        String route = operation.route.contains("{}")
                ? operation.route.replace("{}", UrlNames.segment(name))
                : operation.route;
        var request = operation.method.equals("GET")
                ? request(context, route)
                : post(
                        context,
                        route,
                        operation == Operation.APPROVE_SESSION ? Wire.object().put("session", true) : Wire.object());
        return ask(context, request, responses::json);
    }

    @Override
    public JsonNode upload(Context context, String project, String path, Upload upload) {
        try (var exchange = new ResponseStream(patience)) {
            BodyPublisher content = BodyPublishers.ofInputStream(() -> new Outgoing(upload.content(), exchange));
            var request = request(context, file(project, path))
                    .header("Content-Type", "application/octet-stream")
                    .PUT(upload.size() > 0 ? BodyPublishers.fromPublisher(content, upload.size()) : content);
            return send(context, exchange, request, responses::json);
        }
    }

    @Override
    public Content download(Context context, String project, String path, OptionalInt version) {
        var request =
                request(context, file(project, path) + (version.isPresent() ? "?version=" + version.getAsInt() : ""));
        var exchange = new ResponseStream(patience);
        try {
            return send(context, exchange, request, this::content);
        } catch (RuntimeException e) {
            exchange.close();
            throw e;
        }
    }

    @Override
    public <T> T toSandboxes(Context context, Raw raw, Reader<T> reader) {
        try (var exchange = new ResponseStream(patience)) {
            var request = request(context, raw.route())
                    .method(
                            raw.method(),
                            raw.method().equals("POST")
                                    ? BodyPublishers.ofInputStream(() -> new Outgoing(raw.body(), exchange))
                                    : BodyPublishers.noBody());
            raw.headers().forEach(request::header);
            return send(
                    context,
                    exchange,
                    request,
                    (head, body) -> reader.from(responses.ofSandboxes(head, body, raw.inMemory())));
        }
    }

    /** Before Java 21 an HTTP client cannot be closed, and its threads end once it has been collected. */
    @Override
    public void close() {
        if (ownsClient && Runtime.version().feature() >= 21) {
            try {
                HttpClient.class.getMethod("shutdownNow").invoke(client);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("Java 21 has this method.", e);
            }
        }
    }

    private Content content(ResponseInfo head, InputStream body) throws IOException {
        responses.requireSuccess(head, body);
        var headers = head.headers();
        int version = headers.firstValue("Belljar-Version")
                .filter(number -> number.matches("\\d{1,9}"))
                .map(Integer::valueOf)
                .orElseThrow(() -> Responses.malformed("has no Belljar-Version"));
        var sha256 = headers.firstValue("ETag")
                .map(tag -> tag.replaceFirst("^(?:W/)?\"(.*)\"$", "$1"))
                .filter(tag -> tag.matches("[0-9a-f]{64}"));
        return new Content(
                body, version, headers.firstValueAsLong("Content-Length").orElse(-1), sha256);
    }

    private static String file(String project, String path) {
        return "/v1/projects/" + UrlNames.segment(project) + "/files/" + UrlNames.path(path);
    }

    private HttpRequest.Builder post(Context context, String route, JsonNode body) {
        return request(context, route).header("Content-Type", JSON).POST(BodyPublishers.ofByteArray(Wire.bytes(body)));
    }

    private HttpRequest.Builder request(Context context, String route) {
        // One connection for each call, since closing it is what cancels that call.
        var request = HttpRequest.newBuilder(URI.create(base + route))
                .version(HttpClient.Version.HTTP_1_1)
                .header("Authorization", "Bearer " + key);
        context.user().ifPresent(user -> request.header("Belljar-User", user));
        // The server takes one pair of quotation marks off, so blanks and marks of the key's own arrive.
        context.key().ifPresent(once -> request.header("Idempotency-Key", '"' + once + '"'));
        return request;
    }

    private JsonNode ask(Context context, HttpRequest.Builder request, Reading<JsonNode> reading) {
        try (var exchange = new ResponseStream(patience)) {
            return send(context, exchange, request, reading);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
    private <T> T send(Context context, ResponseStream exchange, HttpRequest.Builder request, Reading<T> reading) {
        context.cancelled().thenRun(exchange::close);
        try {
            return reading.from(exchange.send(client, request.build()), exchange);
        } catch (IOException e) {
            if (context.cancelled().isDone() || Thread.currentThread().isInterrupted()) {
                throw new CancellationException();
            }
            boolean unsent = e instanceof ConnectException || e instanceof HttpConnectTimeoutException;
            String reason = Objects.requireNonNullElse(e.getMessage(), "nothing accepted the connection");
            throw Failure.connection(
                    unsent
                            ? "Belljar cannot be reached at " + base + ": " + reason + "."
                            : "The connection to " + base + " failed: " + reason + ". The call may have taken effect.",
                    !unsent,
                    e);
        }
    }

    /** Some releases of the JDK take an {@link IOException} for the end of a body, which would store half a file. */
    private static final class Outgoing extends FilterInputStream {
        private final ResponseStream exchange;

        Outgoing(InputStream in, ResponseStream exchange) {
            super(in);
            this.exchange = exchange;
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            try {
                return in.read(into, offset, length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                exchange.progressed();
            }
        }
    }
}
