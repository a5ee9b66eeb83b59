package dev.belljar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.account.Keys;
import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** {@code belljar serve} on a free loopback port, with a key of the account {@code test}. */
public final class Server implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("listening on https?://[^\\s\"]+:(\\d+)[\"\n]");

    private final Cli cli;
    private final boolean ownsCli;
    private final Path log;
    private final String key;
    private final Process process;
    private final int port;
    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private Server(Cli cli, boolean ownsCli, List<String> prefix, String... flags)
            throws IOException, InterruptedException {
        this.cli = cli;
        this.ownsCli = ownsCli;
        this.log = Files.createTempFile(cli.scratch(), "server-", ".log");
        var arguments = new ArrayList<>(List.of("serve"));
        arguments.addAll(List.of(flags));
        if (prefix.isEmpty()) {
            arguments.add(1, "--port=0");
        }
        var command = cli.command(arguments.toArray(String[]::new));
        command.command().addAll(0, prefix);
        // Compiling early takes a third of a start's CPU, and a test makes too few calls to gain by it.
        command.environment().merge("JAVA_OPTS", "-XX:CompileThresholdScaling=1", (given, own) -> own + " " + given);
        this.process =
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        try {
            this.key = newKey("test", Scope.TOOLS);
            this.port = awaitPort();
        } catch (IOException | InterruptedException | RuntimeException | AssertionError e) {
            process.destroyForcibly();
            throw e;
        }
    }

    /** Returns once it listens, which may be before its back end is ready. */
    public static Server start(String... flags) throws IOException, InterruptedException {
        return new Server(new Cli(), true, List.of(), flags);
    }

    /** Uses the data directory and variables of the given {@link Cli}, which stays the caller's to close. */
    public static Server start(Cli cli, String... flags) throws IOException, InterruptedException {
        return new Server(cli, false, List.of(), flags);
    }

    /** Started by a command that enters another network namespace, where it takes the usual port. */
    public static Server startIn(List<String> prefix, Cli cli, String... flags)
            throws IOException, InterruptedException {
        return new Server(cli, false, prefix, flags);
    }

    public Cli cli() {
        return cli;
    }

    /** The JVM itself, since the launcher execs it. */
    public Process process() {
        return process;
    }

    public int port() {
        return port;
    }

    public String key() {
        return key;
    }

    public String newKey(String account, Scope scope) {
        try (var store = new Store(cli.data())) {
            return new Keys(store).create(account, scope);
        }
    }

    /** All that it has written to stdout and stderr. */
    public String log() throws IOException {
        return Cli.text(log);
    }

    /** The whole lines of its JSON log that tell of such an event. */
    public List<JsonNode> logged(String event) throws IOException {
        return log().lines()
                .filter(line -> line.startsWith("{") && line.endsWith("}"))
                .map(line -> Json.parse(line.getBytes(UTF_8), "A line of the log"))
                .filter(line -> line.path("event").asText().equals(event))
                .toList();
    }

    public URI uri(String path) {
        return URI.create("http://127.0.0.1:" + port + path);
    }

    public HttpClient client() {
        return client;
    }

    /** A GET that carries the key. */
    public HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(uri(path)).header("Authorization", "Bearer " + key);
    }

    public HttpRequest.Builder toolRequest(String tool, Map<String, ?> arguments) {
        return request("/v1/tools/" + tool)
                .header("Content-Type", "application/json")
                .POST(BodyPublishers.ofByteArray(Json.bytes(arguments)));
    }

    public HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return client.send(request.build(), BodyHandlers.ofString());
    }

    /** The tool's result. A refusal fails the test. */
    public JsonNode call(String tool, Map<String, ?> arguments) throws IOException, InterruptedException {
        var response = send(toolRequest(tool, arguments));
        if (response.statusCode() != 200) {
            throw new AssertionError("HTTP " + response.statusCode() + ": " + response.body() + "\n" + log());
        }
        return json(response);
    }

    public JsonNode run(String language, String code) throws IOException, InterruptedException {
        return call(ToolNames.CODE_SANDBOX, Map.of("language", language, "code", code));
    }

    public static JsonNode json(HttpResponse<String> response) {
        return Json.parse(response.body().getBytes(UTF_8), "The response");
    }

    private int awaitPort() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
        while (System.nanoTime() - deadline < 0 && !process.waitFor(20, TimeUnit.MILLISECONDS)) {
            var listening = LISTENING.matcher(log());
            if (listening.find()) {
                return Integer.parseInt(listening.group(1));
            }
        }
        throw new AssertionError("The server did not start:\n" + log());
    }

    @Override
    public void close() throws IOException {
        client.shutdownNow();
        process.destroy();
        // The second signal cancels whatever a test has left running.
        process.onExit().completeOnTimeout(process, 1, TimeUnit.SECONDS).join().destroy();
        process.onExit().completeOnTimeout(process, 20, TimeUnit.SECONDS).join();
        process.destroyForcibly().onExit().join();
        if (ownsCli) {
            cli.close();
        }
    }
}
