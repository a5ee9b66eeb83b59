package dev.belljar.http;

import static io.javalin.http.HandlerType.DELETE;
import static io.javalin.http.HandlerType.GET;
import static io.javalin.http.HandlerType.HEAD;
import static io.javalin.http.HandlerType.POST;
import static io.javalin.http.HandlerType.PUT;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.admission.RunQueue;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.core.Version;
import dev.belljar.mcp.McpEndpoint;
import dev.belljar.operation.Monitor;
import dev.belljar.run.SandboxPools;
import dev.belljar.sandboxfusion.RunCode;
import dev.belljar.workspace.Projects;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the server answers. */
record Routes(
        Belljar belljar,
        Authenticator callers,
        OriginGuard origins,
        Bodies bodies,
        McpEndpoint mcp,
        RunCode runCode,
        Forwarder.Factory forwarders,
        Drain drain,
        Monitor monitor) {
    static final String HEALTH = "/healthz";
    static final String OPENAPI = "/openapi.json";
    static final String TOOLS = "/v1/tools";
    static final String SESSIONS = "/v1/sessions";
    private static final int WAITING_DIFFS_AND_CHECKS = 16;

    /** Returns each route's method and path. */
    List<String> addTo(RoutesConfig routes) {
        var added = new ArrayList<String>();
        var router = new Router(routes, callers, belljar.admission(), origins, drain, added::add);
        router.openWhileDraining(
                HEALTH, context -> Replies.send(context.res(), 200, health(context.queryParam("only"))), GET, HEAD);
        router.open(
                OPENAPI,
                context -> Replies.send(
                        context.res(), 200, OpenApi.document(belljar.tools().specs(), runCode.requestSchema())),
                GET,
                HEAD);
        var watched = new CancellableRoutes(bodies);
        new ToolRoutes(belljar, watched, mcp, forwarders).addTo(router);
        router.anyKey("/v1/whoami", (context, _) -> Replies.send(context.res(), 200, whoAmI(context)), GET, HEAD);
        router.query(Scope.TOOLS, "/v1/projects", (_, caller) -> projects(caller));
        router.scoped(Scope.TOOLS, FileRoutes.PATTERN, new FileRoutes(belljar, bodies)::answer, GET, HEAD, PUT, DELETE);
        router.query(Scope.TOOLS, SESSIONS, this::sessions);
        var erasures = new EraseRoutes(belljar, forwarders);
        router.scoped(Scope.TOOLS, EraseRoutes.SESSION, erasures::session, POST);
        router.scoped(Scope.TOOLS, EraseRoutes.PROJECT, erasures::project, POST);
        router.scoped(Scope.TOOLS, EraseRoutes.USER, erasures::user, POST);
        var approvals = new ApprovalRoutes(belljar.approvals());
        router.query(Scope.APPROVE, ApprovalRoutes.LIST, (_, caller) -> approvals.list(caller));
        router.query(Scope.APPROVE, ApprovalRoutes.SETTLED, (_, caller) -> approvals.settled(caller));
        router.query(Scope.ADMIN, ApprovalRoutes.COUNTS, (_, _) -> approvals.counts());
        router.scoped(
                Scope.APPROVE,
                ApprovalRoutes.APPROVE,
                (context, caller) -> approvals.approve(context, body(context), caller),
                POST);
        router.scoped(Scope.APPROVE, ApprovalRoutes.DENY, approvals::deny, POST);
        new BatchRoute(belljar.grader(), bodies).addTo(router);
        new RunCodeRoute(runCode, bodies, router).add();
        new RunRoutes(belljar).addTo(router);
        new ReceiptRoutes(belljar).addTo(router);
        new AccountRoutes(belljar, bodies).addTo(router);
        new OwnAccountRoute(belljar).addTo(router);
        new OperationRoutes(monitor).addTo(router);
        // Each holds much memory, so they go one at a time.
        var turns = new RunQueue(1, WAITING_DIFFS_AND_CHECKS);
        new DiffRoute(belljar.projects(), turns).addTo(router);
        new ReceiptCheckRoute(belljar, turns).addTo(router);
        new ActivityRoute(belljar.lasting(), forwarders).addTo(router);
        new DoctorRoute(belljar).addTo(router);
        ConsoleRoutes.addTo(router);
        router.refuseTheRest();
        return added;
    }

    private Object whoAmI(Context context) {
        return callers.key(context.req())
                .toJson()
                .put("version", Version.CURRENT)
                .put("confirm", belljar.tools().asks() ? "ask" : "off");
    }

    /** Those of all replicas. */
    private Object sessions(Context context, Caller caller) {
        var others = forwarders.of(context).askEach(() -> belljar.sessions().otherOwners(caller)).stream()
                .map(reply -> reply.path("sessions"));
        JsonNode own = Json.MAPPER.valueToTree(belljar.sessions().list(caller));
        return Map.of(
                "sessions",
                Stream.concat(Stream.of(own), others)
                        .flatMap(JsonNode::valueStream)
                        .sorted(Comparator.comparing(
                                session -> session.path("session_id").asText()))
                        .toList());
    }

    private Object projects(Caller caller) {
        boolean isFolder = belljar.projects().open(caller, Projects.DEFAULT).isFolder();
        return Map.of(
                "projects",
                belljar.tools().projectNames(caller),
                "folders",
                isFolder ? List.of(Projects.DEFAULT) : List.of());
    }

    private byte[] body(Context context) throws IOException {
        try (var in = bodies.ofCall(context.req())) {
            return in.readAllBytes();
        }
    }

    /** An orchestrator asks less: restarting a server, or sending it no calls, does not bring a database back. */
    private Object health(@Nullable String only) {
        // A server that is finishing its calls is alive, and must not be restarted for that.
        if (!"process".equals(only)) {
            drain.requireNotBegun();
        }
        return switch (only) {
            case null -> describe(belljar.health());
            case "sandbox" -> describe(belljar.readiness());
            case "process" -> Map.of("status", "ok");
            default ->
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "only cannot be " + Text.quote(only) + ". Give sandbox or process.");
        };
    }

    private static Object describe(SandboxPools.Health health) {
        return Json.object()
                .put("status", "ok")
                .put("backend", health.backend())
                .put("image", health.image());
    }
}
