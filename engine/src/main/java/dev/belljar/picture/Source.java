package dev.belljar.picture;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import javax.imageio.stream.ImageInputStreamImpl;

/** A picture's bytes for a decoder, with a deadline. ImageIO's own streams would keep a copy, in memory or in a file. */
final class Source extends ImageInputStreamImpl {
    @FunctionalInterface
    interface Content {
        int read(ByteBuffer into, long position) throws IOException;

        static Content of(byte[] bytes) {
            return (into, position) -> {
                int count = (int) Math.min(into.remaining(), bytes.length - position);
                into.put(bytes, (int) position, count);
                return count;
            };
        }

        default void fill(ByteBuffer into, long position) throws IOException {
            while (into.hasRemaining()) {
                if (read(into, position + into.position()) <= 0) {
                    throw new EOFException("it is shorter than its size");
                }
            }
        }
    }

    private final Content content;
    private final long size;
    private final long deadline;
    private final byte[] window = new byte[1 << 16];
    private long windowStart;
    private long windowEnd;
    private long end;

    Source(Content content, long size, Duration limit) {
        this.content = content;
        this.size = size;
        this.end = size;
        this.deadline = System.nanoTime() + limit.toNanos();
    }

    /** For a decoder's loops too, since a few bytes can stand for much work. */
    void checkDeadline() {
        if (System.nanoTime() - deadline > 0) {
            throw new IllegalStateException("it takes too long to decode");
        }
    }

    /** Hides what lies beyond, until this is called again. */
    void endAt(long position) {
        end = Math.min(position, size);
    }

    @Override
    public long length() {
        return size;
    }

    @Override
    public int read() throws IOException {
        return load() ? window[(int) (streamPos++ - windowStart)] & 0xFF : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        int done = 0;
        // ImageIO takes a short read of a number for the end of the stream.
        while (done < length && load()) {
            int count = (int) Math.min(length - done, windowEnd - streamPos);
            System.arraycopy(window, (int) (streamPos - windowStart), into, offset + done, count);
            streamPos += count;
            done += count;
        }
        return done == 0 && length > 0 ? -1 : done;
    }

    private boolean load() throws IOException {
        if (streamPos >= end) {
            return false;
        }
        if (streamPos < windowStart || streamPos >= windowEnd) {
            checkDeadline();
            windowStart = streamPos;
            windowEnd = Math.min(size, streamPos + window.length);
            content.fill(ByteBuffer.wrap(window, 0, (int) (windowEnd - windowStart)), windowStart);
        }
        return true;
    }
}
