package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;

/** The first bytes of one output stream. Not safe for use by two threads. */
final class OutputCapture {
    record Text(String text, boolean truncated) {}

    private final int limit;
    private byte[] bytes = new byte[0];
    private int size;
    private boolean dropped;

    OutputCapture(ByteSize limit) {
        this.limit = Math.toIntExact(limit.bytes());
    }

    void append(byte[] chunk) {
        int kept = Math.min(chunk.length, limit - size);
        dropped |= kept < chunk.length;
        if (size + kept > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.min(limit, 2 * (size + kept)));
        }
        System.arraycopy(chunk, 0, bytes, size, kept);
        size += kept;
    }

    int size() {
        return size;
    }

    byte[] slice(int from, int to) {
        return Arrays.copyOfRange(bytes, from, to);
    }

    /** The text is within the limit as UTF-8, although one invalid byte becomes three, and ends on a whole character. */
    Text text() {
        var characters = CharBuffer.allocate(size);
        UTF_8.newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .decode(ByteBuffer.wrap(bytes, 0, size), characters, !dropped);
        characters.flip();
        var room = ByteBuffer.allocate((int) Math.min(limit, 3L * size));
        boolean cut = UTF_8.newEncoder().encode(characters, room, true).isOverflow();
        return new Text(characters.flip().toString(), dropped || cut);
    }
}
