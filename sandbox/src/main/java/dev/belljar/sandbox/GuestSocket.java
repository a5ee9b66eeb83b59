package dev.belljar.sandbox;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A byte channel to a port on a sandbox's own loopback, or from its {@link Tunnel}. */
public final class GuestSocket implements AutoCloseable {
    private final Multiplexer.Stream stream;
    private final InputStream input;

    GuestSocket(Multiplexer.Stream stream) {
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

    public boolean isOpen() {
        return stream.isOpen();
    }

    /** Ends one from a tunnel once the code has been given all that was written. It returns at once. */
    public void finish() {
        try {
            stream.sendNow(Frame.empty(Frame.Kind.SETTLE));
        } catch (IOException e) {
            // The guest has gone, and the connection with it.
        }
    }

    /** After the end of its input. */
    public void awaitEnd() throws IOException {
        stream.receive().expect(Frame.Kind.DONE);
    }

    @Override
    public void close() {
        stream.close();
    }
}
