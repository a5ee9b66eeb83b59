package dev.belljar.sandbox;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.belljar.core.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * One message between the host and a guest: a kind, a stream's number, a length, and a payload of bytes or JSON. Whatever a
 * guest sends is data of a capped length. guest/belljar_guest/frames.py explains the kinds, and has all the numbers.
 */
public final class Frame {
    private static final Map<String, Integer> NUMBERS = numbers();

    static final int MAX_PAYLOAD = number("MAX_PAYLOAD");
    static final int HEADER = 1 + 2 * Integer.BYTES;

    /** A number that is missing must not read as 0, which for an exit status would mean success. */
    private static final ObjectReader STRICT = Json.MAPPER
            .reader()
            .with(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES, DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .without(DeserializationFeature.ACCEPT_FLOAT_AS_INT);

    public enum Kind {
        IDENTIFY,
        LOAD,
        TEMPLATE,
        SETUP,
        EXPIRE,
        ACCEPT,
        LIST,
        RUN,
        SPAWN,
        CONNECT,
        BATCH,
        COLLECT,
        TAKE,
        RESET,
        MEASURE,
        FREEZE,
        THAW,
        CODE,
        START,
        KILL,
        SIGNAL,
        RESIZE,
        STAGE,
        STAGED,
        STAGE_ENTRY,
        UNSTAGE,
        SETTLE,
        CLOSE,
        DATA,
        CREDIT,
        READY,
        STDOUT,
        STDERR,
        REPLY,
        EXITED,
        CHANGED,
        ENTRY,
        REMOVED,
        SKIPPED,
        ENDED,
        COLLECTED,
        DONE,
        FAILED;

        private static final Map<Integer, Kind> BY_CODE =
                Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(kind -> kind.code, kind -> kind));

        private final int code = number(name());

        boolean endsStream() {
            return code >= ENDED.code;
        }
    }

    private final Kind kind;
    private final int stream;
    private final byte[] payload;

    public Frame(Kind kind, byte[] payload) {
        this(kind, 0, payload);
    }

    private Frame(Kind kind, int stream, byte[] payload) {
        this.kind = kind;
        this.stream = stream;
        this.payload = payload;
    }

    /** A constant of frames.py. */
    static int number(String name) {
        return Objects.requireNonNull(NUMBERS.get(name), name);
    }

    private static Map<String, Integer> numbers() {
        var numbers = new HashMap<String, Integer>();
        for (String line :
                GuestProgram.source("belljar_guest/frames.py").lines().toList()) {
            String[] words = line.split(" ", 4);
            if (words.length > 2 && words[1].equals("=")) {
                numbers.put(words[0], Integer.parseInt(words[2]));
            }
        }
        return numbers;
    }

    public static Frame empty(Kind kind) {
        return new Frame(kind, new byte[0]);
    }

    public static Frame json(Kind kind, Object message) {
        return new Frame(kind, Json.bytes(message));
    }

    public static Frame read(InputStream in) throws IOException {
        var header = ByteBuffer.wrap(readFully(in, HEADER));
        var kind = Kind.BY_CODE.get(Byte.toUnsignedInt(header.get()));
        int stream = header.getInt();
        int length = header.getInt();
        if (kind == null) {
            throw new IOException("it sent an unknown frame");
        } else if (length < 0 || length > MAX_PAYLOAD) {
            throw new IOException("it sent a frame of " + Integer.toUnsignedString(length) + " bytes");
        }
        return new Frame(kind, stream, readFully(in, length));
    }

    private static byte[] readFully(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        if (in.readNBytes(bytes, 0, length) < length) {
            throw new EOFException("its supervisor has ended");
        }
        return bytes;
    }

    public void writeTo(OutputStream out) throws IOException {
        out.write(putHeader(ByteBuffer.allocate(HEADER + payload.length), kind, stream, payload.length)
                .put(payload)
                .array());
    }

    static ByteBuffer putHeader(ByteBuffer buffer, Kind kind, int stream, int length) {
        return buffer.put((byte) kind.code).putInt(stream).putInt(length);
    }

    Frame on(int otherStream) {
        return new Frame(kind, otherStream, payload);
    }

    int stream() {
        return stream;
    }

    public Kind kind() {
        return kind;
    }

    byte[] payload() {
        return payload;
    }

    <T> T as(Class<T> type) throws IOException {
        T message;
        try {
            message = STRICT.readValue(payload, type);
        } catch (IOException e) {
            // The parser's own words would quote the guest, at any length.
            throw new IOException("it sent a malformed " + kind + " frame", e);
        }
        if (message == null) {
            throw new IOException("it sent an empty " + kind + " frame");
        }
        return message;
    }

    /** Returns this frame if it is of the given kind; throws the guest's own account if it reports a failure. */
    public Frame expect(Kind expected) throws IOException {
        if (kind == Kind.FAILED) {
            var failure = as(Messages.Failed.class);
            throw new GuestFailure(failure.reason(), failure.message());
        }
        if (kind != expected) {
            throw new IOException("it sent " + kind + " where " + expected + " was due");
        }
        return this;
    }
}
