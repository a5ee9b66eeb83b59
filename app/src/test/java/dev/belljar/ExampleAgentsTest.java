package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.belljar.core.Json;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs examples/agents against a scripted model, which makes two bad calls and a good one, and repeats its result. */
@Tag("clients")
class ExampleAgentsTest {
    private static final Path AGENTS = Cli.ROOT.resolve("examples/agents");
    private static final List<Map<String, String>> SCRIPT = List.of(
            Map.of("name", "code_execute", "arguments", "{not JSON"),
            Map.of("name", "no_such_tool", "arguments", "{}"),
            Map.of("name", "code_execute", "arguments", """
                    {"language": "bash", "code": "echo total $(($(paste -sd+ sales.csv))) | tee total.txt"}"""));

    private final List<JsonNode> requests = new CopyOnWriteArrayList<>();
    private HttpServer model;

    @BeforeEach
    void startTheModel() throws IOException {
        model = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        model.createContext("/v1/chat/completions", this::answer);
        model.start();
    }

    @AfterEach
    void stopTheModel() {
        model.stop(0);
    }

    @Test
    void thePythonAgentWorksOnAFolder() throws Exception {
        try (var cli = new Cli()) {
            var folder = Files.createDirectory(cli.scratch().resolve("reports"));
            Files.writeString(folder.resolve("sales.csv"), "30\n12\n");

            solve(cli, Cli.ROOT + "/.cache/clients-python/bin/python", AGENTS + "/agent.py", folder.toString());

            assertThat(folder.resolve("total.txt")).hasContent("total 42");
        }
    }

    @Test
    @Tag("toolbox")
    void theTypeScriptAgentWorksOnItsUsersFiles() throws Exception {
        try (var server = Server.start()) {
            var upload = server.toolRequest("file_write", Map.of("path", "sales.csv", "content", "30\n12\n"));
            assertThat(server.send(upload.header("Belljar-User", "user-17")).statusCode())
                    .isEqualTo(200);
            var cli =
                    server.cli().with("SANDBOX_URL", server.uri("").toString()).with("SANDBOX_KEY", server.key());
            Files.copy(AGENTS.resolve("agent.mts"), cli.scratch().resolve("agent.mts"));
            Files.createSymbolicLink(
                    cli.scratch().resolve("node_modules"), Cli.ROOT.resolve(".cache/clients-node/node_modules"));

            solve(cli, Commands.variable("TEST_TOOLBOX") + "/opt/node/bin/node", "agent.mts", "user-17");

            var download = server.request("/v1/projects/default/files/total.txt");
            assertThat(server.send(download.header("Belljar-User", "user-17")).body())
                    .isEqualTo("total 42\n");
        }
    }

    private void solve(Cli cli, String interpreter, String agent, String subject) throws Exception {
        var command = cli.with("PATH", Cli.ROOT + ":" + System.getenv("PATH"))
                .with("MODEL_URL", "http://localhost:" + model.getAddress().getPort() + "/v1")
                .with("MODEL", "scripted")
                .with("no_proxy", "*")
                .command()
                .command(interpreter, agent, subject, "Total the sales.");
        var finished = Finished.run(command, "");

        assertThat(finished.exitCode()).as(finished.stderr()).isZero();
        assertThat(finished.stdout()).contains("total 42", "total.txt");
        assertThat(requests.getFirst()
                        .get("tools")
                        .valueStream()
                        .map(tool -> tool.at("/function/name").asText()))
                .containsExactlyInAnyOrder("code_execute", "file_list", "file_read");
        assertThat(requests.getFirst().at("/tools/0/function/parameters/type").asText())
                .isEqualTo("object");
        var messages = requests.getLast().get("messages");
        assertThat(messages.findValuesAsText("tool_call_id")).containsExactly("call-0", "call-1", "call-2");
        assertThat(List.of(messages.get(2), messages.get(4)))
                .allMatch(message -> message.get("content").asText().startsWith("Invalid call"));
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            int turn = requests.size();
            requests.add(Json.parse(exchange.getRequestBody().readAllBytes(), "The agent's request"));
            var messages = requests.getLast().get("messages");
            Map<String, ?> message = turn < SCRIPT.size()
                    ? Map.of(
                            "role",
                            "assistant",
                            "tool_calls",
                            List.of(Map.of("id", "call-" + turn, "type", "function", "function", SCRIPT.get(turn))))
                    : Map.of(
                            "role",
                            "assistant",
                            "content",
                            messages.get(messages.size() - 1).get("content"));
            byte[] reply = Json.bytes(Map.of("choices", List.of(Map.of("message", message))));
            exchange.sendResponseHeaders(200, reply.length);
            exchange.getResponseBody().write(reply);
        }
    }
}
