package dev.belljar.http;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts every refusal and failure in the one envelope, whether Belljar, Javalin or Jetty raised it. */
final class Errors {
    private static final Logger LOG = LoggerFactory.getLogger(Errors.class);

    private final Bodies bodies;

    Errors(Bodies bodies) {
        this.bodies = bodies;
    }

    void addTo(JavalinConfig config) {
        config.routes.exception(Exception.class, (problem, context) -> {
            // Once a response has begun, this is a client that has gone.
            if (!(problem instanceof IOException && context.res().isCommitted())) {
                refuse(context, shown(problem));
            }
        });
        config.routes.exception(
                HttpResponseException.class,
                (problem, context) -> refuse(context, ofStatus(problem.getStatus(), problem.getMessage())));
        config.router.javaLangErrorHandler(
                (response, problem) -> send(response, shown(problem), ErrorCode::httpStatus));
    }

    /** What the caller may see of a failure. The rest goes to the log. */
    static BelljarException shown(Throwable problem) {
        if (problem instanceof BelljarException refusal) {
            return refusal;
        }
        LOG.error("A request failed.", problem);
        return internal();
    }

    /** Answers what never reached a route, such as a malformed request line or oversized headers. */
    static boolean fromJetty(Request request, Response response, Callback callback) {
        var reason = Objects.toString(request.getAttribute(ErrorHandler.ERROR_MESSAGE), null);
        response.getHeaders().put(HttpHeader.CONTENT_TYPE, Replies.JSON);
        response.write(
                true,
                ByteBuffer.wrap(
                        Json.bytes(ofStatus(response.getStatus(), reason).toJson())),
                callback);
        return true;
    }

    private void refuse(Context context, BelljarException refusal) {
        boolean unread = Bodies.isUnread(context.req());
        if (unread) {
            context.header("Connection", "close");
        }
        send(
                context.res(),
                refusal,
                Exchange.isAt(RunCodeRoute.PATH, context.req()) ? RunCodeRoute::status : ErrorCode::httpStatus);
        if (unread) {
            bodies.discard(context.req());
        }
    }

    private static void send(
            HttpServletResponse response, BelljarException refusal, ToIntFunction<ErrorCode> statuses) {
        if (response.isCommitted()) {
            return;
        }
        response.resetBuffer();
        if (refusal.code() == ErrorCode.UNAUTHORIZED) {
            response.setHeader("WWW-Authenticate", "Bearer realm=\"belljar\"");
        }
        if (refusal.code().retryable()) {
            response.setHeader("Retry-After", Long.toString(refusal.retryAfterSeconds()));
        }
        int status = statuses.applyAsInt(refusal.code());
        if (refusal instanceof WrongMethod wrong) {
            response.setHeader("Allow", wrong.allowed);
            status = HttpStatus.METHOD_NOT_ALLOWED_405;
        }
        try {
            Replies.send(response, status, refusal.toJson());
        } catch (IOException e) {
            LOG.debug("A client left before its refusal.", e);
        }
    }

    static BelljarException ofStatus(int status, @Nullable String reason) {
        var code = switch (status) {
            case 404 -> ErrorCode.NOT_FOUND;
            case 413, 414, 431 -> ErrorCode.TOO_LARGE;
            case 500 -> ErrorCode.INTERNAL;
            case 503 -> ErrorCode.UNAVAILABLE;
            default -> ErrorCode.INVALID_ARGUMENT;
        };
        String why = Objects.requireNonNullElse(reason, HttpStatus.getMessage(status));
        return code == ErrorCode.INTERNAL
                ? internal()
                : new BelljarException(code, "The request was refused: " + why + ".");
    }

    private static BelljarException internal() {
        return new BelljarException(ErrorCode.INTERNAL, "Belljar failed. The server's log has the cause.");
    }

    /** A route that exists, asked for with a method that it does not take. */
    static final class WrongMethod extends BelljarException {
        private static final long serialVersionUID = 1;

        private final String allowed;

        WrongMethod(String allowed) {
            super(ErrorCode.INVALID_ARGUMENT, "This route does not take that method. Use " + allowed + ".");
            this.allowed = allowed;
        }
    }
}
