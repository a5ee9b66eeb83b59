package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Progress;
import java.io.IOException;
import java.time.Duration;

/** Thins the engine's many messages about a pull to a line for each finished layer, and one every two seconds. */
public final class PullReport {
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final int MEBIBYTE = 1 << 20;

    private final Progress progress;
    private long quietUntil = System.nanoTime();
    private String error = "";

    public PullReport(Progress progress) {
        this.progress = progress;
    }

    /** Returns whether the pull goes on. Its failure comes as a message, long after the status 200. */
    public boolean accept(JsonNode message) {
        error = message.at("/errorDetail/message").asText(message.path("error").asText(""));
        String status = message.path("status").asText();
        String line = "Layer " + message.path("id").asText() + ": " + status;
        long total = message.at("/progressDetail/total").asLong();
        if (status.endsWith(" complete") || status.startsWith("Retrying in 1 ")) {
            progress.report(line);
        } else if (total > 0 && System.nanoTime() - quietUntil >= 0) {
            quietUntil = System.nanoTime() + INTERVAL.toNanos();
            long done = message.at("/progressDetail/current").asLong();
            progress.report(line + ", " + done / MEBIBYTE + " of " + Math.ceilDiv(total, MEBIBYTE) + " MiB");
        }
        return error.isEmpty();
    }

    public void requireSuccess() throws IOException {
        if (!error.isEmpty()) {
            throw new IOException(error);
        }
    }
}
