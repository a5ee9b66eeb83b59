package dev.belljar.approval;

import java.util.Optional;

/** Whom a way in can ask about a call, there and then. */
public interface Person {
    /** The call needs an approval. */
    Person NOBODY = _ -> Optional.empty();

    /** Whoever would be asked has just typed the call. Never for text that a model or a program supplied. */
    Person AUTHOR = _ -> Optional.of(Decision.ONCE);

    /** May block. Empty if there is no answer, for whatever reason. */
    Optional<Decision> ask(Proposal proposal);

    /** Whether the call has been put to them already. Their answer holds then, even if its session is trusted by now. */
    default boolean wasAsked() {
        return false;
    }

    /** Their answer was not acted on, and is to count once more, for the same call on another replica. */
    default void giveBack() {}
}
