package dev.belljar.sandbox;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** A guest that is slow to read must not hold the carrier of a virtual thread that writes to it. */
final class OffCarrier extends FilterOutputStream {
    OffCarrier(OutputStream toGuest) {
        super(toGuest);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        var _ = Threads.offCarrier(() -> {
            out.write(bytes, offset, length);
            return length;
        });
    }
}
