package dev.belljar.peer;

import static dev.belljar.peer.Account.cell;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.tool.api.ToolNames;
import java.util.Map;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** MCP, with each message sent to another replica than the one before. {@link ReplicasTest} runs these. */
abstract class McpChecks {
    private static final String STATELESS = "2026-07-28";
    private static final String PIXEL =
            "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

    private final Cluster cluster;
    private Account account;

    McpChecks(Cluster cluster) {
        this.cluster = cluster;
    }

    @BeforeEach
    void newAccount() throws Exception {
        account = cluster.newAccount();
    }

    @Test
    void aStatelessClientIsAskedByOneReplicaAndAnswersToAnotherOnce() throws Exception {
        var first = call(cell("s", "import base64; n = 0"));
        assertThat(stateless(0, answered(first, stateless(1, first), "once"))
                        .at("/result/isError")
                        .asBoolean(true))
                .isFalse();

        var draw = call(cell("s", "n += 1; open('a.png', 'wb').write(base64.b64decode('" + PIXEL + "')); n"));
        var question = stateless(1, draw);
        assertThat(question.at("/result/resultType").asText()).isEqualTo("input_required");
        var yes = answered(draw, question, "once");
        var result = stateless(2, yes).path("result");
        assertThat(result.at("/structuredContent/result").asText()).isEqualTo("1");
        assertThat(result.at("/structuredContent/images/0").has("data")).isFalse();
        assertThat(result.at("/content/0/text").asText()).contains("Result: 1", "a.png");
        assertThat(result.at("/content/1/data").asText()).isEqualTo(PIXEL);
        for (int replica = 0; replica < 3; replica++) {
            assertThat(stateless(replica, yes).at("/error/message").asText()).contains("has been used");
        }

        assertThat(text(stateless(2, answered(draw, stateless(0, draw), "no")))).contains("forbidden");
        stateless(1, answered(draw, stateless(2, draw), "session"));
        assertThat(text(stateless(2, call(cell("s", "n"))))).isEqualTo("Result: 2");
    }

    @Test
    void answersToFirstCallsThatMeetAllCount() throws Exception {
        var calls = Cluster.together(3, index -> {
            var call = call(cell("s", "n = globals().get('n', 0) + 1  # " + index));
            return answered(call, stateless(index, call), "once");
        });
        assertThat(Cluster.together(3, index -> text(stateless(index, calls.get(index)))))
                .containsExactlyInAnyOrder("Result: 1", "Result: 2", "Result: 3");
    }

    @Test
    void theCallsOfOneBatchGoToTheirOwnReplicas() throws Exception {
        var batch = Json.MAPPER.createArrayNode();
        for (int index = 0; index < 3; index++) {
            account.python(account.at(index), "s" + index, "n = " + index);
            batch.add(call(cell("s" + index, "n")).put("id", index));
        }
        assertThat(older(1, initialize(), batch))
                .extracting(answer -> answer.path("id") + " " + text(answer))
                .containsExactly("0 Result: 0", "1 Result: 1", "2 Result: 2");
    }

    @Test
    void aForwardedCallReportsProgress() throws Exception {
        account.python(account.at(0), "s", "import time");
        var call = call(cell("s", "time.sleep(1.2) or 42"));
        call.withObject("/params/_meta").put("progressToken", "t");
        assertThat(account.at(1)
                        .with("Accept", "application/json, text/event-stream")
                        .post("/mcp", call)
                        .text())
                .containsSubsequence("notifications/progress", "Result: 42");
    }

    @Test
    void anOlderClientThatCanElicitGetsAnApprovalInstead() throws Exception {
        String session = initialize();
        var arguments = cell("s", "6 * 7");
        var refusal = Json.parse(text(older(1, session, call(arguments))).getBytes(UTF_8), "The refusal");
        assertThat(refusal.at("/error/code").asText()).isEqualTo("confirmation_required");
        assertThat(text(older(2, session, call(account.approved(arguments, refusal)))))
                .isEqualTo("Result: 42");
    }

    @Test
    void anOlderClientCancelsThroughAnyReplica() throws Exception {
        String session = initialize();
        account.python(account.at(0), "s", "n = 1");
        var cancel = message("notifications/cancelled");
        cancel.putObject("params").put("requestId", 1);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var running = threads.submit(() -> older(1, session, call(cell("s", SessionChecks.ENDLESS))));
            Await.until(
                    "the call runs",
                    () -> SessionChecks.sessions(account.at(0))
                            .getFirst()
                            .path("busy")
                            .asBoolean());
            assertThat(account.at(2)
                            .with("Mcp-Session-Id", session)
                            .post("/mcp", cancel)
                            .status())
                    .isEqualTo(202);
            assertThat(running.get().at("/error/message").asText()).contains("cancelled");
        }
        assertThat(account.python(account.at(2), "s", "n").path("result").asText())
                .isEqualTo("1");
    }

    private String initialize() throws Exception {
        var request = message("initialize").put("id", 0);
        request.withObject("/params/capabilities").putObject("elicitation");
        return account.at(0)
                .post("/mcp", request)
                .headers()
                .firstValue("Mcp-Session-Id")
                .orElseThrow();
    }

    private JsonNode older(int replica, String session, JsonNode request) throws Exception {
        return account.at(replica)
                .with("Mcp-Session-Id", session)
                .with("Accept", "application/json, text/event-stream")
                .post("/mcp", request)
                .ok();
    }

    private JsonNode stateless(int replica, ObjectNode call) throws Exception {
        var request = call.deepCopy();
        request.withObject("/params/_meta")
                .put("io.modelcontextprotocol/protocolVersion", STATELESS)
                .putObject("io.modelcontextprotocol/clientCapabilities")
                .putObject("elicitation");
        return account.at(replica)
                .with("MCP-Protocol-Version", STATELESS)
                .with("Mcp-Method", "tools/call")
                .with("Mcp-Name", ToolNames.PYTHON)
                .post("/mcp", request)
                .json();
    }

    private static ObjectNode answered(ObjectNode call, JsonNode question, String answer) {
        var repeated = call.deepCopy();
        repeated.withObject("/params").set("requestState", question.requiredAt("/result/requestState"));
        repeated.withObject("/params/inputResponses/confirmation")
                .put("action", "accept")
                .putObject("content")
                .put("answer", answer);
        return repeated;
    }

    private static ObjectNode call(Map<String, Object> arguments) {
        var request = message("tools/call").put("id", 1);
        request.putObject("params").put("name", ToolNames.PYTHON).set("arguments", Json.MAPPER.valueToTree(arguments));
        return request;
    }

    private static ObjectNode message(String method) {
        return Json.object().put("jsonrpc", "2.0").put("method", method);
    }

    private static String text(JsonNode response) {
        return response.requiredAt("/result/content/0/text")
                .asText()
                .lines()
                .findFirst()
                .orElse("");
    }
}
