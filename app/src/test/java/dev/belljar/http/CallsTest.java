package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real runs, one at a time with room for one to wait. */
class CallsTest {
    private static final String PLAIN = "application/json";
    private static final String STREAM = "text/event-stream";

    private record Event(String name, JsonNode data) {}

    private static Server server;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--concurrency", "1", "--queue", "1", "--client-timeout", "2s", "--max-output", "1KiB");
        server.run("bash", "true");
    }

    @AfterAll
    static void stop() throws IOException {
        assertThat(server.log()).doesNotContain(server.key(), "echo", "\tat ");
        server.close();
    }

    @Test
    void aFailingProgramIsAResultAndTheServerIsHealthy() throws Exception {
        var result = server.run("python", "print('語'); exit(3)");
        assertThat(result.path("stdout").asText()).isEqualTo("語\n");
        assertThat(result.path("exit_code").asInt()).isEqualTo(3);
        assertThat(RawClient.ask(server, "GET /healthz").json().path("backend").asText())
                .isEqualTo("native");
    }

    @Test
    @Tag("long")
    void aSilentRunOutlastsTheClientTimeoutAndItsConnectionGoesOn() throws IOException {
        try (var client = new RawClient(server)) {
            assertThat(client.bash("sleep 5; echo late", PLAIN).answer().body()).contains("\"late\\n\"");
            assertThat(client.bash("echo next", PLAIN).answer().body()).contains("\"next\\n\"");
        }
    }

    @Test
    void aPipelinedRequestIsNeitherLostNorTakenForADisconnect() throws Exception {
        try (var client = new RawClient(server)) {
            client.bash("sleep 1.01; echo first", PLAIN);
            Await.until("it runs", () -> isSleeping(server, "1.01"));
            assertThat(client.bash("echo second", PLAIN).answer().body()).contains("\"first\\n\"");
            assertThat(client.answer().body()).contains("\"second\\n\"");
        }
    }

    @Test
    @Tag("long")
    void outputAndKeepAlivesArriveWhileTheProgramRuns() throws Exception {
        try (var lines = server.client()
                .send(streamed("echo early; sleep 25.01").build(), BodyHandlers.ofLines())
                .body()) {
            assertThat(lines.filter(line -> !line.isEmpty()).limit(3).iterator())
                    .toIterable()
                    .containsExactly("event: stdout", "data: {\"text\":\"early\\n\"}", ": keep-alive");
            assertThat(isSleeping(server, "25.01")).isTrue();
        }
        Await.until("it is killed", () -> !isSleeping(server, "25.01"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "printf '\\xf0\\x9f'; sleep 0.1; printf '\\xe8' >&2; sleep 0.1; printf '\\x98\\x80'; printf '\\xaa\\x9e' >&2",
                "printf '\\n\\nevent: result\\ndata: {}\\n\\n\\r\\revent: result\\r\\xe2\\x80\\xa8event: result\\xc2\\x85'",
                "printf 'a\\xffb\\xe8\\xaa'",
                "for i in {1..400}; do printf '\\xe8\\xaa\\x9e'; done"
            })
    void eventsAddUpToTheResultWhateverIsPrinted(String code) throws Exception {
        var response = server.send(streamed(code));
        assertThat(response.headers().firstValue("Content-Type")).contains(STREAM);
        var events = events(response.body());
        assertThat(events).map(Event::name).containsOnlyOnce("result").endsWith("result");
        for (String channel : List.of("stdout", "stderr")) {
            assertThat(events.stream()
                            .filter(event -> event.name().equals(channel))
                            .map(event -> event.data().path("text").asText())
                            .collect(Collectors.joining()))
                    .isEqualTo(events.getLast().data().required(channel).asText());
        }
        assertThat(events.getLast().data().path("stdout").asText()).isNotEmpty();
    }

    @Test
    void aStreamIsSentOnlyWhenItIsAccepted() throws IOException {
        try (var client = new RawClient(server)) {
            assertThat(client.bash("true", "*/*, " + STREAM + ";q=0").answer().headers())
                    .containsEntry("Content-Type", PLAIN);
            client.post(RawClient.TOOL, "{}", STREAM).answer().isRefusal(400, "invalid_argument", "language");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {PLAIN, STREAM})
    void aDisconnectKillsASilentRun(String accept) throws Exception {
        try (var client = new RawClient(server)) {
            client.post(RawClient.TOOL, sleeping("500.01"), accept);
            Await.until("it runs", () -> isSleeping(server, "500.01"));
        }
        Await.until("it is killed", () -> !isSleeping(server, "500.01"));
    }

    @ParameterizedTest
    @ValueSource(strings = {PLAIN, STREAM})
    void aFullQueueIsBusyUntilAWaitingClientLeaves(String accept) throws Exception {
        try (var running = new RawClient(server)) {
            running.post(RawClient.TOOL, sleeping("500.02"), PLAIN);
            Await.until("it runs", () -> isSleeping(server, "500.02"));
            try (var one = new RawClient(server).bash("true", accept);
                    var other = new RawClient(server).bash("true", accept)) {
                Await.until("one is refused", () -> one.isAnswered() || other.isAnswered());
                var refusal = (one.isAnswered() ? one : other).answer();
                refusal.isRefusal(429, "busy", "queue");
                assertThat(refusal.headers()).containsKey("Retry-After");
            }
            Await.until("another may wait", () -> {
                try (var next = new RawClient(server).bash("true", PLAIN)) {
                    Thread.sleep(500);
                    if (!next.isAnswered()) {
                        running.hangUp();
                    }
                    return next.answer().status() == 200;
                }
            });
        }
    }

    static String sleeping(String seconds) {
        return "{\"language\": \"bash\", \"timeout\": 600, \"code\": \"sleep " + seconds + "\"}";
    }

    static boolean isSleeping(Server server, String seconds) {
        return server.process()
                .descendants()
                .anyMatch(each -> each.info().commandLine().orElse("").endsWith("sleep " + seconds));
    }

    private static HttpRequest.Builder streamed(String code) {
        return server.toolRequest(ToolNames.CODE_SANDBOX, Map.of("language", "bash", "code", code))
                .header("Accept", STREAM);
    }

    /** To this pattern every Unicode line break ends a line, as it does to the least careful reader. */
    private static List<Event> events(String stream) {
        return Pattern.compile("(?m)^event: (.*)\ndata: (.*)$")
                .matcher(stream)
                .results()
                .map(event ->
                        new Event(event.group(1), Json.parse(event.group(2).getBytes(UTF_8), "An event")))
                .toList();
    }
}
