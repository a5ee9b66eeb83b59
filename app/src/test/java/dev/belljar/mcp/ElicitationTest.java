package dev.belljar.mcp;

import static dev.belljar.mcp.Messages.HANDSHAKE;
import static dev.belljar.mcp.Messages.STATELESS;
import static dev.belljar.mcp.Messages.cancel;
import static dev.belljar.mcp.Messages.in;
import static dev.belljar.mcp.Messages.initialize;
import static dev.belljar.mcp.Messages.parse;
import static dev.belljar.mcp.Messages.refusal;
import static dev.belljar.mcp.Messages.request;
import static dev.belljar.mcp.Messages.stdout;
import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** Elicitation message by message, for what the official clients would not send. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ElicitationTest {
    /** Each test fails if this has run. */
    private static final String UNCONFIRMED = "touch ran";

    private static final String SESSION = "Mcp-Session-Id";
    private static final String YES = accept("once");

    private static final List<String> NOT_ANSWERS = List.of(
            "{\"action\": \"cancel\", \"content\": {\"answer\": \"once\"}}",
            "{\"action\": \"accept\"}",
            "{\"action\": \"accept\", \"content\": {\"answer\": true}}",
            "{\"content\": {\"answer\": \"once\"}}",
            accept("session"),
            "true");

    private Server server;

    @BeforeAll
    void start() throws Exception {
        server = Server.start("--concurrency=1", "--queue=0");
    }

    @AfterEach
    void nothingUnconfirmedRan() throws Exception {
        assertThat(server.call(ToolNames.FILE_LIST, Map.of()).required("files")).isEmpty();
    }

    @AfterAll
    void stop() throws Exception {
        server.close();
    }

    @Test
    void onlyTheClientThatWasAskedAnswersAndWaitingHoldsNoPlace() throws Exception {
        String session = session("{}");
        var refused = messages(post(shell(1, UNCONFIRMED), session));
        var question = refused.next();
        var allowed = messages(post(shell(2, "echo yes"), session));
        var other = allowed.next();

        var yes = response(question, "result", YES);
        for (var stranger : List.of(
                post(yes),
                post(yes, session("{}")),
                post(yes, session).header("Belljar-User", "another"),
                post(yes, session).setHeader("Authorization", "Bearer " + server.newKey("other", Scope.TOOLS)))) {
            assertThat(server.send(stranger).statusCode()).isEqualTo(202);
        }
        server.send(post(response(other, "result", YES), session));
        assertThat(stdout(allowed.next())).isEqualTo("yes\n");

        server.send(post(response(question, "result", accept("no")), session));
        assertThat(errorCode(refused.next())).isEqualTo("forbidden");
    }

    @Test
    void whatIsNotAnAnswerRunsNothing() throws Exception {
        String session = session("{\"form\": {}}");
        for (String result : NOT_ANSWERS) {
            var call = messages(post(shell(1, UNCONFIRMED), session));
            server.send(post(response(call.next(), "result", result), session));
            assertThat(errorCode(call.next())).as(result).isEqualTo("confirmation_required");

            var retry = retry(shell(2, UNCONFIRMED), stateOf(shell(1, UNCONFIRMED)), result);
            assertThat(errorCode(ask(retry))).as(result).isEqualTo("confirmation_required");
        }
        var call = messages(post(shell(1, UNCONFIRMED), session));
        server.send(post(response(call.next(), "error", "{\"code\": -1}").set("result", parse(YES)), session));
        assertThat(errorCode(call.next())).isEqualTo("confirmation_required");
    }

    @Test
    void aClientThatCannotShowAFormOrTakeEventsGetsAnApproval() throws Exception {
        for (var request : List.of(
                post(shell(1, UNCONFIRMED), session("{\"url\": {}}")),
                post(shell(1, UNCONFIRMED), session("{}")).setHeader("Accept", "application/json"))) {
            assertThat(errorCode(json(server.send(request)))).isEqualTo("confirmation_required");
        }
    }

    @Test
    void aCancelOrADisconnectWithdrawsTheQuestion() throws Exception {
        String session = session("{}");
        var cancelled = messages(post(shell(1, UNCONFIRMED), session));
        var first = cancelled.next();
        server.send(post(cancel(1), session));
        assertThat(cancelled.next().at("/params/requestId")).isEqualTo(first.path("id"));
        assertThat(cancelled.hasNext()).isFalse();

        JsonNode second;
        try (var lines = lines(post(shell(2, UNCONFIRMED), session))) {
            second = events(lines).next();
        }
        try (var store = new Store(server.cli().data())) {
            while (store.read(handle -> handle.select(
                            "SELECT id FROM approvals WHERE id = ?",
                            second.path("id").asText())
                    .mapTo(String.class)
                    .findOne()
                    .isPresent())) {
                Thread.sleep(20);
            }
        }
        for (var question : List.of(first, second)) {
            server.send(post(response(question, "result", YES), session));
        }
    }

    @Test
    void onStdioSilenceEndsInTimeAndALateYesIsDropped() throws Exception {
        try (var stdio = new StdioProcess(server.cli(), "--approval-timeout=1s")) {
            stdio.ask(greeting("{}"));
            var question = stdio.ask(shell(1, UNCONFIRMED));
            assertThat(stdio.next().at("/params/requestId")).isEqualTo(question.path("id"));
            assertThat(errorCode(stdio.next())).isEqualTo("confirmation_required");
            stdio.send(response(question, "result", YES));
            assertThat(stdio.finish()).isEmpty();
        }
    }

    @Test
    void aRequestStateCoversOneCallOfOneCallerOnce() throws Exception {
        var call = shell(1, "echo yes");
        String state = stateOf(call);
        String approval = refusal(json(server.send(post(shell(1, UNCONFIRMED)))).path("result"))
                .at("/error/approval_id")
                .asText();

        for (var misuse : List.of(
                stateless(retry(shell(2, UNCONFIRMED), state, YES)),
                stateless(retry(shell(2, UNCONFIRMED), approval, YES)),
                stateless(retry(call, "0".repeat(state.length()), YES)),
                stateless(retry(call, state, YES)).header("Belljar-User", "another"),
                stateless(retry(call, state, YES))
                        .setHeader("Authorization", "Bearer " + server.newKey("other", Scope.TOOLS)))) {
            assertThat(json(server.send(misuse)).at("/error/code").asInt()).isEqualTo(-32602);
        }
        var unasked = retry(shell(2, UNCONFIRMED), state, YES);
        unasked.withObject("/params").remove("requestState");
        assertThat(ask(unasked).at("/result/resultType").asText()).isEqualTo("input_required");
        var asApproval = call.deepCopy();
        asApproval.withObject("/params/arguments").put("approval_id", state);
        assertThat(errorCode(json(server.send(post(asApproval))))).isEqualTo("confirmation_required");
        assertThat(ask(asApproval).at("/result/resultType").asText()).isEqualTo("input_required");

        assertThat(stdout(ask(retry(call, state, YES)))).isEqualTo("yes\n");
        assertThat(ask(retry(call, state, YES)).at("/error/code").asInt()).isEqualTo(-32602);
    }

    @Test
    void aNoHoldsThoughTheSessionWasTrustedMeanwhile() throws Exception {
        var declined = python("x = 'declined'");
        var trusted = python("x = 'trusted'");
        String state = stateOf(declined);
        ask(retry(trusted, stateOf(trusted), accept("session")));

        assertThat(errorCode(ask(retry(declined, state, "{\"action\": \"decline\"}"))))
                .isEqualTo("forbidden");
        assertThat(stdout(ask(python("print(x)")))).isEqualTo("trusted\n");
    }

    private static String accept(String answer) {
        return "{\"action\": \"accept\", \"content\": {\"answer\": \"" + answer + "\"}}";
    }

    private static ObjectNode shell(int id, String command) {
        var call = request(id, "tools/call");
        call.putObject("params")
                .put("name", ToolNames.SHELL)
                .putObject("arguments")
                .put("command", command);
        return call;
    }

    private static ObjectNode python(String code) {
        var call = request(1, "tools/call");
        call.putObject("params")
                .put("name", ToolNames.PYTHON)
                .putObject("arguments")
                .put("code", code);
        return call;
    }

    private static ObjectNode greeting(String modes) {
        var greeting = initialize(HANDSHAKE);
        greeting.withObject("/params/capabilities").set("elicitation", parse(modes));
        return greeting;
    }

    private static ObjectNode response(JsonNode question, String kind, String value) {
        assertThat(question.path("method").asText()).isEqualTo("elicitation/create");
        return Json.object()
                .put("jsonrpc", "2.0")
                .<ObjectNode>set("id", question.path("id"))
                .set(kind, parse(value));
    }

    private static ObjectNode retry(ObjectNode call, String state, String result) {
        var retry = call.deepCopy();
        retry.withObject("/params")
                .put("requestState", state)
                .putObject("inputResponses")
                .set("confirmation", parse(result));
        return retry;
    }

    private static String errorCode(JsonNode response) {
        assertThat(response.at("/result/isError").asBoolean())
                .as("%s", response)
                .isTrue();
        return refusal(response.path("result")).at("/error/code").asText();
    }

    private static Iterator<JsonNode> events(Stream<String> lines) {
        return lines.filter(line -> line.startsWith("data: "))
                .map(line -> parse(line.substring("data: ".length())))
                .iterator();
    }

    private Iterator<JsonNode> messages(HttpRequest.Builder request) throws Exception {
        return events(lines(request));
    }

    private Stream<String> lines(HttpRequest.Builder request) throws Exception {
        return server.client().send(request.build(), BodyHandlers.ofLines()).body();
    }

    private String session(String modes) throws Exception {
        return server.send(post(greeting(modes))).headers().firstValue(SESSION).orElseThrow();
    }

    private String stateOf(ObjectNode call) throws Exception {
        return ask(call).path("result").required("requestState").asText();
    }

    private JsonNode ask(ObjectNode call) throws Exception {
        return json(server.send(stateless(call)));
    }

    private HttpRequest.Builder stateless(ObjectNode call) {
        var message = in(STATELESS, call.deepCopy());
        message.withObject("/params/_meta")
                .withObjectProperty("io.modelcontextprotocol/clientCapabilities")
                .putObject("elicitation");
        return post(message)
                .header("MCP-Protocol-Version", STATELESS)
                .header("Mcp-Method", "tools/call")
                .header("Mcp-Name", call.at("/params/name").asText());
    }

    private HttpRequest.Builder post(JsonNode message, String session) {
        return post(message).header(SESSION, session);
    }

    private HttpRequest.Builder post(JsonNode message) {
        return server.request("/mcp")
                .header("Accept", "application/json, text/event-stream")
                .POST(BodyPublishers.ofString(message.toString()));
    }
}
