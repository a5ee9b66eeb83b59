package dev.belljar.http;

import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Approvals and sessions, through the routes and the commands. Each test has accounts of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ConfirmationTest {
    /** @param user empty for none */
    private record Client(Server server, String key, String user) {
        Client as(String other) {
            return new Client(server, key, other);
        }

        HttpResponse<String> send(String method, String path, Object body) throws Exception {
            var request = server.request(path)
                    .setHeader("Authorization", "Bearer " + key)
                    .method(method, BodyPublishers.ofString(body.toString()));
            return server.send(user.isEmpty() ? request : request.header("Belljar-User", user));
        }

        HttpResponse<String> call(ObjectNode arguments) throws Exception {
            return send("POST", "/v1/tools/" + (arguments.has("code") ? ToolNames.PYTHON : ToolNames.SHELL), arguments);
        }

        /** The arguments, with the id of the approval that they are refused for. */
        ObjectNode request(ObjectNode arguments) throws Exception {
            var refused = call(arguments);
            assertRefused(refused, 403, "confirmation_required");
            return arguments.deepCopy().set("approval_id", json(refused).at("/error/approval_id"));
        }

        HttpResponse<String> answer(String verb, JsonNode call, String body) throws Exception {
            return send("POST", "/v1/approvals/" + id(call) + "/" + verb, body);
        }

        JsonNode list(String kind) throws Exception {
            return json(send("GET", "/v1/" + kind, "")).required(kind);
        }
    }

    private Server server;

    @BeforeAll
    void start() throws Exception {
        server = Server.start();
    }

    @AfterAll
    void stop() throws Exception {
        server.close();
    }

    @Test
    void aKeyEitherCallsToolsOrApproves() throws Exception {
        var caller = client("scopes", Scope.TOOLS);
        var made = server.cli().run("keys", "create", "--account", "scopes", "--scope", "approve");
        var approver = new Client(server, made.stdout().strip(), "");
        var call = caller.request(shell("echo yes"));

        assertRefused(caller.send("GET", "/v1/approvals", ""), 403, "forbidden");
        assertRefused(caller.answer("approve", call, ""), 403, "forbidden");
        assertRefused(caller.answer("deny", call, ""), 403, "forbidden");
        for (String spelling :
                List.of("/v1/%61pprovals/", "//v1/approvals/", "/v1//approvals/", "/v1/tools/../approvals/")) {
            assertThat(caller.send("POST", spelling + id(call) + "/approve", "").statusCode())
                    .isBetween(400, 404);
        }
        for (String path : List.of("/v1/tools/code_execute", "/mcp", "/v1/projects/default/erase")) {
            assertRefused(approver.send("POST", path, "{}"), 403, "forbidden");
        }
        for (String body : List.of("{\"approve\": false}", "{\"session\": \"no\"}", "false")) {
            assertRefused(approver.answer("approve", call, body), 400, "invalid_argument");
        }
        assertRefused(caller.call(call), 403, "confirmation_required");

        var listed = approver.list("approvals").get(0);
        assertThat(listed.path("text").asText()).contains("account: scopes", "1 | echo yes");
        assertDocumented(listed, "Approval");
        assertDocumented(json(approver.answer("approve", call, "")), "Answered");
        assertThat(json(caller.call(call)).path("stdout").asText()).isEqualTo("yes\n");
        assertRefused(approver.answer("approve", call, ""), 409, "conflict");
    }

    @Test
    void nobodySeesAnswersOrSpendsAnothersApproval() throws Exception {
        var ann = client("mine", Scope.TOOLS).as("ann");
        var approver = client("mine", Scope.APPROVE);
        var call = ann.request(shell("echo mine"));

        var foreign = client("theirs", Scope.APPROVE);
        for (var stranger : List.of(foreign, foreign.as("ann"), approver.as("bob"))) {
            assertThat(stranger.list("approvals")).isEmpty();
            assertRefused(stranger.answer("approve", call, ""), 404, "not_found");
            assertRefused(stranger.answer("deny", call, ""), 404, "not_found");
        }
        assertThat(approver.list("approvals").findValuesAsText("user")).containsExactly("ann");
        assertThat(approver.as("ann").answer("approve", call, "").statusCode()).isEqualTo(200);

        for (var stranger :
                List.of(ann.as(""), ann.as("bob"), client("theirs", Scope.TOOLS).as("ann"))) {
            var refused = stranger.call(call);
            assertRefused(refused, 403, "confirmation_required");
            assertThat(refused.body()).contains("You have no approval").doesNotContain(id(call));
        }
        assertThat(ann.call(call).statusCode()).isEqualTo(200);
    }

    @Test
    @Tag("long")
    void ofCallsThatRaceInTwoProcessesOneRuns() throws Exception {
        var here = client("race", Scope.TOOLS);
        var approver = client("race", Scope.APPROVE);
        try (var second = Server.start(server.cli());
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var there = new Client(second, here.key(), "");
            for (int round = 0; round < 3; round++) {
                var call = there.request(shell("echo " + round));
                approver.answer("approve", call, "");
                var attempts = new ArrayList<Callable<Integer>>();
                for (int each = 0; each < 6; each++) {
                    attempts.add(() -> here.call(call).statusCode());
                    attempts.add(() -> there.call(call).statusCode());
                }
                assertThat(threads.invokeAll(attempts))
                        .map(status -> status.resultNow())
                        .containsOnly(200, 403)
                        .containsOnlyOnce(200);
            }
        }
    }

    @Test
    void theCommandsShowTheCodeSafelyAndAnswerForAnotherProcess() throws Exception {
        var cli = server.cli();
        var arguments = shell("echo yes #\u001b[2K\u202e");
        var refused = cli.run("call", ToolNames.SHELL, arguments.toString());
        String id = refused.json().at("/error/approval_id").asText();
        String shown = "1 | echo yes #⟦\\u001b⟧[2K⟦\\u202e⟧";
        assertThat(refused.exitCode()).isEqualTo(125);
        assertThat(refused.stderr())
                .contains("`belljar approve " + id + "`")
                .doesNotContain(cli.data().toString());

        assertThat(cli.run("approvals").stdout()).contains(id, "account: local", shown);
        assertThat(cli.run("approve", id).stdout()).contains(shown, "Approved");
        assertThat(json(client("local", Scope.TOOLS).call(arguments.put("approval_id", id)))
                        .path("stdout")
                        .asText())
                .isEqualTo("yes\n");

        var caller = client("commands", Scope.TOOLS);
        var denied = caller.request(shell("true"));
        assertThat(cli.run("deny", id(denied)).exitCode()).isZero();
        assertRefused(caller.call(denied), 403, "forbidden");
    }

    @Test
    void atATerminalApproveAsksFirst() throws Exception {
        var caller = client("terminal", Scope.TOOLS);
        var call = caller.request(python("x = 41"));
        for (String typed : List.of("", "y")) {
            assertRefused(caller.call(call), 403, "confirmation_required");
            var command = server.cli().command("approve", id(call), "--session");
            command.command().addAll(0, List.of("python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"));
            var terminal = command.start();
            terminal.outputWriter().append(typed + "\n").flush();
            assertThat(terminal.inputReader().readAllAsString()).contains("1 | x = 41", "later calls? [y/N]");
        }
        caller.call(call);
        assertThat(json(caller.call(python("x + 1"))).path("result").asText()).isEqualTo("42");
    }

    @Test
    void aSessionIsListedForItsOwnerAndAccountAndClosedByItsOwnerAlone() throws Exception {
        var ann = client("sessions", Scope.TOOLS).as("ann");
        var call = python("x = 1").put("session_id", "a/b 東");
        trust(ann, client("sessions", Scope.APPROVE), call);
        String close = "/v1/sessions/a%2Fb%20%E6%9D%B1/close";

        assertThat(ann.as("").list("sessions").findValuesAsText("user")).containsExactly("ann");
        assertRefused(ann.as("").send("POST", close, ""), 404, "not_found");
        for (var stranger : List.of(ann.as("bob"), client("others", Scope.TOOLS).as("ann"))) {
            assertThat(stranger.list("sessions")).isEmpty();
            assertRefused(stranger.send("POST", close, ""), 404, "not_found");
        }
        var listed = ann.list("sessions").get(0);
        assertThat(listed.path("trusted").asBoolean()).isTrue();
        assertDocumented(listed, "Session");

        assertDocumented(json(ann.send("POST", close, "")), "Closed");
        assertThat(ann.list("sessions")).isEmpty();
        assertRefused(ann.call(call), 403, "confirmation_required");
    }

    @Test
    void erasingEndsTheSessionsAndApprovalsConcerned() throws Exception {
        var ann = client("erasing", Scope.TOOLS).as("ann");
        var approver = client("erasing", Scope.APPROVE);
        for (String name : List.of("gone", "kept")) {
            trust(
                    ann,
                    approver,
                    python("1").put("mode", "full").put("project", name).put("session_id", name));
            ann.request(shell("echo " + name).put("project", name));
        }
        ann.as("bob").request(shell("echo bob").put("project", "gone"));

        ann.send("POST", "/v1/projects/gone/erase", "");
        assertThat(ann.list("sessions").findValuesAsText("session_id")).containsExactly("kept");
        assertThat(approver.list("approvals").findValuesAsText("code")).containsOnly("echo kept", "echo bob");

        ann.as("").send("POST", "/v1/users/ann/erase", "");
        assertThat(ann.list("sessions")).isEmpty();
        assertThat(approver.list("approvals").findValuesAsText("code")).containsExactly("echo bob");
    }

    private Client client(String account, Scope scope) {
        return new Client(server, server.newKey(account, scope), "");
    }

    private static void trust(Client caller, Client approver, ObjectNode arguments) throws Exception {
        var call = caller.request(arguments);
        approver.answer("approve", call, "{\"session\": true}");
        assertThat(caller.call(call).statusCode()).isEqualTo(200);
    }

    private void assertDocumented(JsonNode value, String schema) throws Exception {
        var fields =
                json(server.send(server.request("/openapi.json"))).at("/components/schemas/" + schema + "/required");
        assertThat(value.fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(
                        fields.valueStream().map(JsonNode::asText).toList());
    }

    private static void assertRefused(HttpResponse<String> response, int status, String code) {
        assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
        assertThat(json(response).at("/error/code").asText()).isEqualTo(code);
    }

    private static String id(JsonNode call) {
        return call.path("approval_id").asText();
    }

    private static ObjectNode shell(String command) {
        return Json.object().put("command", command);
    }

    private static ObjectNode python(String code) {
        return Json.object().put("code", code);
    }
}
