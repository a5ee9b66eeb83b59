package dev.belljar.record;

import dev.belljar.core.Caller;
import dev.belljar.egress.Access;
import java.time.Instant;
import java.util.Optional;

/**
 * Whose run this is, what it may reach, and how it is to be recorded.
 *
 * @param code as the caller sent it, which may differ from what the sandbox is given; empty if the caller sent none
 * @param folder where the code begins, where that is not the sandbox's working directory
 * @param claim the call's hold on its idempotency key
 * @param keepsText whether its record may have its code, output and warnings
 */
public record RunOrder(
        Caller caller,
        String tool,
        String code,
        Optional<String> folder,
        Optional<Receipt> receipt,
        Optional<IdempotencyClaim> claim,
        Instant began,
        boolean keepsText,
        Access access) {
    /** The wish for a receipt. */
    public record Receipt(Optional<String> nonce) {}

    public static RunOrder of(Caller caller, String tool) {
        return new RunOrder(
                caller,
                tool,
                "",
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Instant.now(),
                true,
                Access.NONE);
    }

    public RunOrder withCode(String sent) {
        return new RunOrder(caller, tool, sent, folder, receipt, claim, began, keepsText, access);
    }

    public RunOrder in(String start) {
        return new RunOrder(caller, tool, code, Optional.of(start), receipt, claim, began, keepsText, access);
    }

    public RunOrder withReceipt(Optional<Receipt> wanted) {
        return new RunOrder(caller, tool, code, folder, wanted, claim, began, keepsText, access);
    }

    public RunOrder under(Optional<IdempotencyClaim> held) {
        return new RunOrder(caller, tool, code, folder, receipt, held, began, keepsText, access);
    }

    public RunOrder withoutText() {
        return new RunOrder(caller, tool, code, folder, receipt, claim, began, false, access);
    }

    public RunOrder within(Access allowed) {
        return new RunOrder(caller, tool, code, folder, receipt, claim, began, keepsText, allowed);
    }
}
