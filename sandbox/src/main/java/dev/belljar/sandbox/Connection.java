package dev.belljar.sandbox;

import java.io.InputStream;
import java.io.OutputStream;

/** A byte channel to a port on a sandbox's own loopback. */
public final class Connection implements AutoCloseable {
    private final Multiplexer.Stream stream;
    private final InputStream input;

    Connection(Multiplexer.Stream stream) {
        this.stream = stream;
        this.input = new DataFrames(stream, DataFrames.UNTIL_EMPTY);
    }

    public InputStream input() {
        return input;
    }

    /** Closing it leaves the other direction open. */
    public OutputStream output() {
        return stream.output();
    }

    @Override
    public void close() {
        stream.close();
    }
}
