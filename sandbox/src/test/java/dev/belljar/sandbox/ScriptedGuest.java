package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** A guest that says what it is told to, in pieces of any size, and hears nothing. */
final class ScriptedGuest extends InputStream implements Guest {
    private static final Profile PROFILE = new Profile(
            Language.BASH,
            new Limits(ByteSize.mebibytes(64), 16, 1, List.of()),
            "/work",
            GuestRuntime.NONE,
            Profile.Use.WORKSPACE,
            Profile.Preload.NOTHING);

    private final byte[] script;
    private final boolean repeats;
    private final Random pieces;
    private volatile boolean killed;
    private int position;

    private ScriptedGuest(byte[] script, boolean repeats, long seed) {
        this.script = script;
        this.repeats = repeats;
        this.pieces = new Random(seed);
    }

    static Sandbox saying(byte[] script, long seed) {
        return new Sandbox(new ScriptedGuest(script, false, seed), PROFILE);
    }

    static Sandbox repeating(byte[] script) {
        return new Sandbox(new ScriptedGuest(script, true, 0), PROFILE);
    }

    /** For the first stream that the host opens. */
    static byte[] bytes(List<Frame> frames) {
        return bytes(frames, 1);
    }

    static byte[] bytes(List<Frame> frames, int stream) {
        var bytes = new ByteArrayOutputStream();
        try {
            for (var frame : frames) {
                frame.on(stream).writeTo(bytes);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    @Override
    public int read() {
        position = repeats ? position % script.length : position;
        return killed || position == script.length ? -1 : script[position++] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        return super.read(into, offset, Math.min(length, 1 + pieces.nextInt(1 << pieces.nextInt(8))));
    }

    @Override
    public Set<Duty> duties() {
        return Set.of();
    }

    @Override
    public InputStream output() {
        return this;
    }

    @Override
    public OutputStream input() {
        return OutputStream.nullOutputStream();
    }

    @Override
    public boolean isAlive() {
        return !killed;
    }

    @Override
    public void kill() {
        killed = true;
    }

    @Override
    public Usage usage() {
        return Usage.UNKNOWN;
    }

    @Override
    public String diagnostics() {
        return "";
    }

    @Override
    public void close() {
        kill();
    }
}
