package dev.belljar.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.record.IdempotentCalls;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collections;
import java.util.Optional;
import java.util.stream.Stream;

/** The headers that say how a call is to be made. */
final class CallHeaders {
    static final String KEY = "Idempotency-Key";
    static final String REPLAYED = "Idempotent-Replayed";

    private static final String MODE = "X-Agent-Mode";

    private CallHeaders() {}

    /** Other modes are other programs' business. */
    static boolean attests(HttpServletRequest request) {
        return Collections.list(request.getHeaders(MODE)).stream()
                .flatMap(value -> Stream.of(value.split(",")))
                .anyMatch(mode -> mode.strip().equalsIgnoreCase("engineer"));
    }

    /** The header's specification has the key in quotation marks, and most clients send it bare. */
    static Optional<String> idempotencyKey(HttpServletRequest request) {
        return Authenticator.single(request, KEY).map(key -> key.replaceFirst("^\"(.*)\"$", "$1"));
    }

    /** For a route that would do its work again at a retry, where the header's sender expects that it will not. */
    static void refuseIdempotencyKey(HttpServletRequest request) {
        if (idempotencyKey(request).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "This route takes no " + KEY + ", so nothing was done. Leave it out. It is for " + Routes.TOOLS
                            + "/NAME and for files.");
        }
    }

    static JsonNode mark(HttpServletResponse response, IdempotentCalls.Outcome outcome) {
        if (outcome.replayed()) {
            response.setHeader(REPLAYED, "true");
        }
        return outcome.reply();
    }
}
