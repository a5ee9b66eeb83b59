package dev.belljar.mcp;

import static dev.belljar.mcp.Messages.HANDSHAKE;
import static dev.belljar.mcp.Messages.STATELESS;
import static dev.belljar.mcp.Messages.bash;
import static dev.belljar.mcp.Messages.call;
import static dev.belljar.mcp.Messages.cancel;
import static dev.belljar.mcp.Messages.in;
import static dev.belljar.mcp.Messages.initialize;
import static dev.belljar.mcp.Messages.refusal;
import static dev.belljar.mcp.Messages.request;
import static dev.belljar.mcp.Messages.stdout;
import static dev.belljar.mcp.Messages.withProgress;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.testing.Cli;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StdioServerTest {
    private static final int CONCURRENCY = 4;

    private Cli cli;
    private StdioProcess server;

    @BeforeAll
    void start() throws Exception {
        cli = new Cli();
        server = new StdioProcess(cli, "--concurrency=" + CONCURRENCY, "--queue=" + 2 * InFlight.LIMIT);
    }

    @AfterEach
    void serverCarriesOnAndSentNothingElse() throws Exception {
        assertThat(server.ask(request(-1, "ping")).toString())
                .isEqualTo("{\"jsonrpc\":\"2.0\",\"id\":-1,\"result\":{}}");
    }

    @AfterAll
    void stop() throws Exception {
        server.close();
        cli.close();
    }

    @ParameterizedTest
    @CsvSource({
        "2024-11-05, 2024-11-05",
        "2025-03-26, 2025-03-26",
        "2025-06-18, 2025-06-18",
        "2025-11-25, 2025-11-25",
        "2031-01-01, 2025-11-25"
    })
    void handshakeAgreesOnTheClientsRevisionOrOffersTheNewest(String wanted, String agreed) throws Exception {
        assertThat(server.ask(initialize(wanted)).at("/result/protocolVersion").asText())
                .isEqualTo(agreed);
    }

    @Test
    void unknownStatelessRevisionIsToldWhichToUse() throws Exception {
        var error = server.ask(in("2031-01-01", request(1, "tools/list"))).path("error");

        assertThat(error.path("code").asInt()).isEqualTo(-32022);
        assertThat(error.at("/data/supported").toString()).contains(STATELESS);
    }

    @ParameterizedTest
    @ValueSource(strings = {HANDSHAKE, STATELESS})
    void fiftyCallsSentAtOnceGetFiftyRightAnswers(String revision) throws Exception {
        // Each answer is longer than a pipe's buffer, so two writers would garble each other.
        server.send(IntStream.range(0, 50)
                .mapToObj(id ->
                        in(revision, call(id, bash("printf '%070000d' " + id))).toString())
                .collect(Collectors.joining("\n")));

        var outputs = new HashMap<Integer, String>();
        for (int count = 0; count < 50; count++) {
            var response = server.next();
            outputs.put(response.path("id").asInt(), stdout(response));
        }
        for (int id = 0; id < 50; id++) {
            assertThat(outputs.get(id)).isEqualTo("%070000d".formatted(id));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {HANDSHAKE, STATELESS})
    void cancellingKillsTheRunAndItGetsNoAnswer(String revision) throws Exception {
        var sleeper = new Sleeper();
        server.send(in(revision, call(101, sleeper.arguments())));
        sleeper.awaitStart();

        server.send(cancel(101));

        sleeper.awaitDeath();
        assertThat(stdout(server.ask(call(102, bash("sleep 0.3; echo next"))))).isEqualTo("next\n");
    }

    @Test
    void queuedCallReportsProgress() throws Exception {
        var blockers = occupyEveryRun(200);
        server.send(withProgress("queued", call(210, bash("echo ran"))));

        var first = server.next().path("params");
        var second = server.next().path("params");
        for (int id : blockers) {
            server.send(cancel(id));
        }

        assertThat(first.path("progressToken").asText()).isEqualTo("queued");
        assertThat(second.path("progress").asDouble())
                .isGreaterThan(first.path("progress").asDouble());
        var message = server.next();
        while (!message.has("id")) {
            message = server.next();
        }
        assertThat(stdout(message)).isEqualTo("ran\n");
    }

    @Test
    void requestsInFlightAreBoundedAndTheirIdsAreUnique() throws Exception {
        var ids = new ArrayList<>(occupyEveryRun(1000));
        assertThat(server.ask(request(1000, "ping")).at("/error/code").asInt()).isEqualTo(-32600);
        for (int id = 2000; ids.size() < InFlight.LIMIT; id++) {
            server.send(call(id, bash("sleep 20")));
            ids.add(id);
        }

        var refused = server.ask(call(9999, bash("true")));
        for (int id : ids.reversed()) {
            server.send(cancel(id));
        }

        assertThat(refused.path("id").asInt()).isEqualTo(9999);
        assertThat(refusal(refused.path("result")).at("/error/code").asText()).isEqualTo("busy");
        while (server.ask(request(1, "ping")).has("error")) {
            Thread.sleep(20);
        }
    }

    @Test
    void oversizedLineIsRefusedUnderItsIdEvenWhenThatComesLast() throws Exception {
        var request = call(7, bash("#".repeat(30_000_000)));
        request.remove("id");

        var response = server.ask(request.put("id", "last"));

        assertThat(response.path("id").asText()).isEqualTo("last");
        assertThat(response.at("/error/message").asText()).contains("over the limit of 8 MiB");
    }

    @Test
    void largestValidCallFitsHoweverItIsEscaped() throws Exception {
        var arguments = bash("wc -c").put("stdin", "\1".repeat(1 << 20));

        assertThat(stdout(server.ask(call(1, arguments)))).isEqualTo("1048576\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        not json                                                                   | null | -32700
        {"id":3,"jsonrpc":                                                         | 3    | -32700
        {"jsonrpc":"2.0","method":"ping","method":"ping","id":4}                   | 4    | -32700
        42                                                                         | null | -32600
        []                                                                         | null | -32600
        {"id":5,"method":"ping"}                                                   | 5    | -32600
        {"jsonrpc":"2.0","id":{},"method":"ping"}                                  | null | -32600
        {"jsonrpc":"2.0","id":6,"method":"ping","params":1}                        | 6    | -32600
        {"jsonrpc":"2.0","id":7,"method":"nothing"}                                | 7    | -32601
        {"jsonrpc":"2.0","id":8,"method":"tools/call"}                             | 8    | -32602
        {"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"nothing"}} | 9    | -32602
        """)
    void badLineGetsAnError(String line, String id, int code) throws Exception {
        var response = server.ask(line);

        assertThat(response.path("id").toString()).isEqualTo(id);
        assertThat(response.at("/error/code").asInt()).isEqualTo(code);
    }

    @Test
    void blankLinesNotificationsAndResponsesGetNoAnswer() throws Exception {
        server.send("\r\n\n" + cancel(12345) + "\r\n{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{}}");

        assertThat(server.ask(request(77, "ping")).path("id").asInt()).isEqualTo(77);
    }

    @Test
    void batchIsAnsweredAsOneAndIsBounded() throws Exception {
        var answers = server.ask(List.of(call(1, bash("echo one")), cancel(555), call(2, bash("echo two"))));
        var tooMany = server.ask(Collections.nCopies(Dispatcher.MAX_BATCH + 1, request(1, "ping")));

        assertThat(answers.valueStream().map(Messages::stdout)).containsExactly("one\n", "two\n");
        assertThat(tooMany.at("/error/code").asInt()).isEqualTo(-32600);
    }

    @Test
    @Tag("long")
    void endOfInputLetsShortCallsFinishAndKillsLongOnes() throws Exception {
        try (var own = new StdioProcess(cli, "--concurrency=2")) {
            var sleeper = new Sleeper();
            own.send(call(1, sleeper.arguments()));
            sleeper.awaitStart();
            own.send(call(2, bash("sleep 0.5; echo finished")));

            var answers = own.finish();

            assertThat(answers.stream().map(Messages::stdout)).containsExactly("finished\n", "");
            assertThat(answers.getLast()
                            .at("/result/structuredContent/ended_by")
                            .asText())
                    .isEqualTo("cancel");
            sleeper.awaitDeath();
        }
    }

    @Test
    void handshakeDoesNotWaitForAnEngineThatNeverAnswers() throws Exception {
        var socket = cli.scratch().resolve("mute.sock");
        try (var _ = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
                var own = new StdioProcess(cli, StdioProcess.onDocker(socket))) {
            own.send(call(1, bash("true")));

            JsonNode first = own.ask(initialize(HANDSHAKE));

            assertThat(first.at("/result/serverInfo/name").asText()).isEqualTo("belljar");
        }
    }

    private List<Integer> occupyEveryRun(int firstId) throws Exception {
        var ids = IntStream.range(firstId, firstId + CONCURRENCY).boxed().toList();
        for (int id : ids) {
            var sleeper = new Sleeper();
            server.send(call(id, sleeper.arguments()));
            sleeper.awaitStart();
        }
        return ids;
    }
}
