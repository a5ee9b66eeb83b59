package dev.belljar.mcp;

import static dev.belljar.mcp.Messages.HANDSHAKE;
import static dev.belljar.mcp.Messages.STATELESS;
import static dev.belljar.mcp.Messages.bash;
import static dev.belljar.mcp.Messages.call;
import static dev.belljar.mcp.Messages.cancel;
import static dev.belljar.mcp.Messages.in;
import static dev.belljar.mcp.Messages.initialize;
import static dev.belljar.mcp.Messages.request;
import static dev.belljar.mcp.Messages.stdout;
import static dev.belljar.mcp.Messages.withProgress;
import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class McpEndpointTest {
    private static final String SESSION = "Mcp-Session-Id";
    private static final String VERSION = "MCP-Protocol-Version";

    private Server server;

    @BeforeAll
    void start() throws Exception {
        server = Server.start();
    }

    @AfterAll
    void stop() throws Exception {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"})
    void eachHandshakeRevisionIsAgreedAndServed(String revision) throws Exception {
        var greeting = json(server.send(post(initialize(revision))));
        var response = server.send(post(call(1, bash("echo hi"))).header(VERSION, revision));

        assertThat(greeting.at("/result/protocolVersion").asText()).isEqualTo(revision);
        assertThat(stdout(json(response))).isEqualTo("hi\n");
    }

    @Test
    void onlyTheSessionThatMadeACallCanCancelIt() throws Exception {
        String session = newSession();
        String stranger = "Bearer " + server.cli().newKey("stranger");
        var sleeper = new Sleeper();
        var pending = begin(post(call(1, sleeper.arguments())).header(SESSION, session));
        sleeper.awaitStart();

        for (var attempt : List.of(
                post(cancel(1)),
                post(cancel(1)).header(SESSION, newSession()),
                post(cancel(1)).header(SESSION, session).setHeader("Authorization", stranger),
                post(cancel(1)).header(SESSION, session).header("Belljar-User", "another"))) {
            assertThat(server.send(attempt).statusCode()).isEqualTo(202);
        }
        var sameIdElsewhere =
                server.send(post(call(1, bash("sleep 0.5; echo mine"))).header(SESSION, newSession()));
        assertThat(stdout(json(sameIdElsewhere))).isEqualTo("mine\n");
        assertThat(sleeper.isRunning()).isTrue();

        server.send(post(cancel(1)).header(SESSION, session));

        sleeper.awaitDeath();
        assertThat(json(pending.get()).at("/error/message").asText()).contains("cancelled");
    }

    @ParameterizedTest
    @ValueSource(strings = {HANDSHAKE, STATELESS})
    void disconnectingKillsASilentRun(String revision) throws Exception {
        var sleeper = new Sleeper();
        var pending = begin(mirrored(revision, post(in(revision, call(1, sleeper.arguments())))));
        sleeper.awaitStart();

        pending.cancel(true);

        sleeper.awaitDeath();
    }

    @Test
    void progressIsStreamedAheadOfTheResult() throws Exception {
        var response = server.send(post(withProgress("p", call(1, bash("sleep 1.5; echo done")))));

        var events = response.body()
                .lines()
                .filter(line -> line.startsWith("data: "))
                .map(line -> Messages.parse(line.substring("data: ".length())))
                .toList();
        assertThat(response.headers().firstValue("Content-Type").orElseThrow()).startsWith("text/event-stream");
        assertThat(events.getFirst().at("/params/progressToken").asText()).isEqualTo("p");
        assertThat(stdout(events.getLast())).isEqualTo("done\n");
    }

    @Test
    @Tag("long")
    void longCallThatTakesNoEventsIsKeptAliveAndEndsAsJson() throws Exception {
        var response = server.send(
                post(withProgress("p", call(1, bash("sleep 16; echo done")))).setHeader("Accept", "application/json"));

        assertThat(response.body()).startsWith("\n");
        assertThat(stdout(json(response))).isEqualTo("done\n");
    }

    @Test
    void statelessHeadersMustAgreeWithTheBody() throws Exception {
        var request = mirrored(STATELESS, post(in(STATELESS, call(1, bash("echo hi")))));

        assertThat(stdout(json(server.send(request)))).isEqualTo("hi\n");
        assertRejected(request.copy().setHeader("Mcp-Name", "another"), 400, -32020);
        assertRejected(request.copy().setHeader(VERSION, HANDSHAKE), 400, -32020);
        assertRejected(request.copy().setHeader("Mcp-Method", "tools/list"), 400, -32020);
        assertRejected(request.copy().header("Mcp-Method", "tools/list"), 400, -32020);
        assertRejected(post(in(STATELESS, call(1, bash("true")))), 400, -32020);
    }

    @Test
    void aStatelessReadRepeatsItsUriAndHasNoCodeOfItsOwnForAMissingFile() throws Exception {
        String uri = "belljar://projects/default/files/absent";
        var read = request(1, "resources/read");
        read.putObject("params").put("uri", uri);
        var request = mirrored(STATELESS, post(in(STATELESS, read))).setHeader("Mcp-Method", "resources/read");

        assertRejected(request.copy().setHeader("Mcp-Name", uri + "2"), 400, -32020);
        assertRejected(request.copy().setHeader("Mcp-Name", uri), 400, -32602);
    }

    @Test
    void badRequestsGetTheStatusAndCodeOfTheProtocol() throws Exception {
        assertRejected(post("{"), 400, -32700);
        assertRejected(post(""), 400, -32600);
        assertRejected(post(request(1, "ping")).header(VERSION, "1999-01-01"), 400, -32022);
        assertRejected(mirrored(STATELESS, post(call(1, bash("true")))), 400, -32602);
        assertRejected(
                mirrored(STATELESS, post(in(STATELESS, request(1, "nothing")))).setHeader("Mcp-Method", "nothing"),
                404,
                -32601);
        assertRejected(server.request("/mcp"), 405, -32600);
        assertRejected(server.request("/mcp").DELETE(), 405, -32600);
    }

    private void assertRejected(HttpRequest.Builder request, int status, int code) throws Exception {
        var response = server.send(request);

        assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
        assertThat(json(response).at("/error/code").asInt()).as(response.body()).isEqualTo(code);
    }

    private String newSession() throws Exception {
        return server.send(post(initialize(HANDSHAKE)))
                .headers()
                .firstValue(SESSION)
                .orElseThrow();
    }

    private CompletableFuture<HttpResponse<String>> begin(HttpRequest.Builder request) {
        return server.client().sendAsync(request.build(), BodyHandlers.ofString());
    }

    private HttpRequest.Builder post(Object body) {
        return server.request("/mcp")
                .header("Content-Type", "application/json")
                .header("Accept", "application/json, text/event-stream")
                .POST(BodyPublishers.ofString(body.toString()));
    }

    private static HttpRequest.Builder mirrored(String revision, HttpRequest.Builder call) {
        return call.header(VERSION, revision)
                .header("Mcp-Method", "tools/call")
                .header("Mcp-Name", ToolNames.CODE_SANDBOX);
    }
}
