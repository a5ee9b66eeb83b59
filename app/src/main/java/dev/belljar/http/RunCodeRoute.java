package dev.belljar.http;

import static io.javalin.http.HandlerType.POST;

import dev.belljar.config.RunCodeOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.sandboxfusion.RunCode;
import io.javalin.http.Context;
import java.io.IOException;
import org.eclipse.jetty.http.HttpStatus;

/** SandboxFusion's route. */
final class RunCodeRoute {
    static final String PATH = "/run_code";

    /** As much of a reply's output as {@link ReplyBacklog} allows for. */
    private static final long USUAL_OUTPUT = 2 << 20;

    private final RunCode runCode;
    private final Bodies bodies;
    private final Router router;
    private final Disconnects disconnects = new Disconnects();

    RunCodeRoute(RunCode runCode, Bodies bodies, Router router) {
        this.runCode = runCode;
        this.bodies = bodies;
        this.router = router;
    }

    void add() {
        runCode.account()
                .ifPresentOrElse(
                        account -> router.keyOptional(account, runCode.patience(), PATH, this::answer, POST),
                        () -> router.open(PATH, RunCodeRoute::refuse, POST));
    }

    /** The statuses that its callers know. Some of them try again after nothing but a 504. */
    static int status(ErrorCode code) {
        if (code.retryable()) {
            return HttpStatus.GATEWAY_TIMEOUT_504;
        }
        return code == ErrorCode.INVALID_ARGUMENT ? HttpStatus.UNPROCESSABLE_ENTITY_422 : code.httpStatus();
    }

    private void answer(Context context, Caller caller) throws IOException {
        if (CallHeaders.idempotencyKey(context.req()).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    PATH + " takes no " + CallHeaders.KEY + ", so nothing was run. Leave it out.");
        }
        var hold = router.hold(context.req(), new Cancellation());
        try (var in =
                bodies.ofTest(context.req(), runCode.largestStdin(), take -> hold.run(runCode.patience(), take))) {
            byte[] body = in.readAllBytes();
            try (var _ = disconnects.watch(context.req(), hold.cancellation())) {
                var reply = runCode.call(
                        Json.parse(body, "The request body"),
                        caller,
                        hold,
                        () -> router.admission().count(caller));
                in.holdReply(reply.outputLength() - USUAL_OUTPUT);
                Replies.stream(context.res(), reply);
            }
        }
    }

    private static void refuse(Context context) {
        throw new BelljarException(
                ErrorCode.NOT_FOUND,
                PATH + " is off. The operator can turn it on with " + RunCodeOptions.ACCOUNT.flag() + " NAME.");
    }
}
