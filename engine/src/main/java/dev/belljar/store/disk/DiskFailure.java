package dev.belljar.store.disk;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.io.IOException;

/** The data directory could not be read or written. {@code DiskSpace} finds out whether that is for want of space. */
public final class DiskFailure extends BelljarException {
    private static final long serialVersionUID = 1;

    public DiskFailure(IOException cause) {
        super(
                ErrorCode.UNAVAILABLE,
                "Belljar's data directory cannot be used: " + Text.reason(cause) + ". Nothing was changed.",
                cause);
    }
}
