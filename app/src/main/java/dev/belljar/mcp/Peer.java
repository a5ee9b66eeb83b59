package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * What a transport knows about the sender of a message.
 *
 * @param session within which its request ids are unique; without one, nothing can name its requests to cancel them
 * @param headers those of its HTTP request; absent on stdio
 * @param gone is cancelled when the transport can wait for its requests no longer
 * @param outbox sends it a message ahead of the answer; may block, and never throws
 */
record Peer(
        Caller caller,
        Optional<String> session,
        Optional<MirrorHeaders> headers,
        Cancellation gone,
        Consumer<JsonNode> outbox) {}
