package dev.belljar.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * The JSON in the ledger's rows. It was written here, so the bounds on a caller's JSON do not apply. A long object is
 * deflated and in base64: with escapes, output can grow sixfold, and the driver copies a value several times over.
 */
final class StoredJson {
    private static final int LONGEST_PLAIN = 64 << 10;

    private static final JsonFactory UNBOUNDED = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private StoredJson() {}

    /** The text to store for an object, as UTF-8. */
    static byte[] write(Object value) {
        var text = new ByteArrayOutputStream();
        try (var out = new Packing(text)) {
            Json.write(out, value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toByteArray();
    }

    static <T> T read(String text, Class<T> type) {
        try (var parser = isPacked(text) ? UNBOUNDED.createParser(unpack(text)) : UNBOUNDED.createParser(text)) {
            return Json.MAPPER.readValue(parser, type);
        } catch (IOException e) {
            // With no cause, whose message would quote the code or its output.
            throw new BelljarException(
                    ErrorCode.INTERNAL, "A stored record is damaged. `belljar fsck` checks the database.");
        }
    }

    /** The first character tells. */
    static boolean isPacked(String text) {
        return !text.startsWith("{");
    }

    private static InputStream unpack(String text) {
        return new InflaterInputStream(Base64.getDecoder().wrap(new ByteArrayInputStream(text.getBytes(UTF_8))));
    }

    /** Passes bytes on as they are until there are too many, and then begins again with them packed. */
    private static final class Packing extends OutputStream {
        private final ByteArrayOutputStream text;
        private @Nullable OutputStream packed;

        Packing(ByteArrayOutputStream text) {
            this.text = text;
        }

        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (packed == null && text.size() + length > LONGEST_PLAIN) {
                byte[] head = text.toByteArray();
                text.reset();
                packed = new DeflaterOutputStream(Base64.getEncoder().wrap(text)) {
                    {
                        def.setLevel(Deflater.BEST_SPEED);
                    }
                };
                packed.write(head);
            }
            (packed == null ? text : packed).write(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
            if (packed != null) {
                packed.close();
            }
        }
    }
}
