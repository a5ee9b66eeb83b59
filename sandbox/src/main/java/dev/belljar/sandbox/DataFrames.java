package dev.belljar.sandbox;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** The bytes of a stream's next DATA frames: so many of them, or all up to an empty frame. */
final class DataFrames extends InputStream {
    static final long UNTIL_EMPTY = Long.MAX_VALUE;

    private final Multiplexer.Stream stream;
    private final boolean sized;
    private long missing;
    private ByteBuffer chunk = ByteBuffer.allocate(0);

    DataFrames(Multiplexer.Stream stream, long size) {
        this.stream = stream;
        this.sized = size != UNTIL_EMPTY;
        this.missing = size;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (length > 0 && missing > 0 && !chunk.hasRemaining()) {
            chunk = ByteBuffer.wrap(stream.receive().expect(Frame.Kind.DATA).payload());
            if (sized && (chunk.remaining() == 0 || chunk.remaining() > missing)) {
                throw new IOException("it sent a file that is not of its size");
            }
            missing = chunk.hasRemaining() ? missing : 0;
        }
        if (missing == 0) {
            return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, chunk.remaining());
        chunk.get(into, offset, count);
        missing -= count;
        return count;
    }

    void skipTheRest() throws IOException {
        skipNBytes(missing);
    }
}
