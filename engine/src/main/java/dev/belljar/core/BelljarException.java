package dev.belljar.core;

import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

/** A refused call, or a failure of Belljar itself. A program that fails is a result, never this. */
public class BelljarException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;

    /** The message is shown to the caller: it names the argument, the limit and what to do. */
    public BelljarException(ErrorCode code, String message) {
        this(code, message, null);
    }

    public BelljarException(ErrorCode code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    public ErrorCode code() {
        return code;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    /** The body that every way in sends for this refusal. */
    public ObjectNode toJson() {
        var body = Json.object();
        body.putObject("error")
                .put("code", code.wireName())
                .put("message", getMessage())
                .put("retryable", code.retryable());
        return body;
    }
}
