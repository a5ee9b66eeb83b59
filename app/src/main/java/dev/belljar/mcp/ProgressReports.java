package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;

/** Tells a client that asked for progress that its call is alive. The clock drives it, since a run may be silent. */
final class ProgressReports {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final Request request;
    private final JsonNode token;
    private final long startedAt = System.nanoTime();

    private ProgressReports(Request request) {
        this.request = request;
        this.token = request.meta("progressToken");
    }

    static Heartbeat start(Request request) {
        return new Heartbeat(INTERVAL, new ProgressReports(request)::send);
    }

    private void send() {
        if (!Request.isId(token) || request.cancellation().isCancelled()) {
            return;
        }
        // Beats are at least a second apart, so the figure rises each time, as the protocol demands.
        long seconds = Duration.ofNanos(System.nanoTime() - startedAt).toSeconds();
        var notification = Answer.envelope().put("method", "notifications/progress");
        notification
                .putObject("params")
                .put("progress", seconds)
                .put("message", "Waiting or running for " + seconds + " s")
                .set("progressToken", token);
        request.peer().outbox().send(notification);
    }
}
