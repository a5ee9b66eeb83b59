package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.account.Scope;
import dev.belljar.operation.Monitor;
import io.javalin.http.HandlerType;

/** What an operator watches, during a stop too. */
record OperationRoutes(Monitor monitor) {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    void addTo(Router router) {
        router.scopedWhileDraining(
                Scope.METRICS,
                "/metrics",
                (context, _) -> Replies.send(
                        context.res(), 200, PROMETHEUS_TEXT, monitor.metrics().getBytes(UTF_8)),
                HandlerType.GET,
                HandlerType.HEAD);
    }
}
