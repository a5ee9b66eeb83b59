package dev.belljar.http;

import static dev.belljar.http.RawClient.TOOL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Scope;
import dev.belljar.testing.Await;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One stranger against a server with a heap of 128 MB. Each test ends with another account's run, while it still holds on. */
@Tag("long")
class HostileRequestsTest {
    private static final int MIB = 1 << 20;

    /** More than such a server keeps. */
    private static final int CROWD = 750;

    private static Cli cli;
    private static Server server;
    private static Tenant stranger;
    private static Tenant neighbour;

    private final List<RawClient> open = new ArrayList<>();

    @BeforeAll
    static void start() throws Exception {
        cli = new Cli().with("JAVA_OPTS", "-Xmx128m -XX:+ExitOnOutOfMemoryError");
        server = Server.start(cli, "--concurrency", "4");
        stranger = Tenant.of(server, "stranger", Scope.TOOLS);
        neighbour = Tenant.of(server, "neighbour", Scope.TOOLS);
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = cli;
                var stopping = server) {
            assertThat(stopping.log()).doesNotContain("OutOfMemoryError", "A request failed");
            assertThat(stopping.log().lines().filter(line -> line.contains("\"busy\"")))
                    .allMatch(line -> line.contains("\"account\""));
        }
    }

    @AfterEach
    void theNeighbourIsServedAndThenTheStrangerToo() throws Exception {
        try {
            // On a new connection, and with a body of some size.
            var client = connect();
            String body = "{\"language\": \"bash\", \"code\": \"wc -c\", \"stdin\": \"" + "x".repeat(MIB) + "\"}";
            var answer = client.head("POST " + TOOL, neighbour.bearer(), "Content-Length: " + body.length())
                    .send(body)
                    .answer();
            assertThat(answer.body()).contains("\"stdout\":\"" + MIB);
        } finally {
            for (var client : open) {
                client.close();
            }
        }
        Await.until(
                "its share is back",
                () -> post(TOOL, " ".repeat(7 * MIB) + "{}").answer().status() == 400);
        open.getLast().close();
    }

    static Stream<Arguments> badJson() {
        return Stream.of(TOOL, "/mcp")
                .flatMap(path -> Stream.of(
                        Arguments.of(path, "[", 100_000, "nesting depth"),
                        Arguments.of(path, "{\"a\":", 100_000, "nesting depth"),
                        Arguments.of(path, "9", 4 * MIB, "Number value length"),
                        Arguments.of(path, "[{}" + ",{}".repeat(300_000) + "]", 1, "Token count"),
                        Arguments.of(path, "{\"" + "n".repeat(MIB) + "\":1}", 1, "Name length"),
                        Arguments.of(path, "{\"code\": \"cut sho", 1, "end-of-input")));
    }

    @ParameterizedTest(name = "{0} {3}")
    @MethodSource("badJson")
    void jsonPastALimitIsRefusedInPlainWords(String path, String piece, int times, String words) throws Exception {
        var response = stranger.send("POST " + path, piece.repeat(times));
        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body())
                .contains(words)
                .doesNotContain("StreamReadConstraints")
                .hasSizeLessThan(500);
    }

    @ParameterizedTest
    @ValueSource(strings = {TOOL, "/mcp"})
    void manyHugeStringsAtOnceAreAllRefused(String path) {
        // One wide character doubles the size of the whole in memory.
        String body = "{\"code\": \"\u20ac" + "x".repeat(5 * MIB) + "\"}";
        assertThat(together(8, path, _ -> body)).isSubsetOf(400, 413, 429);
    }

    @Test
    void tinyValuesCountForTheirTreesWhileTheirCallsWait() throws Exception {
        String body = """
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "iliad_code_sandbox",
             "arguments": {"language": "bash", "code": "sleep 600"}, "padding": [[]%s]}}""".formatted(",{}".repeat(120_000));
        for (int count = 0; count < 24; count++) {
            post("/mcp", body);
        }
        Await.until("most are refused", () -> answered().size() >= 22);
        answered().getFirst().answer().isRefusal(429, "busy", "--request-memory");
    }

    @Test
    void longNamesAreNotRemembered() throws Exception {
        for (int round = 0; round < 12; round++) {
            String prefix = "\"" + round + "n".repeat(49_000);
            String body = IntStream.range(0, 150)
                    .mapToObj(name -> prefix + name + "\":1")
                    .collect(Collectors.joining(",", "{", "}"));
            assertThat(stranger.send("POST " + TOOL, body).statusCode()).isEqualTo(400);
        }
    }

    @Test
    void unfinishedBodiesFillOnlyTheirAccountsShare() throws Exception {
        for (int count = 0; count < 20; count++) {
            connect()
                    .head("POST " + TOOL, stranger.bearer(), "Content-Length: " + 2 * MIB)
                    .send(" ".repeat(MIB));
        }
        Await.until("the rest are refused", () -> answered().size() >= 8);
        answered().getFirst().answer().isRefusal(429, "busy", "share of --request-memory");
    }

    @ParameterizedTest
    @ValueSource(strings = {"5\r\n{}", "zz\r\n{}\r\n0\r\n\r\n", "ffffffffffffffffff\r\n{}", "2\r\n{}\r\n"})
    void aChunkedBodyThatIsCutShortOrBadlyFramedIsRefused(String chunks) throws IOException {
        for (String route : List.of("POST " + TOOL, "POST /mcp", "PUT /v1/projects/default/files/a")) {
            var client = connect()
                    .head(route, stranger.bearer(), "Transfer-Encoding: chunked")
                    .send(chunks);
            client.stopSending().answer().isRefusal(400, "invalid_argument", "");
        }
    }

    @Test
    void endlessChunkExtensionsAndTrailersAreRefused() throws IOException {
        for (String chunks : List.of("1;" + "e".repeat(40_000), "2\r\n{}\r\n0\r\n" + "a:b\r\n".repeat(200))) {
            connect()
                    .head("POST " + TOOL, stranger.bearer(), "Transfer-Encoding: chunked")
                    .send(chunks)
                    .answer()
                    .isRefusal(400, "invalid_argument", "badly framed");
        }
    }

    @Test
    void aHeadOfManyTinyHeadersIsRefusedBeforeItEnds() throws IOException {
        connect()
                .send("GET /healthz HTTP/1.1\r\n" + "a:b\r\n".repeat(200))
                .answer()
                .isRefusal(431, "too_large", "100 headers");
    }

    @Test
    void unfinishedHeadsWithoutAKeyMakeWay() throws IOException {
        String head =
                "GET /healthz HTTP/1.1\r\n" + ("a:" + "b".repeat(80) + "\r\n").repeat(99) + "c:" + "d".repeat(7000);
        for (int count = 0; count < CROWD; count++) {
            connect().send(head);
        }
    }

    @Test
    void stalledRequestsFillOnlyTheirAccountsShareOfTheConnections() throws Exception {
        for (int count = 0; count < CROWD; count++) {
            connect()
                    .head("POST " + TOOL, stranger.bearer(), "Content-Length: 100")
                    .send("x");
        }
        Await.until("the rest are refused", () -> answered().size() >= CROWD / 8);
        answered().getLast().answer().isRefusal(429, "busy", "--max-connections");
    }

    @Test
    void stalledUploadsFillOnlyTheirAccountsShare() throws Exception {
        String put = "PUT /v1/projects/default/files/a";
        for (int count = 0; count < 260; count++) {
            connect().head(put, stranger.bearer(), "Content-Length: 100").send("x");
        }
        Await.until("the rest are refused", () -> answered().size() == 260 - 192);
        answered().getLast().answer().isRefusal(429, "busy", "too many uploads");
        assertThat(neighbour.send(put, "mine").statusCode()).isEqualTo(201);
    }

    @Test
    void repliesThatNobodyReadsHoldUpOnlyTheirOwnAccount() throws Exception {
        // All of them are in the queue before the first reply is due.
        for (int count = 0; count < 80; count++) {
            String code = (count < 4 ? "sleep 0.5; " : "") + "head -c 1M /dev/zero | tee /dev/stderr";
            post(TOOL, "{\"language\": \"bash\", \"code\": \"" + code + "\"}");
        }
        awaitTurnedAway();
        // Turns alternate, so without the pause the stranger would get as many.
        for (int count = 0; count < 20; count++) {
            assertThat(neighbour.bash("true").statusCode()).isEqualTo(200);
        }
        int begun = 0;
        for (var client : answered()) {
            begun += client.answer().status() == 200 ? 1 : 0;
        }
        assertThat(begun).isBetween(5, 14);
    }

    @Test
    void manyUnreadReplaysAtOnceAreBoundedToo() throws Exception {
        String body = """
            {"language": "bash", "code": "(printf \\u20ac; head -c 1M /dev/zero) | tee /dev/stderr"}""";
        var first = stranger.request("POST " + TOOL, body).header("Idempotency-Key", "large");
        assertThat(server.client()
                        .send(first.build(), BodyHandlers.discarding())
                        .statusCode())
                .isEqualTo(200);
        var clients = new ArrayList<RawClient>();
        for (int count = 0; count < 40; count++) {
            clients.add(connect()
                    .head(
                            "POST " + TOOL,
                            stranger.bearer(),
                            "Idempotency-Key: large",
                            "Content-Length: " + body.length()));
        }
        // Each is admitted on its head, before any reply is due.
        assertThat(neighbour.bash("true").statusCode()).isEqualTo(200);
        for (var client : clients) {
            client.send(body);
        }
        awaitTurnedAway();
    }

    private static void awaitTurnedAway() throws Exception {
        Await.until(
                "its calls are turned away",
                () -> stranger.send("POST " + TOOL, "{}").body().contains("waiting to be read"));
    }

    private RawClient connect() throws IOException {
        open.add(new RawClient(server));
        return open.getLast();
    }

    private RawClient post(String path, String body) throws IOException {
        return connect()
                .head("POST " + path, stranger.bearer(), "Content-Length: " + body.length())
                .send(body);
    }

    private List<RawClient> answered() throws IOException {
        var answered = new ArrayList<RawClient>();
        for (var client : open) {
            if (client.isAnswered()) {
                answered.add(client);
            }
        }
        return answered;
    }

    private static List<Integer> together(int count, String path, IntFunction<String> body) {
        return IntStream.range(0, count)
                .mapToObj(each -> server.client()
                        .sendAsync(
                                stranger.request("POST " + path, body.apply(each))
                                        .timeout(Duration.ofSeconds(30))
                                        .build(),
                                BodyHandlers.ofString()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .map(HttpResponse::statusCode)
                .toList();
    }
}
