package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class BatchRouteTest {
    private static Cli cli;
    private static Server server;

    @BeforeAll
    static void start() throws Exception {
        cli = new Cli().with("JAVA_OPTS", "-Xmx128m");
        server = Server.start(cli, "--max-batch-size", "200MiB");
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
        cli.close();
    }

    @Test
    void aClientMaySendMoreThanTheHeapBeforeItReads() throws Exception {
        // Their results are more than a connection's buffers hold.
        int count = 12_000;
        byte[] bad = ("{\"id\": \"" + "i".repeat(1000) + "\"}" + " ".repeat(11_000) + "\n").getBytes(UTF_8);
        byte[] last = job("true");
        try (var socket = post((long) count * bad.length + last.length)) {
            for (int sent = 0; sent < count; sent++) {
                socket.getOutputStream().write(bad);
            }
            socket.getOutputStream().write(last);
            var results =
                    reader(socket).lines().filter(line -> line.startsWith("{")).toList();
            assertThat(results).hasSize(count + 1);
            assertThat(results.getLast()).contains("\"line\":" + (count + 1), "\"verdict\":\"passed\"");
        }
    }

    @Test
    void resultsComeWhileTheBodyDoesAndADisconnectCancels() throws Exception {
        try (var socket = post(1 << 20)) {
            socket.getOutputStream().write(job("true"));
            assertThat(reader(socket)
                            .lines()
                            .filter(line -> line.startsWith("{"))
                            .findFirst()
                            .orElseThrow())
                    .contains("\"verdict\":\"passed\"");
            socket.getOutputStream().write(job("exec sleep 599.123"));
            Await.until("the second job runs", BatchRouteTest::sleeps);
        }
        Await.until("it has been killed", () -> !sleeps());
    }

    @Test
    void theQueryIsCheckedAndObeyedAndRunsCountInUsage() throws Exception {
        var tenant = Tenant.of(server, "grader", Scope.TOOLS);
        String body = new String(job("echo shown"), UTF_8);
        var response = server.send(tenant.request("POST /v1/batch?jobs=1&include_output=true", body));
        assertThat(response.headers().firstValue("Content-Type")).contains("application/x-ndjson");
        assertThat(Server.json(response).path("stdout").asText()).isEqualTo("shown\n");
        assertThat(server.send(tenant.request("POST /v1/batch?jobs=0", body)).statusCode())
                .isEqualTo(400);
        assertThat(Server.json(tenant.send("GET /v1/usage")).findValue("runs").asInt())
                .isEqualTo(1);
    }

    @Test
    void aBatchThatIsTooLargeIsRefusedAtOnce() throws Exception {
        RawClient.ask(server, "POST /v1/batch", RawClient.bearer(server), "Content-Length: " + (201 << 20))
                .isRefusal(413, "too_large", "--max-batch-size");
    }

    private static boolean sleeps() {
        return server.process()
                .descendants()
                .anyMatch(process -> process.info().commandLine().orElse("").endsWith("sleep 599.123"));
    }

    private static byte[] job(String code) {
        return (Json.object()
                                .put("id", 1)
                                .put("language", "bash")
                                .put("code", code)
                                .put("timeout", 600) + "\n")
                .getBytes(UTF_8);
    }

    /** In HTTP/1.0, whose answer is not cut into chunks. */
    private static Socket post(long length) throws IOException {
        var socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), server.port());
        socket.setSoTimeout(60_000);
        String head = "POST /v1/batch HTTP/1.0\r\nHost: localhost\r\n%s\r\nContent-Length: %d\r\n\r\n";
        socket.getOutputStream()
                .write(head.formatted(RawClient.bearer(server), length).getBytes(UTF_8));
        return socket;
    }

    private static BufferedReader reader(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }
}
