package dev.belljar.peer;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** A few callers, each of which has attested runs write files, and repeats a call that fails with its idempotency key. */
final class Load {
    private static final int CALLERS = 6;
    private static final int MOST_CALLS = 400;

    /** The results, by the file that each wrote. It holds its own name. */
    final Map<String, JsonNode> acknowledged = new ConcurrentHashMap<>();

    private final Client client;
    private final AtomicInteger sent = new AtomicInteger();

    Load(Client client) {
        this.client = client;
    }

    void runUntil(BooleanSupplier enough) throws Exception {
        var _ = Cluster.together(CALLERS, caller -> {
            while (!enough.getAsBoolean() && sent.get() < MOST_CALLS) {
                write("f" + sent.incrementAndGet());
            }
            return caller;
        });
    }

    private void write(String file) throws InterruptedException {
        var arguments = Map.of(
                "language", "bash", "code", "printf " + file + " >" + file, "input_files", List.of(), "attest", true);
        while (!acknowledged.containsKey(file)) {
            try {
                var answer = client.with("Idempotency-Key", file).call(ToolNames.CODE_EXECUTE, arguments);
                if (answer.status() != 502 && answer.status() != 503) {
                    acknowledged.put(file, answer.ok());
                }
            } catch (IOException e) {
                // The proxy passes on a connection that broke, too.
            }
        }
    }
}
