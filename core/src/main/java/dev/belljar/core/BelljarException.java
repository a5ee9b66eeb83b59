package dev.belljar.core;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A refused call, or a failure of Belljar itself. A program that fails is a result, never this. */
public class BelljarException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;
    private long retryAfterSeconds = 1;

    /** The message is shown to the caller: it names the argument, the limit and what to do. */
    public BelljarException(ErrorCode code, String message) {
        this(code, message, null);
    }

    public BelljarException(ErrorCode code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** For a cause that is known to pass after the wait, which is added to the message. */
    public static BelljarException busy(String cause, Duration wait) {
        long seconds = Math.max(1, wait.plusSeconds(1).minusNanos(1).toSeconds());
        var refusal = new BelljarException(ErrorCode.BUSY, cause + " Try again in " + seconds + " s.");
        refusal.retryAfterSeconds = seconds;
        return refusal;
    }

    /** How long to wait before repeating a call whose refusal is retryable. */
    public long retryAfterSeconds() {
        return retryAfterSeconds;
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
