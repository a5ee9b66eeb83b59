package dev.belljar.http;

import static dev.belljar.account.Scope.ADMIN;
import static dev.belljar.account.Scope.APPROVE;
import static dev.belljar.account.Scope.METRICS;
import static dev.belljar.account.Scope.TOOLS;
import static dev.belljar.testing.Server.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.account.Scope;
import dev.belljar.http.Estate.Holder;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every route, tool and resource, aimed at what another account or another user owns. The intruder knows every name and
 * id, and must learn nothing and change nothing. The owner then sends the same request, which must do one or the other:
 * so no row passes by missing its mark.
 */
class SeparationTest {
    private static final String CALL = "POST /v1/tools/";
    private static final String MCP = "POST /mcp";
    private static final String RUN_CODE = "POST /run_code";
    private static final String WHO_AM_I = "GET /v1/whoami";
    private static final String ACTIVITY = "GET /v1/sandboxes/{sandbox_id}/activity";
    private static final String FILE = " /v1/projects/{project}/files/{path}";
    private static final String CHANGE = "a change";
    private static final String MORE = "{more}";

    /** @param route as in the OpenAPI document */
    record Row(String route, Optional<Scope> scope, boolean reachesOwned, String body, String idempotencyKey) {
        Row retried(String key) {
            return new Row(route, scope, reachesOwned, body, key);
        }

        /** Not even the owner reaches its things this way. */
        Row beyondItsOwner() {
            return new Row(route, scope, false, body, idempotencyKey);
        }

        boolean isUsage() {
            return route.endsWith("/usage") || route.equals("GET /v1/account");
        }

        @Override
        public String toString() {
            return route + " " + body + " " + idempotencyKey;
        }
    }

    private static final List<Row> ROUTES = List.of(
            open("GET /healthz"),
            open("GET /openapi.json"),
            open("GET /.well-known/jwks.json"),
            open("GET /"),
            open("GET /console/"),
            open("GET /console/{file}"),
            open(WHO_AM_I),
            common(TOOLS, "GET /v1/tools"),
            common(TOOLS, "POST /v1/batch"),
            new Row(
                    RUN_CODE,
                    Optional.of(TOOLS),
                    false,
                    "{\"language\": \"bash\", \"code\": \"cat lib.py /work/lib.py\"}",
                    ""),
            common(METRICS, "GET /metrics"),
            common(ADMIN, "GET /v1/admin/keys"),
            common(ADMIN, "POST /v1/admin/keys"),
            common(ADMIN, "POST /v1/admin/keys/{key_id}/revoke"),
            common(ADMIN, "GET /v1/admin/accounts"),
            common(ADMIN, "PATCH /v1/admin/accounts/{account}"),
            common(ADMIN, "GET /v1/admin/usage"),
            common(ADMIN, "POST /v1/admin/doctor"),
            common(ADMIN, "GET /v1/admin/approvals"),
            owned(TOOLS, "GET /v1/account", ""),
            owned(TOOLS, ACTIVITY, "").beyondItsOwner(),
            owned(TOOLS, "POST /v1/calls/{call_id}/cancel", ""),
            owned(TOOLS, "GET /v1/projects/{project}/runs/{run_id}", ""),
            owned(APPROVE, "GET /v1/approvals/settled", ""),
            owned(TOOLS, "GET /v1/projects/{project}/diff?path={path}", ""),
            owned(TOOLS, "GET /v1/runs/{run_id}/check", ""),
            owned(TOOLS, "GET" + FILE, ""),
            owned(TOOLS, "HEAD" + FILE, ""),
            owned(TOOLS, "DELETE" + FILE, ""),
            owned(TOOLS, "PUT" + FILE, "def mine(): pass"),
            owned(TOOLS, "PUT /v1/projects/{project}/files/retried", "same").retried("put"),
            owned(TOOLS, "GET /v1/projects", ""),
            owned(TOOLS, "POST /v1/projects/{project}/erase", ""),
            owned(TOOLS, "POST /v1/users/{user}/erase", ""),
            owned(TOOLS, "GET /v1/sessions", ""),
            owned(TOOLS, "POST /v1/sessions/{session_id}/close", ""),
            owned(TOOLS, "GET /v1/runs", ""),
            owned(TOOLS, "GET /v1/runs?project={project}", ""),
            owned(TOOLS, "GET /v1/runs/{run_id}", ""),
            owned(TOOLS, "GET /v1/attestations", ""),
            owned(TOOLS, "GET /v1/attestations/{run_id}", ""),
            owned(TOOLS, "GET /v1/usage", ""),
            owned(APPROVE, "GET /v1/approvals", ""),
            owned(APPROVE, "POST /v1/approvals/{approval_id}/approve", ""),
            owned(APPROVE, "POST /v1/approvals/{approval_id}/deny", ""),
            tool("iliad_code_sandbox", "'language': 'bash', 'code': '" + Estate.RETRIED_CODE + "', 'timeout': 600")
                    .retried("call"),
            mcp("resources/list", ""),
            mcp("resources/read", "'uri': 'belljar://projects/{project}/files/{path}?version=1'"));

    /** Each is tried over HTTP and over MCP. */
    private static final List<Row> TOOL_CALLS = List.of(
            tool("iliad_code_sandbox", "'language': 'bash', 'code': 'cat lib.py /work/lib.py'")
                    .beyondItsOwner(),
            tool("code_execute", "'language': 'bash', 'code': 'cat lib.py; date > lib.py'"),
            tool("execute_python", "'code': 'kept'"),
            tool("execute_shell_command", "'command': 'cat lib.py; rm lib.py'"),
            tool("execute_shell_command", "'command': 'true', 'approval_id': '{granted_id}'"),
            tool("file_list", "'include_deleted': true"),
            tool("file_read", "'path': '{path}', 'version': 1"),
            tool("file_write", "'path': '{path}', 'content': 'def mine(): pass'"),
            tool("file_edit", "'path': '{path}', 'old': 'def ', 'new': 'def  ', 'replace_all': true"),
            tool("file_delete", "'path': '{path}'"),
            tool("file_versions", "'path': '{path}'"),
            tool("file_version_restore", "'path': '{path}', 'version': 1"),
            tool("run_list", "'project': '{project}'"),
            tool("run_undo", "'run_id': '{run_id}'"),
            tool("run_redo", "'run_id': '{run_id}', 'force': true"),
            tool("generate_tests", "'source_file': '{path}', 'function_name': 'which_are_there'"));

    private static final Map<Scope, Tenant> KEYS = new EnumMap<>(Scope.class);
    private static Server server;
    private static Estate ofAnAccount;
    private static Estate ofAUser;
    private static Holder otherAccount;

    /** For owners to try the requests on. It is replaced when one has changed it. */
    private static Estate spare;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--run-code-account=keyless");
        for (var scope : Scope.values()) {
            KEYS.put(scope, Tenant.of(server, "scopes", scope));
        }
        ofAnAccount = Estate.of(Holder.ofNewAccount(server));
        ofAUser = Estate.of(ofAnAccount.owner().as("ann"));
        otherAccount = Holder.ofNewAccount(server);
        spare = Estate.of(Holder.ofNewAccount(server).as("ann"));
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    static Stream<Row> rows() {
        return Stream.of(
                        ROUTES.stream(),
                        TOOL_CALLS.stream(),
                        TOOL_CALLS.stream().map(SeparationTest::overMcp))
                .flatMap(rows -> rows);
    }

    @Test
    void everyRouteAndToolHasARow() throws Exception {
        var routes = new ArrayList<String>();
        for (var path :
                json(KEYS.get(TOOLS).send("GET /openapi.json")).path("paths").properties()) {
            path.getValue()
                    .propertyStream()
                    .filter(field -> field.getValue().has("responses"))
                    .forEach(method -> routes.add(method.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey()));
        }
        assertThat(rows().map(row -> row.route().split("\\?", 2)[0])).containsAll(routes);
        var tools = json(KEYS.get(TOOLS).send("GET /v1/tools")).path("tools").valueStream();
        assertThat(TOOL_CALLS)
                .map(Row::route)
                .hasSameElementsAs(
                        tools.map(tool -> CALL + tool.path("name").asText()).toList());
    }

    @ParameterizedTest
    @MethodSource("rows")
    void onlyAKeyOfItsScopeOpensIt(Row row) throws Exception {
        String route = ofAnAccount.aim(row.route()).replace("{key_id}", "key_0");
        String[] parts = route.split(" ", 2);
        var keyless =
                server.send(HttpRequest.newBuilder(server.uri(parts[1])).method(parts[0], BodyPublishers.noBody()));
        assertThat(keyless.statusCode())
                .isEqualTo(
                        switch (row.route()) {
                            case RUN_CODE -> 422;
                            case WHO_AM_I -> 401;
                            case "GET /" -> 302;
                            default -> row.scope().isEmpty() ? 200 : 401;
                        });
        for (var key : KEYS.entrySet()) {
            boolean opens = row.scope()
                    .map(scope -> scope == key.getKey() || (scope == METRICS && key.getKey() == ADMIN))
                    .orElse(true);
            assertThat(key.getValue().send(route).statusCode() != 403)
                    .as("opened by %s", key.getKey())
                    .isEqualTo(opens);
        }
    }

    static Stream<Row> rowsOfAnAccount() {
        return rows().filter(row -> row.scope().filter(Scope::isServerWide).isEmpty());
    }

    @ParameterizedTest
    @MethodSource("rowsOfAnAccount")
    void onlyTheOwnerReachesWhatItOwns(Row row) throws Exception {
        assertThat(reach(row, otherAccount, ofAnAccount)).as("another account").isEmpty();
        assertThat(reach(row, otherAccount.as("ann"), ofAUser))
                .as("another account's user of that name")
                .isEmpty();
        assertThat(reach(row, ofAUser.owner().as("bob"), ofAUser))
                .as("another user")
                .isEmpty();
        assertThat(reach(row, ofAUser.owner().as("eve"), ofAnAccount))
                .as("a user, of what the account itself owns")
                .isEmpty();
        if (row.reachesOwned()) {
            // Usage is the account's alone.
            var estate = row.isUsage() ? ofAnAccount : spare;
            var reached = reach(row, estate.owner(), estate);
            assertThat(reached).as("the owner").isNotEmpty();
            if (reached.contains(CHANGE)) {
                spare = Estate.of(Holder.ofNewAccount(server).as("ann"));
            }
        }
    }

    @ParameterizedTest
    @MethodSource("rowsOfAnAccount")
    void namingAnAccountTakesNoKeyButAnAdminsThere(Row row) throws Exception {
        for (var scope : List.of(TOOLS, APPROVE, METRICS)) {
            var request = KEYS.get(scope)
                    .request(ofAnAccount.aim(row.route()), "")
                    .header(Authenticator.ACCOUNT_HEADER, ofAnAccount.owner().account());
            boolean needsKey = row.scope().isPresent() || row.route().equals(WHO_AM_I);
            assertThat(server.send(request).statusCode() == 403)
                    .as("refused to %s", scope)
                    .isEqualTo(needsKey);
        }
    }

    @Test
    void onlyItsOwnerSeesWhatGoesOnInASandbox() throws Exception {
        var owner = ofAUser.owner().tools();
        String id = json(owner.send("POST /v2/sandboxes", "{}"))
                .required("sandboxID")
                .asText();
        String route = ACTIVITY.replace("{sandbox_id}", id);

        for (var other : List.of(otherAccount.as("ann"), ofAUser.owner().as("bob"), ofAnAccount.owner())) {
            assertThat(other.tools().send(route).statusCode()).isEqualTo(404);
        }
        assertThat(json(owner.send(route)).path("ports").isArray()).isTrue();
        owner.send("DELETE /sandboxes/" + id);
    }

    /** What the request revealed or did to the estate. */
    private static List<String> reach(Row row, Holder sender, Estate estate) throws Exception {
        String before = estate.state();
        var key = row.scope().equals(Optional.of(APPROVE)) ? sender.approver() : sender.tools();
        Holder.Call call = more -> {
            var request =
                    key.request(estate.aim(row.route()), estate.aim(row.body()).replace(MORE, more));
            return row.idempotencyKey().isEmpty() ? request : request.header("Idempotency-Key", row.idempotencyKey());
        };
        boolean spendsApproval = row.body().contains("{granted_id}");
        var response = spendsApproval ? server.send(call.with("")) : sender.confirmed(call);
        assertThat(response.statusCode()).as(response.body()).isLessThan(500);

        var reached = new ArrayList<String>();
        String answer = response.headers().map() + response.body();
        String asked = estate.aim(row.route() + row.body());
        estate.marks().stream()
                .filter(mark -> answer.contains(mark) && !asked.contains(mark))
                .forEach(reached::add);
        if (row.isUsage() && answer.contains(estate.owner().account())) {
            reached.add("usage");
        }
        if (row.route().endsWith("/check") && answer.contains("\"verified\"")) {
            reached.add("a receipt check");
        }
        if (spendsApproval && answer.contains("exit_code")) {
            reached.add("an approval");
        }
        if (response.headers().firstValue("Idempotent-Replayed").isPresent()) {
            reached.add("a kept reply");
        }
        if (!estate.state().equals(before)) {
            reached.add(CHANGE);
        }
        return reached;
    }

    private static Row open(String route) {
        return new Row(route, Optional.empty(), false, "", "");
    }

    /** A route that has nothing of any one caller's, or is the operator's. */
    private static Row common(Scope scope, String route) {
        return new Row(route, Optional.of(scope), false, "", "");
    }

    private static Row owned(Scope scope, String route, String body) {
        return new Row(route, Optional.of(scope), true, body, "");
    }

    private static Row tool(String name, String arguments) {
        return owned(TOOLS, CALL + name, "{" + arguments.replace('\'', '"') + MORE + "}");
    }

    private static Row mcp(String method, String params) {
        return owned(
                TOOLS,
                MCP,
                ("{'jsonrpc': '2.0', 'id': 1, 'method': '" + method + "', 'params': {" + params + "}}")
                        .replace('\'', '"'));
    }

    private static Row overMcp(Row call) {
        var row = mcp(
                "tools/call", "'name': '" + call.route().substring(CALL.length()) + "', 'arguments': " + call.body());
        return call.reachesOwned() ? row : row.beyondItsOwner();
    }
}
