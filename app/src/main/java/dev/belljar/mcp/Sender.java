package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import java.util.Optional;

/**
 * What a transport knows about the sender of a message.
 *
 * @param session within which its request ids are unique; without one, nothing can name its requests to cancel them
 * @param headers those of its HTTP request; absent on stdio
 * @param gone is cancelled when the transport can wait for its requests no longer
 * @param takesForms whether its {@code initialize} said that it can elicit
 * @param attests whether every run that can have a receipt is to have one
 */
record Sender(
        Caller caller,
        Optional<String> session,
        Optional<MirrorHeaders> headers,
        Cancellation gone,
        boolean takesForms,
        boolean attests,
        Routing routing,
        Outbox outbox) {
    interface Outbox {
        /** Sends a message ahead of the answer, unless there is no way to. May block, and never throws. */
        boolean send(JsonNode message);
    }
}
