package dev.belljar.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.Arrays;

/** Another replica's refusal, which the caller gets word for word. */
final class RelayedRefusal extends BelljarException {
    private static final long serialVersionUID = 1;

    private final ObjectNode body;
    private final long retryAfterSeconds;

    RelayedRefusal(ObjectNode body, long retryAfterSeconds) {
        super(code(body.at("/error/code")), body.at("/error/message").asText());
        this.body = body;
        this.retryAfterSeconds = retryAfterSeconds;
    }

    @Override
    public long retryAfterSeconds() {
        return retryAfterSeconds;
    }

    @Override
    public ObjectNode toJson() {
        return body.deepCopy();
    }

    /** In a rollout, the other may know a code that this one does not. */
    private static ErrorCode code(JsonNode name) {
        return Arrays.stream(ErrorCode.values())
                .filter(code -> code.wireName().equals(name.asText()))
                .findFirst()
                .orElse(ErrorCode.INTERNAL);
    }
}
