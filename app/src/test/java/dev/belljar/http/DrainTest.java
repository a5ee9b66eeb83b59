package dev.belljar.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How a real server stops. */
@Tag("long")
class DrainTest {
    private static final String WRITE_AND_SLEEP = "echo begun | tee half.txt; sleep 600.5";

    @Test
    void callsUnderWayFinishAndNewOnesAreTurnedAway() throws Exception {
        try (var server = Server.start("--concurrency=1", "--confirm=off", "--drain-timeout=2m", "--pool=1");
                var upload = new RawClient(server)) {
            String scraper = "Authorization: Bearer " + server.newKey("watch", Scope.METRICS);
            beginUpload(server, upload);
            var holder = begin(server, mcp(server, "hold", "sleep 600.5"));
            Await.until("it runs", () -> CallsTest.isSleeping(server, "600.5"));
            var queued = List.of(
                    begin(server, bash(server, "echo $((6 * 7)) | tee kept.txt")),
                    begin(server, bash(server, "echo $((6 * 7))").header("Accept", EventStream.TYPE)),
                    begin(server, mcp(server, "queued", "echo $((6 * 7))")),
                    begin(server, server.toolRequest(ToolNames.PYTHON, Map.of("code", "print(6 * 7)"))));
            Await.until("they wait", () -> metric(server, scraper, "belljar_queue_waiting") == 4);
            var family = server.process().descendants().toList();

            server.process().destroy();
            Await.until("it drains", () -> metric(server, scraper, "belljar_draining") == 1);
            RawClient.ask(server, "GET /healthz").isRefusal(503, "unavailable", "stopping");
            RawClient.ask(server, "GET /healthz?only=sandbox").isRefusal(503, "unavailable", "stopping");
            assertThat(RawClient.ask(server, "GET /healthz?only=process").status())
                    .isEqualTo(200);
            for (var late : List.of(bash(server, "touch late.txt"), mcp(server, "late", "touch late.txt"))) {
                var refused = server.send(late);
                assertThat(refused.statusCode()).isEqualTo(503);
                assertThat(refused.headers().firstValue("Retry-After")).isPresent();
            }
            var cancel = Map.of(
                    "jsonrpc", "2.0", "method", "notifications/cancelled", "params", Map.of("requestId", "hold"));
            assertThat(server.send(message(server, cancel)).statusCode()).isEqualTo(202);
            assertThat(holder.get().body()).contains("cancelled");
            for (var call : queued) {
                assertThat(call.get().body()).contains("\"stdout\":\"42\\n\"");
            }
            assertThat(upload.send("67890").answer().status()).isEqualTo(201);

            assertStops(server, 0);
            assertThat(column(server, "SELECT path FROM versions")).containsExactlyInAnyOrder("kept.txt", "upload.txt");
            assertThat(column(server, "SELECT id FROM runs")).hasSize(1 + queued.size());
            Await.until("its processes have gone", () -> family.stream().noneMatch(DrainTest::runs));
        }
    }

    @Test
    void whatOutlastsTheTimeGetsARetryableErrorAndCommitsNothing() throws Exception {
        try (var server = Server.start("--concurrency=6", "--confirm=off", "--drain-timeout=1s", "--pool=0");
                var upload = new RawClient(server)) {
            String scraper = "Authorization: Bearer " + server.newKey("watch", Scope.METRICS);
            beginUpload(server, upload);
            var cell = Map.of("code", "import os; os.system('" + WRITE_AND_SLEEP + "')", "mode", "full");
            var calls = List.of(
                    begin(server, bash(server, WRITE_AND_SLEEP).header("X-Agent-Mode", "engineer")),
                    begin(server, bash(server, WRITE_AND_SLEEP).header("Idempotency-Key", "once")),
                    begin(server, bash(server, WRITE_AND_SLEEP).header("Accept", EventStream.TYPE)),
                    begin(server, mcp(server, "long", WRITE_AND_SLEEP)),
                    begin(server, server.toolRequest(ToolNames.PYTHON, cell)));
            Await.until("all sleep", () -> sleepers(server) == calls.size());
            var queued = begin(server, bash(server, "touch queued.txt"));
            Await.until("one waits", () -> metric(server, scraper, "belljar_queue_waiting") == 1);

            server.process().destroy();
            for (var call : calls) {
                assertThat(call.get().body().replace("\\", "")).contains("\"retryable\":true", "stopping");
            }
            assertThat(queued.get().statusCode()).isEqualTo(503);
            upload.answer().isRefusal(503, "unavailable", "stopping");
            assertStops(server, 7);
            assertThat(column(server, "SELECT path FROM versions")).isEmpty();
            assertThat(column(server, "SELECT account FROM receipts")).isEmpty();
            assertThat(column(server, "SELECT account FROM idempotency_keys")).isEmpty();
            assertThat(server.cli().data().resolve("incoming")).isEmptyDirectory();
        }
    }

    @Test
    void aSecondSignalStopsAtOnce() throws Exception {
        try (var server = Server.start("--drain-timeout=10m", "--pool=0")) {
            var call = begin(server, bash(server, WRITE_AND_SLEEP));
            Await.until("it runs", () -> sleepers(server) == 1);
            server.process().destroy();
            Await.until("it drains", () -> !server.logged("draining").isEmpty());
            server.process().destroy();
            assertThat(call.get().statusCode()).isEqualTo(503);
            assertStops(server, 1);
        }
    }

    private static void beginUpload(Server server, RawClient client) throws Exception {
        client.head(
                "PUT /v1/projects/default/files/upload.txt",
                RawClient.bearer(server),
                "Content-Length: 10",
                "Expect: 100-continue");
        assertThat(client.answer().status()).isEqualTo(100);
        client.send("12345");
    }

    private static void assertStops(Server server, int cancelled) throws Exception {
        assertThat(server.process().waitFor(20, TimeUnit.SECONDS)).isTrue();
        assertThat(server.process().exitValue()).isZero();
        assertThat(server.logged("stopped"))
                .extracting(line -> line.path("cancelled").asInt())
                .containsExactly(cancelled);
        assertThat(server.log()).doesNotContain("\"level\":\"error\"");
    }

    private static CompletableFuture<HttpResponse<String>> begin(Server server, HttpRequest.Builder request) {
        return server.client().sendAsync(request.build(), BodyHandlers.ofString());
    }

    private static HttpRequest.Builder bash(Server server, String code) {
        return server.toolRequest(ToolNames.CODE_EXECUTE, arguments(code));
    }

    private static HttpRequest.Builder mcp(Server server, String id, String code) {
        var parameters = Map.of("name", ToolNames.CODE_EXECUTE, "arguments", arguments(code));
        return message(server, Map.of("jsonrpc", "2.0", "id", id, "method", "tools/call", "params", parameters));
    }

    private static HttpRequest.Builder message(Server server, Map<String, ?> message) {
        return server.request("/mcp")
                .header("Mcp-Session-Id", "one")
                .POST(BodyPublishers.ofByteArray(Json.bytes(message)));
    }

    private static Map<String, ?> arguments(String code) {
        return Map.of("language", "bash", "code", code, "timeout", 600);
    }

    private static double metric(Server server, String bearer, String series) throws Exception {
        return Series.value(RawClient.ask(server, "GET /metrics", bearer).body(), series);
    }

    private static long sleepers(Server server) {
        return server.process()
                .descendants()
                .filter(each -> each.info().commandLine().orElse("").endsWith("/sleep 600.5"))
                .count();
    }

    /** A dead process stays listed, with no program, until the machine's init reaps it. */
    private static boolean runs(ProcessHandle process) {
        return process.isAlive() && Files.exists(Path.of("/proc/" + process.pid(), "exe"));
    }

    private static List<String> column(Server server, String query) {
        try (var store = new Store(server.cli().data())) {
            return store.read(handle -> handle.select(query).mapTo(String.class).list());
        }
    }
}
