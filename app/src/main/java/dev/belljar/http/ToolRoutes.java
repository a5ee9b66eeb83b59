package dev.belljar.http;

import static io.javalin.http.HandlerType.DELETE;
import static io.javalin.http.HandlerType.GET;
import static io.javalin.http.HandlerType.POST;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.mcp.McpEndpoint;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.tool.api.ToolCall;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Map;
import java.util.function.Supplier;

/** The catalogue, over plain HTTP and over MCP. */
final class ToolRoutes {
    static final String CALL = Routes.TOOLS + "/{name}";

    private final Belljar belljar;
    private final CancellableRoutes watched;
    private final McpEndpoint mcp;
    private final Forwarder.Factory forwarders;
    private final NamedCalls calls = new NamedCalls();

    ToolRoutes(Belljar belljar, CancellableRoutes watched, McpEndpoint mcp, Forwarder.Factory forwarders) {
        this.belljar = belljar;
        this.watched = watched;
        this.mcp = mcp;
        this.forwarders = forwarders;
    }

    void addTo(Router router) {
        router.query(
                Scope.TOOLS,
                Routes.TOOLS,
                (_, caller) -> Map.of("tools", belljar.tools().specs(caller)));
        router.scoped(Scope.TOOLS, CALL, watched.route(this::callTool), POST);
        router.scopedWhileDraining(Scope.TOOLS, "/mcp", watched.route(this::speakMcp), POST, GET, DELETE);
        new CancelRoute(calls, belljar.replicas(), forwarders).addTo(router);
    }

    private void callTool(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException {
        var arguments = Json.parse(body, "The request body");
        var owned = belljar.tools().owned(context.pathParam("name"), arguments, caller);
        forwarders.of(context).serve(owned, body, disconnected, () -> answer(context, arguments, caller, disconnected));
    }

    private void answer(Context context, JsonNode arguments, Caller caller, Cancellation disconnected)
            throws IOException {
        var response = context.res();
        var exchange = Exchange.of(context.req());
        if (EventStream.isWanted(context.req())) {
            new EventStream(exchange, response, disconnected)
                    .relay(listener ->
                            call(context, arguments, new ToolCall(caller, listener, disconnected), disconnected));
        } else if (CallHeaders.idempotencyKey(context.req()).isEmpty()) {
            Replies.stream(
                    response,
                    call(context, arguments, new ToolCall(caller, OutputListener.NONE, disconnected), disconnected));
        } else {
            // The run goes on without its client, whose retry will then get its reply.
            var stopped = new Cancellation();
            try (var _ = exchange.onStop(() -> Thread.startVirtualThread(stopped::cancel))) {
                Replies.stream(
                        response,
                        call(context, arguments, new ToolCall(caller, OutputListener.NONE, stopped), disconnected));
            }
        }
    }

    private JsonNode call(Context context, JsonNode arguments, ToolCall plain, Cancellation disconnected) {
        String tool = context.pathParam("name");
        var call = plain.attested(CallHeaders.attests(context.req())).counted(!Authenticator.isAdmin(context.req()));
        Supplier<JsonNode> reply = () -> CallHeaders.idempotencyKey(context.req())
                .map(key -> CallHeaders.mark(
                        context.res(), belljar.tools().callOnce(tool, arguments, call, key, disconnected)))
                .orElseGet(() -> belljar.tools().call(tool, arguments, call).toJson());
        return Authenticator.single(context.req(), NamedCalls.HEADER)
                .map(id -> calls.make(call.caller(), id, call.cancellation(), reply))
                .orElseGet(reply);
    }

    private void speakMcp(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException {
        Authenticator.refuseActingForAnAccount(context.req());
        var exchange = Exchange.of(context.req());
        if (!exchange.isAdmitted() && !exchange.isFromReplica() && McpEndpoint.beginsWork(body)) {
            throw Drain.refusal();
        }
        CallHeaders.refuseIdempotencyKey(context.req());
        mcp.handle(
                context.req(),
                body,
                caller,
                CallHeaders.attests(context.req()),
                forwarders.of(context),
                disconnected,
                context.res());
    }
}
