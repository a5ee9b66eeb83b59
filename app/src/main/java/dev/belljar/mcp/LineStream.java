package dev.belljar.mcp;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A stream that ends at each line feed, until {@link #next} moves it on. So no line need be held whole. */
final class LineStream extends InputStream {
    private final InputStream source;
    private final byte[] buffer = new byte[64 * 1024];
    private int position;
    private int filled;
    private boolean atLineEnd = true;

    LineStream(InputStream source) {
        this.source = source;
    }

    /** Drops the rest of this line, and waits for another. False when the input has ended. */
    boolean next() throws IOException {
        transferTo(OutputStream.nullOutputStream());
        atLineEnd = !fill();
        return !atLineEnd;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (length == 0) {
            return 0;
        }
        int count = 0;
        atLineEnd = atLineEnd || !fill();
        while (!atLineEnd && count < length && position < filled) {
            byte next = buffer[position++];
            if (next == '\n') {
                atLineEnd = true;
            } else {
                into[offset + count++] = next;
            }
        }
        return count == 0 ? -1 : count;
    }

    private boolean fill() throws IOException {
        if (position == filled) {
            position = 0;
            filled = source.read(buffer);
        }
        return filled > 0;
    }
}
