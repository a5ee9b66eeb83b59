package dev.belljar.core;

import java.util.Locale;

/** Why a call was refused. */
public enum ErrorCode {
    INVALID_ARGUMENT(400),
    UNAUTHORIZED(401),
    FORBIDDEN(403),
    CONFIRMATION_REQUIRED(403),
    QUOTA_EXCEEDED(403),
    NOT_FOUND(404),
    CONFLICT(409),
    TOO_LARGE(413),
    BUSY(429),
    INTERNAL(500),
    UNAVAILABLE(503);

    private final int httpStatus;

    ErrorCode(int httpStatus) {
        this.httpStatus = httpStatus;
    }

    public int httpStatus() {
        return httpStatus;
    }

    /** Whether the same call may succeed later. */
    public boolean retryable() {
        return this == BUSY || this == UNAVAILABLE;
    }

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
