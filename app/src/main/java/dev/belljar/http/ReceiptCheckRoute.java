package dev.belljar.http;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.admission.RunQueue;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.attest.verify.ResultCheck;
import dev.belljar.attest.verify.SavedResult;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Doc;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.record.RunFilter;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds the record of a run against its receipt, as {@code belljar verify} would with this server's own keys. */
record ReceiptCheckRoute(Belljar belljar, RunQueue turns) {
    private static final int MAX_DIFFERENCES = 50;

    record Check(
            @Doc("Whether a key of this server signed the receipt, and the record agrees with it.")
            boolean verified,

            @Doc("The key that signed it; null if the signature does not hold.") @Nullable
            String keyId,

            @Doc("Its place in the account's chain; null if the signature does not hold.") @Nullable
            Long index,

            @Doc("Whether the record lacks code, output or files of the result, and so cannot agree.")
            boolean abridged,

            @Doc("A sentence for each fault: the first 50.") List<String> differences) {}

    void addTo(Router router) {
        router.scoped(Scope.TOOLS, "/v1/runs/{run_id}/check", this::answer, HandlerType.GET, HandlerType.HEAD);
    }

    private void answer(Context context, Caller caller) throws IOException {
        String runId = PathNames.of(context);
        Object checked;
        try (var _ = turns.acquire(caller.account(), new Cancellation())) {
            checked = check(caller, runId);
        }
        Replies.send(context.res(), 200, checked);
    }

    private Check check(Caller caller, String runId) {
        var run = belljar.runs().show(RunFilter.of(caller), runId);
        var receipt = run.attestation();
        if (receipt == null) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    "The run " + Text.quote(runId) + " has no receipt. A run gets one with attest: true.");
        }
        ObjectNode record = Json.MAPPER.valueToTree(run.summary());
        record.setAll(Json.MAPPER.<ObjectNode>valueToTree(run.content()));
        record.set("attestation", Json.MAPPER.valueToTree(receipt.envelope()));
        boolean abridged = run.content().abridged();
        var differences = new ArrayList<String>();
        if (run.content().closing() != null) {
            differences.add("The record has the closing text of a session's reply, which no receipt covers.");
        }
        try {
            var keys = KeySet.read(
                    new ByteArrayInputStream(Json.bytes(belljar.receipts().jwks())));
            var check = ResultCheck.open(SavedResult.of(record), keys);
            check.compare(difference -> {
                if (differences.size() < MAX_DIFFERENCES) {
                    differences.add(difference);
                }
            });
            var signed = check.statement();
            return new Check(
                    differences.isEmpty(), signed.keyId(), signed.link().index(), abridged, differences);
        } catch (Rejection e) {
            return new Check(false, null, null, abridged, List.of(e.getMessage()));
        }
    }
}
