package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;

/** Tells a client that asked for progress that its call is alive. The clock drives it, since a run may be silent. */
final class ProgressReports {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final RpcRequest request;
    private final JsonNode token;
    private final long startedAt = System.nanoTime();

    private ProgressReports(RpcRequest request) {
        this.request = request;
        this.token = request.meta("progressToken");
    }

    static Heartbeat start(RpcRequest request) {
        return new Heartbeat(INTERVAL, new ProgressReports(request)::send);
    }

    private void send() {
        if (!RpcRequest.isId(token) || request.cancellation().isCancelled()) {
            return;
        }
        // Beats are at least a second apart, so the figure rises each time, as the protocol demands.
        long seconds = Duration.ofNanos(System.nanoTime() - startedAt).toSeconds();
        var notification = RpcResponse.envelope().put("method", "notifications/progress");
        notification
                .putObject("params")
                .put("progress", seconds)
                .put("message", "Waiting or running for " + seconds + " s")
                .set("progressToken", token);
        request.peer().outbox().send(notification);
    }
}
