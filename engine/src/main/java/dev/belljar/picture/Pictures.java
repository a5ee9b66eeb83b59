package dev.belljar.picture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells pictures from other files, and makes them small enough for a reply. */
public final class Pictures {
    public static final int MAX_BYTES = 512_000;

    static final String PNG = "image/png";
    static final String JPEG = "image/jpeg";
    static final String GIF = "image/gif";
    static final String WEBP = "image/webp";

    private static final Logger LOG = LoggerFactory.getLogger(Pictures.class);
    private static final int HEAD_BYTES = 16;
    private static final long MAX_SOURCE_BYTES = 128 << 20;
    private static final Duration DECODE_LIMIT = Duration.ofSeconds(15);
    private static final Duration WAIT_LIMIT = Duration.ofSeconds(60);

    /** A scaling holds up to 40 MB of heap. */
    private static final Semaphore ONE_AT_A_TIME = new Semaphore(1, true);

    static {
        // With DISPLAY set, the JDK would load X's libraries. An application around the engine may have its own say.
        System.getProperties().putIfAbsent("java.awt.headless", "true");
    }

    private Pictures() {}

    /** By the first 16 bytes: PNG, JPEG, GIF or WebP. */
    public static Optional<String> mimeType(byte[] head) {
        var text = new String(head, 0, Math.min(head.length, HEAD_BYTES), ISO_8859_1);
        if (text.startsWith("\u0089PNG\r\n\u001A\n")) {
            return Optional.of(PNG);
        } else if (text.startsWith("\u00FF\u00D8\u00FF")) {
            return Optional.of(JPEG);
        } else if (text.startsWith("GIF87a") || text.startsWith("GIF89a")) {
            return Optional.of(GIF);
        }
        return text.startsWith("RIFF") && text.startsWith("WEBP", 8) ? Optional.of(WEBP) : Optional.empty();
    }

    /**
     * The whole content, unchanged if it is at most {@link #MAX_BYTES}, and else scaled to fit, on white, as a PNG or a
     * JPEG. The channel is left open, at any position.
     *
     * @return empty if it is no picture, or cannot be scaled: it is WebP, damaged, over 128 MiB or 100 megapixels, or
     *     takes over 15 seconds to decode
     */
    public static Optional<Picture> fit(SeekableByteChannel content) {
        try {
            return fit(content.size(), (into, at) -> content.position(at).read(into), DECODE_LIMIT);
        } catch (IOException e) {
            LOG.debug("A picture could not be read", e);
            return Optional.empty();
        }
    }

    /** As {@link #fit(SeekableByteChannel)}. */
    public static Optional<Picture> fit(byte[] content) {
        return fit(content, DECODE_LIMIT);
    }

    static Optional<Picture> fit(byte[] content, Duration limit) {
        return fit(content.length, Source.Content.of(content), limit);
    }

    private static Optional<Picture> fit(long size, Source.Content content, Duration limit) {
        try {
            var type = mimeType(first(HEAD_BYTES, size, content));
            if (type.isEmpty() || size > MAX_SOURCE_BYTES) {
                return Optional.empty();
            } else if (size <= MAX_BYTES) {
                return Optional.of(new Picture(type.get(), first(MAX_BYTES, size, content)));
            } else if (type.get().equals(WEBP) || !ONE_AT_A_TIME.tryAcquire(WAIT_LIMIT.toSeconds(), TimeUnit.SECONDS)) {
                return Optional.empty();
            }
            try (var source = new Source(content, size, limit)) {
                return Optional.of(Encoder.fit(decode(type.get(), source), type.get()));
            } finally {
                ONE_AT_A_TIME.release();
            }
        } catch (IOException | RuntimeException | LinkageError e) {
            // Damage ends a decoder with any unchecked exception, and a cut-down JDK may lack the imaging libraries.
            LOG.debug("A picture could not be scaled", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }

    private static BufferedImage decode(String type, Source source) throws IOException {
        return type.equals(JPEG) ? new JpegDecoder(source).decode() : LosslessDecoder.decode(type, source);
    }

    private static byte[] first(int most, long size, Source.Content content) throws IOException {
        var bytes = ByteBuffer.allocate((int) Math.min(most, size));
        content.fill(bytes, 0);
        return bytes.array();
    }
}
