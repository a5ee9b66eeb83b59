package dev.belljar.replica;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;

/** Another replica has what the call is for. Nothing has been done, and the call is to go there. */
public final class OwnedElsewhere extends BelljarException {
    private static final long serialVersionUID = 1;

    public OwnedElsewhere() {
        super(
                ErrorCode.UNAVAILABLE,
                "What this call is for has just moved to another replica. Nothing was run. Try again.");
    }
}
