package dev.belljar.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.attest.Receipts;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;

/** The published keys, and each account's chain. */
record ReceiptRoutes(Belljar belljar) {
    private static final String KEYS = "/.well-known/jwks.json";
    private static final String CHAIN = "/v1/attestations";

    void addTo(Router router) {
        router.open(KEYS, context -> Replies.send(context.res(), 200, keys()), HandlerType.GET, HandlerType.HEAD);
        router.scoped(Scope.TOOLS, CHAIN, this::page, HandlerType.GET, HandlerType.HEAD);
        router.scoped(Scope.TOOLS, CHAIN + "/{run_id}", this::one, HandlerType.GET, HandlerType.HEAD);
    }

    /** Old receipts stay verifiable while the private key is unusable. The reason names a path, so is not for strangers. */
    private JsonNode keys() {
        var receipts = belljar.receipts();
        try {
            receipts.prepareKey();
        } catch (BelljarException e) {
            if (receipts.jwks().path("keys").isEmpty()) {
                throw new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "This server has no usable signing key. `belljar signing-key jwks` tells its operator why.",
                        e);
            }
        }
        return receipts.jwks();
    }

    private void page(Context context, Caller caller) throws IOException {
        var query = new QueryValues(context, "cursor", "limit");
        long first = query.number("cursor", 0, Long.MAX_VALUE).orElse(0L);
        int limit = query.number("limit", 1, Receipts.MAX_PAGE_ENTRIES)
                .map(Long::intValue)
                .orElse(Receipts.USUAL_PAGE_ENTRIES);
        Replies.stream(context.res(), belljar.receipts().page(caller, first, limit));
    }

    private void one(Context context, Caller caller) throws IOException {
        Replies.stream(context.res(), belljar.receipts().require(caller, PathNames.of(context)));
    }
}
