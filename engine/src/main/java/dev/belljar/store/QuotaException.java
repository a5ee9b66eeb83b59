package dev.belljar.store;

import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;

/** Ends a transaction that would pass a quota. The store completes the command that it advises, so that it can be pasted. */
public final class QuotaException extends BelljarException {
    private static final long serialVersionUID = 1;

    private final String command;
    private final String effect;

    /** The message is {@code problem `belljar command FLAGS` effect}. */
    public QuotaException(String problem, String command, String effect) {
        super(ErrorCode.QUOTA_EXCEEDED, problem);
        this.command = command;
        this.effect = effect;
    }

    BelljarException advising(Settings settings) {
        return new BelljarException(code(), getMessage() + " " + settings.command(command) + " " + effect, this);
    }
}
