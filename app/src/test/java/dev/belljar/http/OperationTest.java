package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The log and the metrics of a real server, which logs all that it can. */
class OperationTest {
    private static final String SECRET = "hushhush";

    private static Server server;
    private static String scraper;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--log-level", "debug", "--confirm", "off", "--pool", "1");
        scraper = server.newKey("watch", Scope.METRICS);
    }

    @AfterAll
    static void stop() throws Exception {
        server.close();
    }

    @Test
    void aRunIsLoggedAndCounted() throws Exception {
        var result = server.call(
                ToolNames.CODE_SANDBOX, Map.of("language", "node", "code", "process.exit(7)", "attest", true));
        Await.until(
                "it is logged",
                () -> server.log().contains(result.path("run_id").asText()));
        assertThat(server.logged("run"))
                .filteredOn(line -> line.path("run_id").equals(result.path("run_id")))
                .singleElement()
                .asString()
                .contains("\"account\":\"test\"", "\"tool\":\"iliad_code_sandbox\"", "\"exit_code\":7");
        String kind = "language=\"node\",tool=\"iliad_code_sandbox\"}";
        assertThat(value("belljar_runs_total{ended_by=\"exit\"," + kind)).isEqualTo(1);
        assertThat(value("belljar_run_duration_seconds_sum{" + kind))
                .isEqualTo(result.path("duration_ms").asLong() / 1000.0);
        assertThat(value("belljar_run_cpu_seconds_total{" + kind))
                .isEqualTo(result.path("cpu_ms").asLong() / 1000.0);
        assertThat(value("belljar_receipts_total")).isEqualTo(1);
        assertThat(value("process_files_open_files")).isPositive();
        assertThat(metrics()).contains("jvm_memory_used_bytes{area=\"heap\"");
    }

    @Test
    void refusalsAreCountedOnceOverHttpAndMcp() throws Exception {
        String series = "belljar_refusals_total{code=\"too_large\"}";
        var arguments = Map.of("language", "bash", "code", "#".repeat(300_000));
        assertThat(server.send(server.toolRequest(ToolNames.CODE_SANDBOX, arguments))
                        .statusCode())
                .isEqualTo(413);
        assertThat(mcp(ToolNames.CODE_SANDBOX, arguments)).contains("too_large");
        assertThat(RawClient.ask(server, "GET /healthz", "Padding: " + "x".repeat(20_000))
                        .status())
                .isEqualTo(431);
        Await.until("all are logged", () -> refusedRoutes("too_large").size() >= 3);
        assertThat(refusedRoutes("too_large")).containsExactlyInAnyOrder("/v1/tools/{name}", "/mcp", "none");
        assertThat(value(series)).isEqualTo(3);
    }

    @Test
    void theGaugesFollowSessionsAndTheQueue() throws Exception {
        double sessions = value("belljar_sessions_open");
        server.call(ToolNames.PYTHON, Map.of("code", "1", "session_id", "counted"));
        assertThat(value("belljar_sessions_open")).isEqualTo(sessions + 1);
        try (var _ = new RawClient(server).bash("sleep 60", "*/*")) {
            Await.until("it runs", () -> value("belljar_queue_running") == 1);
        }
        Await.until("it has gone", () -> value("belljar_queue_running") == 0);
        Await.until("it is counted as such", () -> metrics().contains("status=\"499\""));
    }

    @Test
    void onlyAScrapersOrAnAdminsKeyReadsTheMetrics() throws Exception {
        assertThat(RawClient.ask(server, "GET /metrics").status()).isEqualTo(401);
        assertThat(RawClient.ask(server, "GET /metrics", RawClient.bearer(server))
                        .status())
                .isEqualTo(403);
        assertThat(RawClient.ask(server, "GET /v1/tools", "Authorization: Bearer " + scraper)
                        .status())
                .isEqualTo(403);
    }

    @Test
    void theFirstAdminKeyGoesToAPrivateFileAndNotIntoTheLog() throws Exception {
        var file = server.cli().data().resolve("first-admin-key");
        String key = Files.readString(file).strip();
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(RawClient.ask(server, "GET /v1/admin/usage", "Authorization: Bearer " + key)
                        .status())
                .isEqualTo(200);
        assertThat(server.log()).contains(file.toString()).doesNotContain(key);
    }

    @Test
    void nothingThatACallerSendsReachesTheLogOrTheMetrics() throws Exception {
        String code = "print('%1$s'); open('%1$s', 'w').write('%1$s'); raise Exception('%1$s')".formatted(SECRET);
        var run = Map.of("language", "python", "code", code, "stdin", SECRET, "project", SECRET);
        for (var arguments : List.of(run, Map.of(SECRET, SECRET), Map.of("language", SECRET, "code", SECRET))) {
            for (String accept : List.of("*/*", EventStream.TYPE)) {
                var request = server.toolRequest(ToolNames.CODE_EXECUTE, arguments)
                        .header("Accept", accept)
                        .header("Belljar-User", SECRET);
                assertThat(server.send(request).body()).contains(SECRET);
            }
            assertThat(mcp(ToolNames.CODE_EXECUTE, arguments)).contains(SECRET);
        }
        server.call(ToolNames.PYTHON, Map.of("code", code, "session_id", SECRET, "mode", "full"));
        server.call(ToolNames.SHELL, Map.of("command", "echo " + SECRET + "; " + SECRET));
        mcp(SECRET, run);
        sendBrokenRequests();
        failInTheDatabase(run);

        String last = server.run("bash", "").path("run_id").asText();
        Await.until("all is logged", () -> server.log().contains(last));
        assertThat(server.log()).contains("SQLiteException").doesNotContain(server.key(), scraper);
        assertThat(server.log() + metrics()).doesNotContainIgnoringCase(SECRET);
        assertThat(metrics()).contains("route=\"/v1/projects/{project}/files/{path}\"");
    }

    private static void sendBrokenRequests() throws Exception {
        String bearer = RawClient.bearer(server);
        for (String request : List.of(
                "GET /@?@=@",
                "@ /",
                "GET /%zz@?@",
                "GET /v1/tools?@=%zz@",
                "GET @ @",
                "POST /v1/tools/@",
                "GET /v1/projects/@/files/@?version=@",
                "GET /v1/runs/@",
                "GET /v1/attestations?cursor=@")) {
            RawClient.ask(server, request.replace("@", SECRET), bearer);
        }
        for (String header : List.of(
                "Authorization: Bearer @",
                "Host: @",
                "Host: @:@",
                "Host: @\r\nHost: @2",
                "Host: [@",
                "Origin: @",
                "Content-Length: @",
                "Transfer-Encoding: @",
                "Cookie: @=\"@",
                "@ @",
                "Expect: @",
                "Content-Type: @; charset=@")) {
            RawClient.ask(server, "POST /mcp", header.replace("@", SECRET));
        }
        for (String path : List.of(RawClient.TOOL, "/mcp")) {
            try (var client = new RawClient(server)) {
                assertThat(client.post(path, "{\"code\": " + SECRET, "*/*")
                                .answer()
                                .status())
                        .isEqualTo(400);
                client.head("POST " + path, bearer, "Transfer-Encoding: chunked")
                        .send(SECRET + "\r\n")
                        .answer();
            }
        }
    }

    /** The driver's message then has the secret, as another database's would have a statement's values. */
    private static void failInTheDatabase(Map<String, String> run) throws Exception {
        try (var store = new Store(server.cli().data())) {
            store.transaction(handle -> handle.execute(
                    "CREATE TRIGGER fail BEFORE INSERT ON versions BEGIN SELECT RAISE(ABORT, '" + SECRET + "'); END"));
            var upload = server.request("/v1/projects/p/files/" + SECRET).PUT(BodyPublishers.ofString(SECRET));
            assertThat(server.send(upload).statusCode()).isGreaterThanOrEqualTo(500);
            assertThat(mcp(ToolNames.FILE_WRITE, Map.of("path", SECRET, "content", SECRET)))
                    .contains("retryable");
            var changed = Map.of("language", "python", "code", run.get("code"), "project", "other");
            assertThat(server.send(server.toolRequest(ToolNames.CODE_EXECUTE, changed)
                                    .header("Accept", EventStream.TYPE))
                            .body())
                    .contains("event: error");
            store.transaction(handle -> handle.execute("DROP TRIGGER fail"));
        }
    }

    private static List<String> refusedRoutes(String code) throws Exception {
        return server.logged("refusal").stream()
                .filter(line -> line.path("code").asText().equals(code))
                .map(line -> line.path("route").asText())
                .toList();
    }

    private static String mcp(String tool, Map<String, ?> arguments) throws Exception {
        var parameters = Map.of("name", tool, "arguments", arguments);
        var message = Map.of("jsonrpc", "2.0", "id", SECRET, "method", "tools/call", "params", parameters);
        return server.send(server.request("/mcp").POST(BodyPublishers.ofByteArray(Json.bytes(message))))
                .body();
    }

    private static String metrics() throws Exception {
        return RawClient.ask(server, "GET /metrics", "Authorization: Bearer " + scraper)
                .body();
    }

    private static double value(String series) throws Exception {
        return Series.value(metrics(), series);
    }
}
