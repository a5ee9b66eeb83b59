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
}
