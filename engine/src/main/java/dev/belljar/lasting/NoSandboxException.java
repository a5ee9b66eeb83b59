package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;

/** There is no such sandbox for this caller, or none that runs. */
public final class NoSandboxException extends BelljarException {
    private static final long serialVersionUID = 1;

    public NoSandboxException(String id) {
        super(ErrorCode.NOT_FOUND, "The sandbox " + Text.quote(id) + " was not found, or is not running.");
    }
}
