package dev.belljar.diff;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Stream;

/** A file's text for a person to compare. Each byte that does not decode keeps a mark of its own, so lines that differ look different. */
final class Decoding {
    private static final int CHUNK = 8192;

    private Decoding() {}

    /** Stops soon after so many characters. As in a browser, a byte-order mark overrules the encoding. */
    static byte[] toUtf8(byte[] content, Charset chosen, long most) {
        var decoder = Stream.of(UTF_8, UTF_16LE, UTF_16BE)
                .filter(charset -> startsWith(content, "\uFEFF".getBytes(charset)))
                .findFirst()
                .orElse(chosen)
                .newDecoder();
        var in = ByteBuffer.wrap(content);
        var chunk = CharBuffer.allocate(CHUNK);
        var text = new StringBuilder();
        while (in.hasRemaining() && text.length() <= most) {
            var result = decoder.decode(in, chunk.clear(), true);
            text.append(chunk.flip());
            if (result.isError()) {
                text.append("⟦\\x").append(HexFormat.of().toHexDigits(in.get())).append('⟧');
            }
        }
        return text.toString().getBytes(UTF_8);
    }

    private static boolean startsWith(byte[] content, byte[] mark) {
        return content.length >= mark.length && Arrays.equals(content, 0, mark.length, mark, 0, mark.length);
    }
}
