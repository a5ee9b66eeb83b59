package dev.belljar.store.disk;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;

/** The data directory's disk had no room for a change. A smaller one may fit. */
public final class DiskFullException extends BelljarException {
    private static final long serialVersionUID = 1;

    public DiskFullException(String message, Throwable cause) {
        super(ErrorCode.UNAVAILABLE, message, cause);
    }
}
