package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;

/** Ends a transaction that would pass a quota. The store completes the command that it advises, so that it can be pasted. */
public final class QuotaException extends BelljarException {
    private static final long serialVersionUID = 1;

    /** The one way to free space that needs only a key. */
    public static final String ERASING = "erasing a project (POST /v1/projects/NAME/erase)";

    private final String command;
    private final String effect;

    /** The message is {@code problem `belljar command FLAGS` effect}. */
    public QuotaException(String problem, String command, String effect) {
        super(ErrorCode.QUOTA_EXCEEDED, problem);
        this.command = command;
        this.effect = effect;
    }

    BelljarException advising(RemedyText advice) {
        return new BelljarException(code(), advice.forCaller(getMessage(), command, effect), this);
    }
}
