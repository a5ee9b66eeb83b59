package dev.belljar.embedded;

import dev.belljar.Belljar;
import dev.belljar.approval.Approval;
import dev.belljar.approval.Approver;
import dev.belljar.attest.Receipts;
import dev.belljar.client.internal.Operation;
import dev.belljar.core.Caller;
import java.util.Map;

/** What the routes beside the tools answer, for a client in this process. */
record Operations(Belljar belljar, Caller caller) {
    Object perform(Operation operation, String name) {
        var approvals = belljar.approvals();
        var approver = Approver.of(caller);
        var receipts = belljar.receipts();
        return switch (operation) {
            case HEALTH -> belljar.health();
            case TOOLS -> Map.of("tools", belljar.tools().specs(caller));
            case PROJECTS -> Map.of("projects", belljar.tools().projectNames(caller));
            case ERASE_PROJECT -> belljar.eraseProject(caller, name);
            case ERASE_USER -> belljar.eraseUser(caller.account(), name);
            case SESSIONS -> Map.of("sessions", belljar.sessions().list(caller));
            case CLOSE_SESSION -> {
                belljar.sessions().close(caller, name);
                yield Map.of();
            }
            case APPROVALS ->
                Map.of(
                        "approvals",
                        approvals.pending(approver).stream()
                                .map(Approval::toJson)
                                .toList());
            case APPROVE, APPROVE_SESSION ->
                Map.of("answer", approvals.approve(approver, name, operation == Operation.APPROVE_SESSION));
            case DENY -> {
                approvals.deny(approver, name);
                yield Map.of();
            }
            case KEYS -> {
                receipts.prepareKey();
                yield receipts.jwks();
            }
            case RECEIPT -> receipts.require(caller, name);
            case RECEIPTS -> receipts.page(caller, Long.parseLong(name), Receipts.USUAL_PAGE_ENTRIES);
        };
    }
}
