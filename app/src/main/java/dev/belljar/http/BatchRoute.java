package dev.belljar.http;

import static io.javalin.http.HandlerType.POST;

import dev.belljar.account.Scope;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.grading.BatchRequest;
import dev.belljar.grading.Grader;
import dev.belljar.grading.JobFile;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Grading over HTTP. The request's thread takes the body in, while another grades what has come and sends the results. */
final class BatchRoute {
    private static final String PATH = "/v1/batch";
    private static final String TYPE = "application/x-ndjson";

    private final Grader grader;
    private final Bodies bodies;
    private final Disconnects disconnects = new Disconnects();

    BatchRoute(Grader grader, Bodies bodies) {
        this.grader = grader;
        this.bodies = bodies;
    }

    void addTo(Router router) {
        router.scoped(Scope.TOOLS, PATH, this::answer, POST);
    }

    private void answer(Context context, Caller caller) throws IOException {
        var request = request(context, caller);
        var cancellation = request.cancellation();
        var exchange = Exchange.of(context.req());
        try (var body = bodies.ofBatch(context.req());
                var jobs = grader.spool();
                var _ = exchange.onStop(() -> Thread.startVirtualThread(cancellation::cancel))) {
            grader.requireBackend(cancellation);
            begin(context);
            var graded = CompletableFuture.runAsync(
                    () -> grade(jobs, request, exchange, context.res()), Thread::startVirtualThread);
            jobs.fill(body, cancellation);
            if (Bodies.isUnread(context.req())) {
                bodies.discard(context.req());
            }
            try (var _ = disconnects.watch(context.req(), cancellation)) {
                graded.join();
            }
        }
    }

    private static BatchRequest request(Context context, Caller caller) {
        if (CallHeaders.idempotencyKey(context.req()).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "A batch takes no " + CallHeaders.KEY + ", so nothing was run. Leave it out, and after a break send"
                            + " the jobs that have no result.");
        }
        var query = new QueryValues(context, "jobs", "include_output", "record");
        return new BatchRequest(
                caller,
                query.number("jobs", 1, BatchRequest.MAX_PARALLELISM)
                        .map(Long::intValue)
                        .orElseGet(BatchRequest::usualParallelism),
                query.flag("include_output"),
                query.flag("record"),
                new Cancellation());
    }

    private static void begin(Context context) throws IOException {
        // This answers Expect: 100-continue, for which it is too late once the response has begun.
        var _ = context.req().getInputStream();
        // Generated clients know no JSON Lines, so the OpenAPI document offers plain text too.
        boolean plain = "text/plain".equals(context.req().getHeader("Accept"));
        Replies.begin(context.res(), 200, plain ? "text/plain; charset=utf-8" : TYPE);
        // Else nginx holds the lines back.
        context.res().setHeader("X-Accel-Buffering", "no");
        context.res().flushBuffer();
    }

    /** The status has left, so a batch that ends early says that in a last line, which has no line number. */
    private void grade(JobFile jobs, BatchRequest request, Exchange exchange, HttpServletResponse response) {
        try {
            try {
                grader.grade(jobs, _ -> true, request, result -> send(response, result));
                if (request.cancellation().isCancelled()) {
                    throw exchange.isStopped() ? Drain.refusal() : halfClosed();
                }
            } catch (RuntimeException e) {
                var refusal = exchange.refuse(Errors.shown(e));
                send(response, Json.object().set("error", refusal.toJson().path("error")));
            }
        } catch (IOException e) {
            exchange.abandon();
        }
    }

    private static BelljarException halfClosed() {
        return new BelljarException(
                ErrorCode.INVALID_ARGUMENT,
                "The batch was cancelled, since its client closed the connection. Keep both directions open.");
    }

    private static void send(HttpServletResponse response, Object line) throws IOException {
        var out = response.getOutputStream();
        Json.write(out, line);
        out.write('\n');
        response.flushBuffer();
    }
}
