package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The record of runs, usage and retries, through a real server and the commands. */
class RecordTest {
    private static Server server;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--attested-price", "0.25");
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void runsAreListedShownAndTotalled() throws Exception {
        String key = server.newKey("totalled", Scope.TOOLS);
        var run = Map.of("language", "bash", "code", "printf '\\033[2Jx\\nRun forged'");
        var first = Server.json(server.send(
                server.toolRequest(ToolNames.CODE_SANDBOX, run).setHeader("Authorization", "Bearer " + key)));
        var second = Server.json(server.send(server.toolRequest(ToolNames.CODE_EXECUTE, run)
                .setHeader("Authorization", "Bearer " + key)
                .header("X-Agent-Mode", "Engineer")));
        String id = first.path("run_id").asText();

        var page = get(key, "/v1/runs?limit=1");
        assertThat(page.at("/runs/0/run_id")).isEqualTo(second.path("run_id"));
        assertThat(get(key, "/v1/runs?cursor=" + page.path("next_cursor").asText())
                        .findValuesAsText("run_id"))
                .containsExactly(id);
        assertThat(get(key, "/v1/runs?project=default").path("runs")).hasSize(1);
        assertThat(get(key, "/v1/runs?projet=default").at("/error/message").asText())
                .contains("projet");
        assertThat(get(key, "/v1/runs/" + id).path("stdout")).isEqualTo(first.path("stdout"));
        assertThat(get(key, "/v1/runs/" + second.path("run_id").asText()).path("attestation"))
                .isEqualTo(second.path("attestation"));
        var usage = get(key, "/v1/usage").path("accounts");
        assertThat(usage.toString()).contains("\"runs\":2", "\"attested_runs\":1", "\"amount\":0.25");
        assertThat(get(server.newKey("admin", Scope.ADMIN), "/v1/admin/usage?account=totalled")
                        .path("accounts"))
                .isEqualTo(usage);

        assertThat(server.cli().run("runs", "ls", "--account", "totalled").stdout())
                .hasLineCount(3)
                .contains(id);
        assertThat(server.cli().run("runs", "show", id).stdout())
                .contains("  | Run forged")
                .doesNotContain("\033");
        assertThat(server.cli().run("usage", "--attested-price", "1.5").stdout())
                .containsPattern("totalled +2 +[0-9.]+ +1 +1.5\n");
    }

    @Test
    void theCommandsAttestedResultAndItsRecordBothVerify() throws Exception {
        var cli = server.cli();
        var keys = Files.writeString(
                cli.scratch().resolve("keys.json"),
                get(server.key(), "/.well-known/jwks.json").toString());
        var saved = cli.scratch().resolve("saved.json");
        var run = cli.runWithStdin(
                "in".getBytes(UTF_8),
                "run",
                "--attest",
                "--result",
                saved.toString(),
                "-l",
                "bash",
                "-c",
                "cat; exit 3");
        assertThat(run).extracting(Cli.Result::exitCode, Cli.Result::stdout).containsExactly(3, "in");
        assertThat(cli.run("verify", saved.toString(), "--key", keys.toString()).exitCode())
                .isZero();
        assertThat(cli.run("run", "--result", saved.toString(), "-l", "bash", "-c", "echo ran")
                        .stderr())
                .contains("exists already");

        String id = cli.run("run", "--attest", "-p", "p", "-l", "bash", "-c", "echo 1 | tee a")
                .json()
                .path("run_id")
                .asText();
        Files.writeString(saved, cli.run("runs", "show", id, "--json").stdout());
        assertThat(cli.run("verify", saved.toString(), "--key", keys.toString()).exitCode())
                .isZero();
    }

    @Test
    void theRetryOfACallWhoseClientLeftGetsTheReplyOfItsOneRun() throws Exception {
        var arguments = Map.of("language", "bash", "code", "sleep 1; echo x >> log", "project", "left");
        String body = new String(Json.bytes(arguments), UTF_8);
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
                var store = new Store(server.cli().data())) {
            Supplier<Integer> running = () ->
                    store.read(handle -> handle.select("SELECT COUNT(*) FROM idempotency_keys WHERE state = 'running'")
                            .mapTo(Integer.class)
                            .one());
            socket.getOutputStream()
                    .write(("POST /v1/tools/code_execute HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
                                    + server.key() + "\r\nIdempotency-Key: \"left\"\r\nContent-Length: " + body.length()
                                    + "\r\n\r\n" + body)
                            .getBytes(UTF_8));
            for (int tries = 0; tries < 3000 && running.get() == 0; tries++) {
                Thread.sleep(10);
            }
        }
        var retry = server.send(
                server.toolRequest(ToolNames.CODE_EXECUTE, arguments).header(CallHeaders.KEY, "left"));
        assertThat(retry.headers().firstValue(CallHeaders.REPLAYED)).contains("true");
        assertThat(Server.json(retry).at("/files/0/version").asInt()).isOne();
        var streamed = server.send(server.toolRequest(ToolNames.CODE_EXECUTE, arguments)
                .header(CallHeaders.KEY, "left")
                .header("Accept", EventStream.TYPE));
        assertThat(streamed.body()).isEqualTo("event: result\ndata: " + retry.body() + "\n\n");
        assertThat(get(server.key(), "/v1/runs?project=left").path("runs")).hasSize(1);
    }

    @Test
    void aLateRetryOfAnUploadOrADeletionOverwritesNothing() throws Exception {
        String path = "/v1/projects/raw/files/a.txt";
        Function<String, HttpRequest.Builder> put = text -> server.request(path).PUT(BodyPublishers.ofString(text));
        var first = server.send(put.apply("old").header(CallHeaders.KEY, "put"));
        server.send(server.request(path).DELETE().header(CallHeaders.KEY, "delete"));
        server.send(put.apply("new"));

        var again = server.send(put.apply("old").header(CallHeaders.KEY, "put"));
        assertThat(again)
                .extracting(HttpResponse::statusCode, HttpResponse::body)
                .containsExactly(201, first.body());
        assertThat(server.send(server.request(path).DELETE().header(CallHeaders.KEY, "delete"))
                        .statusCode())
                .isEqualTo(200);
        for (String other : List.of("odd", "ol", "older")) {
            assertThat(server.send(put.apply(other).header(CallHeaders.KEY, "put"))
                            .statusCode())
                    .isEqualTo(409);
        }
        assertThat(server.send(server.request(path)).body()).isEqualTo("new");
    }

    @Test
    void mcpTakesTheEngineerHeaderAndRefusesAnIdempotencyKey() throws Exception {
        var call = server.request("/mcp")
                .header("Accept", "application/json")
                .header("X-Agent-Mode", "engineer")
                .POST(BodyPublishers.ofString("""
                    {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                     "params": {"name": "iliad_code_sandbox", "arguments": {"language": "bash", "code": "true"}}}"""));
        assertThat(Server.json(server.send(call))
                        .at("/result/structuredContent/attestation/payloadType")
                        .asText())
                .isEqualTo("application/vnd.in-toto+json");
        assertThat(server.send(call.header(CallHeaders.KEY, "k")).body()).contains("takes no Idempotency-Key");
    }

    @Test
    void whatARetryWouldRepeatRefusesAnIdempotencyKey() throws Exception {
        var owner = Tenant.of(server, "retrier", Scope.TOOLS);
        var admin = Tenant.of(server, "retrier", Scope.ADMIN);
        for (var request : List.of(
                owner.request("POST /v1/projects/default/erase", ""),
                owner.request("POST /v1/users/ann/erase", ""),
                admin.request("POST /v1/admin/keys", "{\"account\": \"retrier\"}"))) {
            assertThat(server.send(request.header(CallHeaders.KEY, "k")).body()).contains("takes no Idempotency-Key");
        }
    }

    @Test
    void anotherBodyUnderAnUploadsKeyIsNoReplay() throws Exception {
        var owner = Tenant.of(server, "uploader", Scope.TOOLS);
        String put = "PUT /v1/projects/default/files/a";
        server.send(owner.request(put, "one").header(CallHeaders.KEY, "k"));
        var second = server.send(owner.request(put, "two").header(CallHeaders.KEY, "k"));
        assertThat(second.statusCode()).isEqualTo(409);
        assertThat(second.headers().firstValue(CallHeaders.REPLAYED)).isEmpty();
    }

    @Test
    void anMcpBatchKeepsABoundedSizeOfAnswers() throws Exception {
        server.call(ToolNames.FILE_WRITE, Map.of("path", "large", "content", "x".repeat(500_000)));
        var batch = IntStream.range(0, 20)
                .mapToObj(id -> Map.of(
                        "jsonrpc",
                        "2.0",
                        "id",
                        id,
                        "method",
                        "tools/call",
                        "params",
                        Map.of("name", ToolNames.FILE_READ, "arguments", Map.of("path", "large"))))
                .toList();
        var answers = Server.json(server.send(server.request("/mcp")
                .header("Accept", "application/json")
                .POST(BodyPublishers.ofByteArray(Json.bytes(batch)))));
        assertThat(answers)
                .hasSize(20)
                .filteredOn(answer -> answer.has("result"))
                .hasSizeBetween(1, 9);
        assertThat(answers)
                .filteredOn(answer -> answer.has("error"))
                .allMatch(answer -> answer.toString().contains("one by one"));
    }

    private static JsonNode get(String key, String path) throws Exception {
        return Server.json(server.send(server.request(path).setHeader("Authorization", "Bearer " + key)));
    }
}
