package dev.belljar.client.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A way to an engine, over HTTP or in this process. Each method makes one attempt, answers in the JSON of the HTTP API,
 * and throws {@link Failure}, or {@link java.util.concurrent.CancellationException} once it has been cancelled.
 */
public interface Transport extends AutoCloseable {
    /**
     * What every operation has.
     *
     * @param key an idempotency key
     * @param cancelled completes when the caller gives up. A transport completes it when the thread is interrupted
     */
    record Context(Optional<String> user, Optional<String> key, CompletableFuture<Void> cancelled) {}

    /** Both are called on the caller's thread, with whole characters. */
    record Output(Consumer<String> stdout, Consumer<String> stderr) {}

    /** Its size is negative if that is not known. */
    record Upload(InputStream content, long size) {}

    record Content(InputStream bytes, int version, long size, Optional<String> sha256) {}

    /** A request in E2B's protocol. With {@code inMemory}, its reply is held to the client's limit. */
    record Raw(String method, String route, Map<String, String> headers, InputStream body, boolean inMemory) {}

    /** Reads the body of a reply that is no refusal. */
    interface Reader<T> {
        T from(InputStream body) throws IOException;
    }

    default <T> T toSandboxes(Context context, Raw request, Reader<T> reader) {
        throw Failure.of("invalid_argument", "Persistent sandboxes need a server. Use BelljarClient.connect.", null);
    }

    /** Whether a reply can be lost on its way, so that only an idempotency key makes a second attempt safe. */
    boolean isRemote();

    JsonNode call(Context context, String tool, JsonNode arguments, Output output);

    /** Makes the call, and gives the result of MCP's {@code tools/call}. */
    JsonNode present(Context context, String tool, JsonNode arguments);

    /** The name is what the operation is about, and empty if it takes none. */
    JsonNode perform(Context context, Operation operation, String name);

    JsonNode upload(Context context, String project, String path, Upload upload);

    Content download(Context context, String project, String path, OptionalInt version);

    @Override
    void close();
}
