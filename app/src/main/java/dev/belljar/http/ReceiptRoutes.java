package dev.belljar.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.attest.Receipts;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.Set;

/** The published keys, and each account's chain. */
record ReceiptRoutes(Belljar belljar) {
    private static final String KEYS = "/.well-known/jwks.json";
    private static final String CHAIN = "/v1/attestations";
    private static final String CURSOR = "cursor";
    private static final String LIMIT = "limit";
    private static final int USUAL_LIMIT = 100;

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
        context.queryParamMap().forEach((name, values) -> {
            if (!Set.of(CURSOR, LIMIT).contains(name) || values.size() != 1) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The query cannot have " + Text.quote(name) + " so. It takes cursor and limit, once each.");
            }
        });
        long first = number(context, CURSOR, 0, Long.MAX_VALUE, 0, "a page's next_cursor, or an index of the chain");
        int most = Receipts.MAX_PAGE_ENTRIES;
        long limit = number(context, LIMIT, 1, most, USUAL_LIMIT, "a whole number from 1 to " + most);
        Replies.stream(context.res(), belljar.receipts().page(caller, first, (int) limit));
    }

    private void one(Context context, Caller caller) throws IOException {
        String runId = PathNames.of(context);
        Replies.stream(
                context.res(),
                belljar.receipts()
                        .locate(caller, runId)
                        .orElseThrow(() -> new BelljarException(
                                ErrorCode.NOT_FOUND, "You have no receipt of the run " + Text.quote(runId) + ".")));
    }

    private static long number(Context context, String name, long least, long most, long usual, String expected) {
        String text = context.queryParam(name);
        if (text == null || text.isEmpty()) {
            return usual;
        }
        long number = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
        if (number < least || number > most) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, name + " cannot be " + Text.quote(text) + ". Give " + expected + ".");
        }
        return number;
    }
}
