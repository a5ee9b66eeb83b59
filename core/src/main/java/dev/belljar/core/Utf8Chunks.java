package dev.belljar.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;

/** Decodes UTF-8 that arrives in pieces, holding back a character until its last byte has come. */
public final class Utf8Chunks {
    private final CharsetDecoder decoder = UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
    private ByteBuffer rest = ByteBuffer.allocate(0);

    public String decode(byte[] chunk) {
        rest = ByteBuffer.allocate(rest.remaining() + chunk.length)
                .put(rest)
                .put(chunk)
                .flip();
        return take(false);
    }

    /** U+FFFD if the bytes ended inside a character, else nothing. */
    public String finish() {
        return take(true);
    }

    private String take(boolean last) {
        var text = CharBuffer.allocate(rest.remaining());
        decoder.decode(rest, text, last);
        return text.flip().toString();
    }
}
