package dev.belljar.sandbox.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An open file descriptor. Its number is released only when no call is using it, so none can hit another's file. */
final class Descriptor implements AutoCloseable {
    static final int READ_ONLY = 0;
    static final int WRITE_ONLY = 1;
    static final int CLOSE_ON_EXEC = 0x80000;

    static final short READABLE = 1;
    static final short HUNG_UP = 0x2000;
    static final Duration FOREVER = Duration.ofMillis(-1);

    private static final int EAGAIN = 11;
    private static final int SPLICE_F_NONBLOCK = 2;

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
        acquire();
        try {
            return action.with(number);
        } finally {
            release();
        }
    }

    /** Whether a read would not block, or for a pidfd whether the process has ended, within the given time. */
    boolean awaitReadable(Duration patience) throws IOException {
        return !poll(List.of(this), READABLE, patience).isEmpty();
    }

    /** Those that have the event, an error or a hang-up, as soon as one does. */
    static List<Descriptor> poll(List<Descriptor> watched, short event, Duration patience) throws IOException {
        int held = 0;
        try (var arena = Arena.ofConfined()) {
            var requests = arena.allocate(JAVA_LONG, watched.size());
            for (; held < watched.size(); held++) {
                watched.get(held).acquire();
                requests.setAtIndex(JAVA_LONG, held, (long) event << 32 | watched.get(held).number);
            }
            Libc.call("poll", requests.address(), held, patience.toMillis());
            var ready = new ArrayList<Descriptor>();
            for (int index = 0; index < held; index++) {
                if (requests.getAtIndex(JAVA_LONG, index) >>> 48 != 0) {
                    ready.add(watched.get(index));
                }
            }
            return ready;
        } finally {
            watched.subList(0, held).forEach(Descriptor::release);
        }
    }

    /** For one that does not block: nothing if no byte is there yet, and no bytes at the end. */
    Optional<byte[]> read(int most) throws IOException {
        try (var arena = Arena.ofConfined()) {
            var buffer = arena.allocate(most);
            int count = use(source -> Libc.call("read", source, buffer.address(), most));
            return Optional.of(buffer.asSlice(0, count).toArray(JAVA_BYTE));
        } catch (Libc.Failure e) {
            return nothingYet(e);
        }
    }

    /** Like {@link #read} of a pipe, but it copies no byte, and only counts them. */
    Optional<Integer> discard(int most) throws IOException {
        try (var sink = open(Path.of("/dev/null"), WRITE_ONLY)) {
            return Optional.of(use(source -> Libc.call("splice", source, 0, sink.number, 0, most, SPLICE_F_NONBLOCK)));
        } catch (Libc.Failure e) {
            return nothingYet(e);
        }
    }

    private static <T> Optional<T> nothingYet(Libc.Failure failure) throws Libc.Failure {
        if (failure.number != EAGAIN) {
            throw failure;
        }
        return Optional.empty();
    }

    void write(byte[] bytes) throws IOException {
        try (var arena = Arena.ofConfined()) {
            for (var rest = arena.allocateFrom(JAVA_BYTE, bytes); rest.byteSize() > 0; ) {
                var part = rest;
                rest = rest.asSlice(use(sink -> Libc.call("write", sink, part.address(), part.byteSize())));
            }
        }
    }

    Instant modified() throws IOException {
        return use(file ->
                Files.getLastModifiedTime(Path.of("/proc/self/fd/" + file)).toInstant());
    }

    private synchronized void acquire() throws IOException {
        if (closed) {
            throw new IOException("it has been closed");
        }
        users++;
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
