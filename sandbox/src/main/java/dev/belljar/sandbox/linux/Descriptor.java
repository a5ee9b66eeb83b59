package dev.belljar.sandbox.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;

/** An open file descriptor. Its number is released only when no call is using it, so none can hit another's file. */
final class Descriptor implements AutoCloseable {
    static final int READ_ONLY = 0;
    static final int WRITE_ONLY = 1;
    static final int CLOSE_ON_EXEC = 0x80000;

    private static final short POLLIN = 1;

    @FunctionalInterface
    interface Use<T> {
        T with(int number) throws IOException;
    }

    private final int number;
    private int users;
    private boolean closed;

    Descriptor(int number) {
        this.number = number;
    }

    static Descriptor open(Path path, int flags) throws IOException {
        try (var arena = Arena.ofConfined()) {
            return new Descriptor(
                    Libc.call("open", arena.allocateFrom(path.toString()).address(), flags | CLOSE_ON_EXEC));
        } catch (Libc.Failure e) {
            throw new IOException(path + ": " + e.getMessage(), e);
        }
    }

    /** Only for the thread that will close this descriptor; others go through {@link #use}. */
    int number() {
        return number;
    }

    <T> T use(Use<T> action) throws IOException {
        synchronized (this) {
            if (closed) {
                throw new IOException("it has been closed");
            }
            users++;
        }
        try {
            return action.with(number);
        } finally {
            release();
        }
    }

    /** Whether a read would not block, or for a pidfd whether the process has ended, within the given time. */
    boolean awaitReadable(Duration patience) throws IOException {
        return use(descriptor -> {
            try (var arena = Arena.ofConfined()) {
                var request = arena.allocate(JAVA_INT, 2);
                request.set(JAVA_INT, 0, descriptor);
                request.set(JAVA_SHORT, 4, POLLIN);
                return Libc.call("poll", request.address(), 1, patience.toMillis()) > 0;
            }
        });
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            users++;
            release();
        }
    }

    private synchronized void release() {
        if (--users == 0 && closed) {
            Libc.raw("close", number);
        }
    }
}
