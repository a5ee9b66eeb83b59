package dev.belljar.http;

import dev.belljar.approval.Approval;
import dev.belljar.approval.Approvals;
import dev.belljar.approval.Approver;
import dev.belljar.approval.Decision;
import dev.belljar.approval.Settled;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Doc;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Lists and answers an account's approvals, for a key whose scope is that alone. */
record ApprovalRoutes(Approvals approvals) {
    static final String LIST = "/v1/approvals";
    static final String APPROVE = LIST + "/{approval_id}/approve";
    static final String DENY = LIST + "/{approval_id}/deny";
    static final String SETTLED = LIST + "/settled";
    static final String COUNTS = "/v1/admin/approvals";

    private static final String SESSION = "session";

    record SettledList(
            @Doc("The latest 200, newest first. Each stays for an hour at least.")
            List<Settled> approvals) {}

    record Counts(
            @Doc("Those that have a call waiting, by name.") List<Count> accounts) {}

    record Count(String account, int waiting) {}

    SettledList settled(Caller caller) {
        return new SettledList(approvals.settled(Approver.of(caller)));
    }

    Counts counts() {
        return new Counts(approvals.pendingByAccount().entrySet().stream()
                .map(each -> new Count(each.getKey(), each.getValue()))
                .toList());
    }

    Object list(Caller caller) {
        return Map.of(
                "approvals",
                approvals.pending(Approver.of(caller)).stream()
                        .map(Approval::toJson)
                        .toList());
    }

    void approve(Context context, byte[] body, Caller caller) throws IOException {
        String id = PathNames.of(context);
        answered(context, id, approvals.approve(Approver.of(caller), id, isForSession(body)));
    }

    void deny(Context context, Caller caller) throws IOException {
        String id = PathNames.of(context);
        approvals.deny(Approver.of(caller), id);
        answered(context, id, Decision.NO);
    }

    /** Anything else is refused, since {"approve": false} must not be taken for a yes. */
    private static boolean isForSession(byte[] body) {
        var options = Json.parse(body, "The request body");
        if (options.isMissingNode()) {
            return false;
        }
        if (!options.isObject() || options.size() != (options.path(SESSION).isBoolean() ? 1 : 0)) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The body can only be empty, or {\"session\": true or false}. Nothing was changed.");
        }
        return options.path(SESSION).asBoolean();
    }

    private static void answered(Context context, String id, Decision decision) throws IOException {
        Replies.send(context.res(), 200, Json.object().put("approval_id", id).put("answer", decision.wireName()));
    }
}
