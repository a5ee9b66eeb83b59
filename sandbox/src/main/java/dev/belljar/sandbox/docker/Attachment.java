package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.transport.DockerHttpClient.Response;
import dev.belljar.sandbox.Threads;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A container's standard streams. Each direction passes through one of the system's pipes, so that a slow reader
 * holds the writer back. The connection is always being read, so its end is known even while the guest waits.
 */
public final class Attachment implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Attachment.class);
    private static final int STDOUT = 1;
    private static final int CHUNK = 32 * 1024;
    private static final int STDERR_KEPT = 4096;

    private final Pipe toGuest;
    private final Pipe fromGuest;
    private final Response connection;
    private final InputStream output;
    private final OutputStream input;
    private final StringBuilder stderr = new StringBuilder();
    private final AtomicBoolean open = new AtomicBoolean(true);

    private Attachment(Pipe toGuest, Pipe fromGuest, Response connection) {
        this.toGuest = toGuest;
        this.fromGuest = fromGuest;
        this.connection = connection;
        this.output = Channels.newInputStream(fromGuest.source());
        this.input = Channels.newOutputStream(toGuest.sink());
    }

    public static Attachment open(Engine engine, String container) throws IOException {
        var toGuest = Pipe.open();
        Response connection = null;
        try {
            connection = engine.upgrade(
                    "/containers/" + container + "/attach?stream=1&stdin=1&stdout=1&stderr=1",
                    new Feed(Channels.newInputStream(toGuest.source())));
            var attachment = new Attachment(toGuest, Pipe.open(), connection);
            Threads.BLOCKING.execute(attachment::pump);
            return attachment;
        } catch (IOException | RuntimeException e) {
            closeAll(toGuest.sink(), toGuest.source());
            if (connection != null) {
                connection.close();
            }
            throw e;
        }
    }

    public InputStream output() {
        return output;
    }

    OutputStream input() {
        return input;
    }

    boolean isOpen() {
        return open.get();
    }

    synchronized String stderr() {
        return stderr.toString();
    }

    /** Ends the container's stdin and fails writers. What has arrived can still be read. */
    void hangUp() {
        if (open.getAndSet(false)) {
            closeAll(toGuest.sink(), toGuest.source(), fromGuest.sink(), connection);
        }
    }

    @Override
    public void close() {
        hangUp();
        closeAll(fromGuest.source());
    }

    /** The engine puts eight bytes before each piece: its stream, three zeros and its length. */
    private void pump() {
        byte[] chunk = new byte[CHUNK];
        try {
            var pieces = new DataInputStream(connection.getBody());
            var sink = Channels.newOutputStream(fromGuest.sink());
            while (true) {
                int stream = pieces.readInt() >>> 24;
                for (long left = Integer.toUnsignedLong(pieces.readInt()); left > 0; left -= CHUNK) {
                    int length = (int) Math.min(left, CHUNK);
                    pieces.readFully(chunk, 0, length);
                    if (stream == STDOUT) {
                        sink.write(chunk, 0, length);
                    } else {
                        keep(new String(chunk, 0, length, UTF_8));
                    }
                }
            }
        } catch (EOFException e) {
            LOG.trace("A container's stream ended");
        } catch (IOException | RuntimeException e) {
            LOG.trace("A container's stream was cut", e);
        } finally {
            hangUp();
        }
    }

    private synchronized void keep(String text) {
        stderr.append(text).delete(0, Math.max(0, stderr.length() - STDERR_KEPT));
    }

    private static void closeAll(Closeable... all) {
        for (var each : all) {
            try {
                each.close();
            } catch (IOException e) {
                LOG.debug("A container's stream did not close cleanly", e);
            }
        }
    }

    /** The client's sending thread dies of an exception when a container does. The reading side reports that death. */
    private static final class Feed extends FilterInputStream {
        Feed(InputStream in) {
            super(in);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            Thread.currentThread().setUncaughtExceptionHandler((_, e) -> LOG.trace("A container's stdin ended", e));
            return in.read(buffer, offset, length);
        }
    }
}
