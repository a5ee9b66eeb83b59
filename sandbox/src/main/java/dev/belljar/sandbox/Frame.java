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

/**
 * One message between the host and a supervisor: a byte for its kind, a four-byte length, and a payload of raw bytes
 * or JSON. Whatever a guest sends is data of a capped length. The other end is guest/belljar_guest/wire.py.
 */
public final class Frame {
    static final int MAX_PAYLOAD = 1 << 20;
    static final int HEADER = 1 + Integer.BYTES;

    /** A number that is missing must not read as 0, which for an exit status would mean success. */
    private static final ObjectReader STRICT = Json.MAPPER
            .reader()
            .with(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES, DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .without(DeserializationFeature.ACCEPT_FLOAT_AS_INT);

    public enum Kind {
        /** Native only: become a template. */
        TEMPLATE(1),
        /** Native only: send a pidfd for yourself. */
        IDENTIFY(2),
        /** Confine yourself, and check that it holds. */
        SETUP(3),
        /** Start a worker for the next call; answered by READY. */
        PREPARE(4),
        /** A part of the next call's code. */
        CODE(5),
        /** A part of the next call's stdin. */
        INPUT(6),
        /** Release the worker; answered in the end by EXITED. */
        START(7),
        /** More stdin, in answer to WANT_STDIN. Empty at its end. */
        STDIN(8),
        /** Kill the program. The supervisor lives on. */
        KILL(9),
        /** A file for the working directory. Its DATA frames follow, then STAGED. */
        STAGE(10),
        DATA(11),
        /** Compare the working directory with what was staged; answered in the end by COLLECTED. */
        COLLECT(12),
        /** The end of a file, with its SHA-256. Empty if the file is withdrawn. */
        STAGED(13),
        /** The end of a batch of files; answered by REMOVED for each that was displaced or left out, then READY. */
        SETTLE(14),
        /** Hand over a folder's files and remove them; answered as COLLECT is. */
        TAKE(15),
        /** In a batch: remove a file. */
        UNSTAGE(16),
        /** Remove all that is not a known file; answered by REMOVED for each that is missing, then COLLECTED. */
        RESET(17),
        /** The source that only sessions need. It comes before TEMPLATE or SETUP. */
        LOAD(18),
        /** Give the code to the session's interpreter; answered in the end by CELL_ENDED. */
        CELL(19),
        /** The last REPLY was malformed, so roll its cell back; answered as CELL is. */
        REJECT(20),
        /** In a batch: set the mode of a known file, or else of a folder, which is made if there is none. */
        STAGE_MODE(21),
        READY(65),
        STDOUT(66),
        STDERR(67),
        WANT_STDIN(68),
        /** The main process has ended, all others are killed, and all output has been sent. */
        EXITED(69),
        /** The supervisor's last words. */
        FAILED(70),
        /** A new or changed file. Its CONTENT frames follow. */
        CHANGED(71),
        CONTENT(72),
        REMOVED(73),
        SKIPPED(74),
        COLLECTED(75),
        MODE_CHANGED(76),
        /** An interpreter's answer, which the supervisor has not read. */
        REPLY(77),
        /** The session's processes are stopped, and all output has been sent. */
        CELL_ENDED(78),
        /** A folder that is new, or has another mode. */
        FOLDER(79),
        /** The main process has ended, and others have half a second to follow it. */
        MAIN_ENDED(80);

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    private final Kind kind;
    private final byte[] payload;

    public Frame(Kind kind, byte[] payload) {
        this.kind = kind;
        this.payload = payload;
    }

    public static Frame empty(Kind kind) {
        return new Frame(kind, new byte[0]);
    }

    public static Frame json(Kind kind, Object message) {
        return new Frame(kind, Json.bytes(message));
    }

    public static Frame read(InputStream in) throws IOException {
        int code = in.read();
        if (code < 0) {
            throw new EOFException("its supervisor has ended");
        }
        var kind = Arrays.stream(Kind.values())
                .filter(each -> each.code == code)
                .findFirst()
                .orElseThrow(() -> new IOException("it sent the unknown frame " + code));
        int length = ByteBuffer.wrap(readFully(in, Integer.BYTES)).getInt();
        if (length < 0 || length > MAX_PAYLOAD) {
            throw new IOException("it sent a frame of " + Integer.toUnsignedString(length) + " bytes");
        }
        return new Frame(kind, readFully(in, length));
    }

    private static byte[] readFully(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        if (in.readNBytes(bytes, 0, length) < length) {
            throw new EOFException("its supervisor ended in the middle of a frame");
        }
        return bytes;
    }

    public void writeTo(OutputStream out) throws IOException {
        out.write(putHeader(ByteBuffer.allocate(HEADER + payload.length), kind, payload.length)
                .put(payload)
                .array());
    }

    static ByteBuffer putHeader(ByteBuffer buffer, Kind kind, int length) {
        return buffer.put((byte) kind.code).putInt(length);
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
