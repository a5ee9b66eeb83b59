package dev.belljar.approval;

import dev.belljar.core.Caller;
import java.util.Optional;

/** Whose approvals someone may see and answer. What is absent is not narrowed. */
public record Approver(Optional<String> account, Optional<String> user) {
    /** Whoever can open the data directory. */
    public static final Approver OPERATOR = new Approver(Optional.empty(), Optional.empty());

    /** One user's, or those of the account and all of its users. */
    public static Approver of(Caller caller) {
        return new Approver(Optional.of(caller.account()), caller.user());
    }
}
