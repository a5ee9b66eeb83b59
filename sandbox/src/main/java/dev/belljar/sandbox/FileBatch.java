package dev.belljar.sandbox;

import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.core.Stat;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.util.concurrent.TimeUnit;

/**
 * Files on their way to a guest, which answers only after the last. Their frames are packed into one buffer that each
 * source is read straight into, so a small file costs no system call of its own and a large one no copy.
 */
final class FileBatch {
    private static final int BUFFER = 1 << 18;

    /** The guest's end of the stream failed, as opposed to a file's source. */
    static final class Undelivered extends IOException {
        private static final long serialVersionUID = 1;

        Undelivered(IOException cause) {
            super(cause.getMessage(), cause);
        }
    }

    final Multiplexer.Stream stream;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER);
    private final MessageDigest digest = Sha256.start();

    FileBatch(Multiplexer connection) throws Undelivered {
        try {
            this.stream = connection.open(Frame.empty(Frame.Kind.BATCH));
        } catch (IOException e) {
            throw new Undelivered(e);
        }
    }

    /** Returns the file's SHA-256. If its source fails, the file is withdrawn and the batch can go on. */
    String add(StagedFile file, InputStream content) throws IOException {
        long modified = FileTime.from(file.modified()).to(TimeUnit.NANOSECONDS);
        var stage = new Stat(file.path(), Stat.Kind.FILE, file.mode(), modified, file.size(), "", true);
        put(Frame.Kind.STAGE, Json.bytes(stage));
        String sha256 = "";
        try {
            digest.reset();
            putContent(file, content);
            sha256 = file.sha256().orElseGet(() -> Sha256.finish(digest));
        } finally {
            put(Frame.Kind.STAGED, sha256.getBytes(StandardCharsets.US_ASCII));
        }
        return sha256;
    }

    void add(Stat entry) throws Undelivered {
        put(Frame.Kind.STAGE_ENTRY, Json.bytes(entry));
    }

    void remove(String path) throws Undelivered {
        put(Frame.Kind.UNSTAGE, Json.bytes(new Messages.Removed(path)));
    }

    void end() throws Undelivered {
        put(Frame.Kind.SETTLE, new byte[0]);
        flush();
    }

    private void putContent(StagedFile file, InputStream content) throws IOException {
        for (long missing = file.size(); missing > 0; ) {
            makeRoom((int) Math.min(missing, BUFFER / 4));
            int start = buffer.position() + Frame.HEADER;
            int count = content.readNBytes(buffer.array(), start, (int) Math.min(missing, BUFFER - start));
            if (count == 0) {
                throw new EOFException(file.path() + " is shorter than its size");
            }
            if (file.sha256().isEmpty()) {
                digest.update(buffer.array(), start, count);
            }
            Frame.putHeader(buffer, Frame.Kind.DATA, stream.number, count).position(start + count);
            missing -= count;
        }
    }

    private void put(Frame.Kind kind, byte[] payload) throws Undelivered {
        makeRoom(payload.length);
        Frame.putHeader(buffer, kind, stream.number, payload.length).put(payload);
    }

    private void makeRoom(int payload) throws Undelivered {
        if (buffer.remaining() < Frame.HEADER + payload) {
            flush();
        }
    }

    private void flush() throws Undelivered {
        try {
            stream.sendPacked(buffer.array(), buffer.position());
        } catch (IOException e) {
            throw new Undelivered(e);
        } finally {
            buffer.clear();
        }
    }
}
