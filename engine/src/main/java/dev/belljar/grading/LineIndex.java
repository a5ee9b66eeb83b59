package dev.belljar.grading;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Finds the lines of a file that are not blank, without holding any. Used by one thread. */
public final class LineIndex {
    private static final int CHUNK = 32 << 10;
    private static final int HASH_DIGITS = 16;
    private static final int[] BYTE_ORDER_MARK = {0xEF, 0xBB, 0xBF};
    private static final int[] GZIP = {0x1F, 0x8B};

    /** Where a line lies, without the white space around it or a byte-order mark, as joined files have on any line. */
    public record Line(JobFile file, long number, long from, long to) {
        public long length() {
            return to - from;
        }

        /** The caller has checked its length. */
        public byte[] read() {
            byte[] bytes = new byte[Math.toIntExact(length())];
            for (int at = 0; at < bytes.length; ) {
                // In pieces, since the JDK keeps a native buffer of each read's size.
                at += file.read(from + at, ByteBuffer.wrap(bytes, at, Math.min(CHUNK, bytes.length - at)));
            }
            return bytes;
        }
    }

    private final JobFile file;
    private final ByteBuffer buffer = ByteBuffer.allocate(CHUNK).limit(0);
    private long position;
    private long number;
    private int first;

    public LineIndex(JobFile file) {
        this.file = file;
    }

    /** What a result has as its {@code job_hash}. */
    public static String hash(byte[] line) {
        return Sha256.of(line).substring(0, HASH_DIGITS);
    }

    /** Waits for a whole line. Empty at the end. */
    public Optional<Line> next() {
        for (int each = 0; each >= 0; ) {
            number++;
            long start = position;
            long from = -1;
            long to = -1;
            int marked = 0;
            for (each = nextByte(); each >= 0 && each != '\n'; each = nextByte()) {
                if (position - start == marked + 1
                        && marked < BYTE_ORDER_MARK.length
                        && each == BYTE_ORDER_MARK[marked]) {
                    marked++;
                } else if (each != ' ' && each != '\t' && each != '\r') {
                    // Half of a mark stays in the line, for the parser to refuse.
                    from = from >= 0 ? from : marked % BYTE_ORDER_MARK.length == 0 ? position - 1 : start;
                    to = position;
                }
            }
            if (from >= 0) {
                return Optional.of(new Line(file, number, from, to));
            }
        }
        return Optional.empty();
    }

    private int nextByte() {
        if (!buffer.hasRemaining()) {
            int count = file.read(position, buffer.clear());
            buffer.flip();
            if (count < 0) {
                return -1;
            }
        }
        int next = Byte.toUnsignedInt(buffer.get());
        // No UTF-8 has these, and UTF-16 begins with them. Its line feeds would cut every character in half.
        if (position++ == 0 && next >= 0xFE) {
            throw new BelljarException(ErrorCode.INVALID_ARGUMENT, "The file is UTF-16 or UTF-32. Save it as UTF-8.");
        }
        if (position == 2 && first == GZIP[0] && next == GZIP[1]) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "The file is compressed with gzip. Unpack it first.");
        }
        first = position == 1 ? next : first;
        return next;
    }
}
