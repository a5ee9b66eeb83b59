package dev.belljar;

import dev.belljar.core.Json;
import dev.belljar.record.RunContent;
import dev.belljar.record.RunSummary;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.Threads;
import dev.belljar.sandbox.linux.NativeProvider;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** What a new JVM must work out before its first run, whatever the settings. It changes nothing outside the process. */
public final class HeadStart {
    private HeadStart() {}

    /** Does it on another thread, in the order of need. A failure is met again by whoever needs that part. */
    public static void begin() {
        var _ = CompletableFuture.runAsync(
                () -> {
                    NativeProvider.link();
                    var _ = UUID.randomUUID();
                    Sandbox.learnMessages();
                    Json.learnToWrite(RunSummary.class, RunContent.class);
                },
                Threads.BLOCKING);
    }
}
