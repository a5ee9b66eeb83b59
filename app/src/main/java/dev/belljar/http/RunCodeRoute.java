package dev.belljar.http;

import static io.javalin.http.HandlerType.POST;

import dev.belljar.config.RunCodeOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.tool.RunCode;
import io.javalin.http.Context;
import java.io.IOException;
import org.eclipse.jetty.http.HttpStatus;

/** SandboxFusion's route. */
record RunCodeRoute(RunCode runCode, Watched watched) {
    static final String PATH = "/run_code";

    void addTo(Router router) {
        runCode.account()
                .ifPresentOrElse(
                        account -> router.keyOptional(account, PATH, watched.route(this::answer), POST),
                        () -> router.open(PATH, RunCodeRoute::refuse, POST));
    }

    /** The statuses that its callers know. Some of them try again after nothing but a 504. */
    static int status(ErrorCode code) {
        if (code.retryable()) {
            return HttpStatus.GATEWAY_TIMEOUT_504;
        }
        return code == ErrorCode.INVALID_ARGUMENT ? HttpStatus.UNPROCESSABLE_ENTITY_422 : code.httpStatus();
    }

    private void answer(Context context, byte[] body, Caller caller, Cancellation disconnected) throws IOException {
        if (CallHeaders.idempotencyKey(context.req()).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    PATH + " takes no " + CallHeaders.KEY + ", so nothing was run. Leave it out.");
        }
        Replies.stream(context.res(), runCode.call(Json.parse(body, "The request body"), caller, disconnected));
    }

    private static void refuse(Context context) {
        throw new BelljarException(
                ErrorCode.NOT_FOUND,
                PATH + " is off. The operator can turn it on with " + RunCodeOptions.ACCOUNT.flag() + " NAME.");
    }
}
