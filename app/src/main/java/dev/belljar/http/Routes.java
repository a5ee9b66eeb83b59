package dev.belljar.http;

import static io.javalin.http.HandlerType.DELETE;
import static io.javalin.http.HandlerType.GET;
import static io.javalin.http.HandlerType.HEAD;
import static io.javalin.http.HandlerType.POST;
import static io.javalin.http.HandlerType.PUT;

import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.mcp.McpEndpoint;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.tool.Call;
import dev.belljar.tool.Reply;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** What the server answers, and the checks that come first. */
final class Routes {
    static final String HEALTH = "/healthz";
    static final String OPENAPI = "/openapi.json";
    static final String TOOLS = "/v1/tools";
    static final String SESSIONS = "/v1/sessions";

    /** Every other path needs a key, so that a new route cannot be left open by mistake. */
    private static final Set<String> OPEN = Set.of(HEALTH, OPENAPI);

    private static final List<HandlerType> METHODS =
            HandlerType.values().stream().filter(HandlerType::isHttpMethod).toList();

    /** A route that takes a body, and may run for long. */
    private interface Work {
        void answer(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException;
    }

    private final Belljar belljar;
    private final Sites sites;
    private final Callers callers;
    private final Bodies bodies;
    private final Backlog backlog;
    private final McpEndpoint mcp;
    private final Disconnects disconnects = new Disconnects();

    Routes(Belljar belljar, Sites sites, Bodies bodies, Backlog backlog, McpEndpoint mcp) {
        this.belljar = belljar;
        this.sites = sites;
        this.callers = new Callers(belljar.keys());
        this.bodies = bodies;
        this.backlog = backlog;
        this.mcp = mcp;
    }

    static boolean isKnownMethod(String name) {
        return METHODS.stream().anyMatch(method -> method.name().equals(name));
    }

    void addTo(RoutesConfig routes) {
        routes.before(this::admit);
        add(routes, HEALTH, json(_ -> health()), GET, HEAD);
        add(routes, OPENAPI, json(_ -> OpenApi.document(belljar.tools().specs())), GET, HEAD);
        add(routes, TOOLS, json(context -> Map.of("tools", belljar.tools().specs(caller(context)))), GET, HEAD);
        add(routes, TOOLS + "/{name}", watched(this::callTool), POST);
        add(
                routes,
                "/v1/projects",
                json(context -> Map.of("projects", belljar.tools().projectNames(caller(context)))),
                GET,
                HEAD);
        var files = new FileRoutes(belljar.projects(), bodies);
        add(routes, FileRoutes.PATTERN, context -> files.answer(context, caller(context)), GET, HEAD, PUT, DELETE);
        var erasures = new Erasures(belljar);
        add(
                routes,
                SESSIONS,
                json(context -> Map.of("sessions", belljar.sessions().list(caller(context)))),
                GET,
                HEAD);
        add(routes, Erasures.SESSION, context -> erasures.session(context, caller(context)), POST);
        add(routes, Erasures.PROJECT, context -> erasures.project(context, caller(context)), POST);
        add(routes, Erasures.USER, context -> erasures.user(context, caller(context)), POST);
        var approvals = new ApprovalRoutes(belljar.approvals());
        add(routes, ApprovalRoutes.LIST, json(context -> approvals.list(approver(context))), GET, HEAD);
        add(
                routes,
                ApprovalRoutes.APPROVE,
                context -> approvals.approve(context, body(context), approver(context)),
                POST);
        add(routes, ApprovalRoutes.DENY, context -> approvals.deny(context, approver(context)), POST);
        add(routes, "/mcp", watched(this::speakMcp), POST, GET, DELETE);
        // Last, since the first route that matches is taken.
        METHODS.forEach(method -> routes.addHttpHandler(method, "*", _ -> {
            throw new BelljarException(ErrorCode.NOT_FOUND, "There is no such route. " + OPENAPI + " lists them.");
        }));
    }

    private static void add(RoutesConfig routes, String path, Handler handler, HandlerType... methods) {
        var taken = List.of(methods);
        String allowed = taken.stream().map(HandlerType::name).collect(Collectors.joining(", "));
        Handler wrong = _ -> {
            throw new Errors.WrongMethod(allowed);
        };
        METHODS.forEach(method -> routes.addHttpHandler(method, path, taken.contains(method) ? handler : wrong));
    }

    private void admit(Context context) {
        sites.check(context.req());
        if (!OPEN.contains(context.path())) {
            var scope = context.path().startsWith(ApprovalRoutes.LIST) ? Scope.APPROVE : Scope.TOOLS;
            context.attribute(scope.name(), callers.identify(context.req(), scope));
        }
    }

    private static Handler json(Function<Context, Object> value) {
        return context -> Replies.send(context.res(), 200, value.apply(context));
    }

    private static Caller caller(Context context) {
        return Objects.requireNonNull(context.attribute(Scope.TOOLS.name()));
    }

    /** Kept apart from callers, so that no spelling of a path takes a key to a route of another scope. */
    private static Caller approver(Context context) {
        return Objects.requireNonNull(context.attribute(Scope.APPROVE.name()));
    }

    private byte[] body(Context context) throws IOException {
        try (var in = bodies.ofCall(context.req())) {
            return in.readAllBytes();
        }
    }

    private Handler watched(Work work) {
        return context -> {
            var caller = caller(context);
            var disconnected = new Cancellation();
            try (var in = bodies.ofCall(context.req())) {
                byte[] body = in.readAllBytes();
                try (var _ = disconnects.watch(context.req(), disconnected)) {
                    work.answer(context, body, caller, disconnected);
                }
            }
        };
    }

    private Object health() {
        var health = belljar.health();
        return Json.object()
                .put("status", "ok")
                .put("backend", health.backend())
                .put("image", health.image());
    }

    private void callTool(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException {
        var response = backlog.admit(context.res());
        var arguments = Json.parse(body, "The request body");
        Function<OutputListener, Reply> call = listener ->
                belljar.tools().call(context.pathParam("name"), arguments, new Call(caller, listener, disconnected));
        if (EventStream.isWanted(context.req())) {
            new EventStream(response, disconnected).relay(call);
        } else {
            Replies.stream(response, call.apply(OutputListener.NONE).toJson());
        }
    }

    private void speakMcp(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException {
        mcp.handle(context.req(), body, caller, disconnected, backlog.admit(context.res()));
    }
}
