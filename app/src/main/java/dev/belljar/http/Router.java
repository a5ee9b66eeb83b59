package dev.belljar.http;

import dev.belljar.account.Scope;
import dev.belljar.admission.Admission;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandboxfusion.BusyRetry;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Adds routes. Each says which key it needs, so none is left open by mistake, however its path is spelled.
 *
 * @param added is told of each, as in {@code GET /v1/runs/{run_id}}
 */
record Router(
        RoutesConfig routes,
        Authenticator callers,
        Admission admission,
        OriginGuard origins,
        Drain drain,
        Consumer<String> added) {
    private static final List<HandlerType> METHODS =
            HandlerType.values().stream().filter(HandlerType::isHttpMethod).toList();

    /** Answers a request whose key has passed. */
    interface Route {
        void answer(Context context, Caller caller) throws IOException;
    }

    /** Gives the value of a JSON reply. */
    interface Query {
        Object answer(Context context, Caller caller);
    }

    static boolean isKnownMethod(String name) {
        return METHODS.stream().anyMatch(method -> method.name().equals(name));
    }

    void open(String path, Handler handler, HandlerType... methods) {
        openWhileDraining(
                path,
                context -> {
                    drain.requireNotBegun();
                    handler.handle(context);
                },
                methods);
    }

    void openWhileDraining(String path, Handler handler, HandlerType... methods) {
        add(path, handler, _ -> {}, methods);
    }

    void scoped(Scope scope, String path, Route route, HandlerType... methods) {
        // The catalogue counts tool calls, whichever way they come in.
        boolean counted = scope == Scope.TOOLS && !path.equals(ToolRoutes.CALL);
        scopedWhileDraining(scope, path, admitted(route, counted), methods);
    }

    /** For a route that a stopping server still answers. It asks {@link Exchange#isAdmitted} before new work. */
    void scopedWhileDraining(Scope scope, String path, Route route, HandlerType... methods) {
        identified(request -> callers.identify(request, scope), path, route, methods);
    }

    /**
     * For a route where a request with no key is the given account's, and which counts its own calls against the rate.
     * One that its account has no room for is held for so long. Its connection can be closed meanwhile, as a keyless one can.
     */
    void keyOptional(String account, Duration patience, String path, Route route, HandlerType... methods) {
        identified(
                request -> hold(request, new Cancellation()).get(patience, () -> callers.identifyOr(account, request)),
                path,
                admitted(route, false),
                methods);
    }

    BusyRetry hold(HttpServletRequest request, Cancellation cancellation) {
        return new BusyRetry(Exchange.of(request).arrived(), cancellation, drain::hasBegun);
    }

    /** For a route that a key of any scope opens. */
    void anyKey(String path, Route route, HandlerType... methods) {
        identified(callers::identifyAny, path, admitted(route, false), methods);
    }

    /** A GET and a HEAD. */
    void query(Scope scope, String path, Query query) {
        scoped(
                scope,
                path,
                (context, caller) -> Replies.send(context.res(), 200, query.answer(context, caller)),
                HandlerType.GET,
                HandlerType.HEAD);
    }

    /** Call it last, since the first route that matches is taken. */
    void refuseTheRest() {
        var unknown = observed(Exchange.NO_ROUTE, context -> {
            var _ = callers.identify(context.req(), Scope.TOOLS);
            throw new BelljarException(
                    ErrorCode.NOT_FOUND, "There is no such route. " + Routes.OPENAPI + " lists them.");
        });
        METHODS.forEach(method -> routes.addHttpHandler(method, "*", unknown));
    }

    private Route admitted(Route route, boolean counted) {
        return (context, caller) -> {
            // Another replica has admitted and counted what it sends on. A stopping one still answers for what it owns.
            var exchange = Exchange.of(context.req());
            if (!exchange.isAdmitted() && !exchange.isFromReplica()) {
                throw Drain.refusal();
            }
            if (counted && !exchange.isFromReplica() && !Authenticator.isAdmin(context.req())) {
                admission.count(caller);
            }
            route.answer(context, caller);
        };
    }

    private void identified(
            Function<HttpServletRequest, Caller> check, String path, Route route, HandlerType... methods) {
        add(
                path,
                context -> {
                    var caller = check.apply(context.req());
                    // Only now, so that nobody who is refused can delay a stop.
                    Exchange.of(context.req()).enter(drain);
                    route.answer(context, caller);
                },
                context -> {
                    var _ = check.apply(context.req());
                },
                methods);
    }

    private static String shown(String pattern) {
        return pattern.replace('<', '{').replace('>', '}');
    }

    /** What every request goes through. */
    private Handler observed(String pattern, Handler handler) {
        String shown = shown(pattern);
        return context -> {
            var exchange = Exchange.begin(context.req(), shown);
            try {
                if (!exchange.isFromReplica()) {
                    origins.check(context.req());
                }
                handler.handle(context);
            } catch (BelljarException e) {
                if (drain.hasBegun()) {
                    // So that a client's next try can reach another server.
                    context.header("Connection", "close");
                }
                throw exchange.refuse(e);
            }
        };
    }

    private void add(String path, Handler handler, Handler guard, HandlerType... methods) {
        var taken = List.of(methods);
        taken.forEach(method -> added.accept(method.name() + " " + shown(path)));
        String allowed = taken.stream().map(HandlerType::name).collect(Collectors.joining(", "));
        Handler wrong = context -> {
            guard.handle(context);
            throw new Errors.WrongMethod(allowed);
        };
        METHODS.forEach(method ->
                routes.addHttpHandler(method, path, observed(path, taken.contains(method) ? handler : wrong)));
    }
}
