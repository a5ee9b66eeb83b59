package dev.belljar.replica;

import dev.belljar.core.Cancellation;
import java.util.Optional;

/** The id of something that lives in one replica's memory, such as a session. A request for it is forwarded there. */
public interface Owned {
    /** The id of the other replica that has it. Empty if this one does, or none. */
    Optional<String> owner();

    /** For a replica that is stopping: waits for the work under way, and lets go, so that another can take over. */
    void giveUp(Cancellation cancellation);
}
