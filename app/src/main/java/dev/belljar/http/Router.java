package dev.belljar.http;

import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;

/** Adds routes. Each says which key it needs, so none is left open by mistake, however its path is spelled. */
record Router(RoutesConfig routes, Callers callers) {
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
        add(path, handler, _ -> {}, methods);
    }

    void scoped(Scope scope, String path, Route route, HandlerType... methods) {
        add(
                path,
                context -> route.answer(context, callers.identify(context.req(), scope)),
                context -> callers.identify(context.req(), scope),
                methods);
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
        METHODS.forEach(method -> routes.addHttpHandler(method, "*", context -> {
            var _ = callers.identify(context.req(), Scope.TOOLS);
            throw new BelljarException(
                    ErrorCode.NOT_FOUND, "There is no such route. " + Routes.OPENAPI + " lists them.");
        }));
    }

    private void add(String path, Handler handler, Handler guard, HandlerType... methods) {
        var taken = List.of(methods);
        String allowed = taken.stream().map(HandlerType::name).collect(Collectors.joining(", "));
        Handler wrong = context -> {
            guard.handle(context);
            throw new Errors.WrongMethod(allowed);
        };
        METHODS.forEach(method -> routes.addHttpHandler(method, path, taken.contains(method) ? handler : wrong));
    }
}
