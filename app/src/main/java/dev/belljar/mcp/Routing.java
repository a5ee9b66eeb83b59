package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Cancellation;
import dev.belljar.replica.Owned;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** How a transport reaches other replicas. It takes one message at a time, since those of a batch may have different owners. */
public interface Routing {
    /** For a process that is alone. */
    Routing NONE = new Routing() {};

    /**
     * Returns a call's result, from the replica that owns what it is for.
     *
     * @param answered takes the result out of another replica's JSON-RPC response
     */
    default ObjectNode call(
            Optional<Owned> owned,
            Supplier<JsonNode> message,
            Cancellation cancellation,
            Supplier<ObjectNode> here,
            Function<JsonNode, ObjectNode> answered) {
        return here.get();
    }

    /** Passes a notification to the other replicas that can be reached. */
    default void broadcast(JsonNode notification) {}

    /** Whether the client's next message may reach another replica. */
    default boolean hasReplicas() {
        return false;
    }
}
