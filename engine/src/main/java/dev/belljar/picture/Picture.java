package dev.belljar.picture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Optional;

/** An encoded picture of at most {@link #MAX_BYTES}, which fits in a reply. */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
public record Picture(String mimeType, byte[] data) {
    public static final int MAX_BYTES = 512_000;

    private static final int HEAD_BYTES = 12;

    /** Empty if the data is too long, or does not begin as a picture does. */
    public static Optional<Picture> of(byte[] data) {
        return typeOf(data).filter(_ -> data.length <= MAX_BYTES).map(type -> new Picture(type, data));
    }

    /** The MIME type of a PNG, JPEG, GIF or WebP, by its first bytes. */
    public static Optional<String> typeOf(byte[] head) {
        var text = new String(head, 0, Math.min(head.length, HEAD_BYTES), ISO_8859_1);
        if (text.startsWith("\u0089PNG\r\n\u001A\n")) {
            return Optional.of("image/png");
        } else if (text.startsWith("\u00FF\u00D8\u00FF")) {
            return Optional.of("image/jpeg");
        } else if (text.startsWith("GIF87a") || text.startsWith("GIF89a")) {
            return Optional.of("image/gif");
        }
        return text.startsWith("RIFF") && text.startsWith("WEBP", 8) ? Optional.of("image/webp") : Optional.empty();
    }
}
