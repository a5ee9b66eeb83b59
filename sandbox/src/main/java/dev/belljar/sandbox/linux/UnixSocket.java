package dev.belljar.sandbox.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/** Our end of a socket pair. It has no name that anyone could connect to, and it can carry descriptors. */
final class UnixSocket implements AutoCloseable {
    /** {@code far} is for the guest, and is closed once it has been handed over. */
    record Pair(UnixSocket near, Descriptor far) {}

    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int SOL_SOCKET = 1;
    private static final int SCM_RIGHTS = 1;
    private static final int SHUT_RDWR = 2;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MSG_CMSG_CLOEXEC = 0x4000_0000;
    private static final int CONTROL_HEADER = 16;
    private static final int CHUNK = 1 << 16;

    private final Descriptor descriptor;

    private UnixSocket(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    static Pair pair() throws IOException {
        try (var arena = Arena.ofConfined()) {
            var ends = arena.allocate(JAVA_INT, 2);
            Libc.call("socketpair", AF_UNIX, SOCK_STREAM | Descriptor.CLOSE_ON_EXEC, 0, ends.address());
            return new Pair(
                    new UnixSocket(new Descriptor(ends.getAtIndex(JAVA_INT, 0))),
                    new Descriptor(ends.getAtIndex(JAVA_INT, 1)));
        }
    }

    Descriptor descriptor() {
        return descriptor;
    }

    InputStream input() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                return length == 0 ? 0 : receive(into, offset, Math.min(length, CHUNK));
            }
        };
    }

    OutputStream output() {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] from, int offset, int length) throws IOException {
                int done = 0;
                while (done < length) {
                    done += send(from, offset + done, Math.min(length - done, CHUNK));
                }
            }
        };
    }

    /** Sends one byte that carries copies of the descriptors. */
    void sendDescriptors(char said, List<Descriptor> passed) throws IOException {
        try (var arena = Arena.ofConfined()) {
            var control = control(arena, passed.size());
            for (int index = 0; index < passed.size(); index++) {
                control.set(
                        JAVA_INT, CONTROL_HEADER + 4L * index, passed.get(index).number());
            }
            long message = message(arena, said, control).address();
            descriptor.use(socket -> Libc.call("sendmsg", socket, message, MSG_NOSIGNAL));
        }
    }

    /** Receives one byte that carries so many descriptors. */
    List<Descriptor> receiveDescriptors(int count) throws IOException {
        try (var arena = Arena.ofConfined()) {
            var control = control(arena, count);
            var numbers = control.asSlice(CONTROL_HEADER, 4L * count).fill((byte) -1);
            long message = message(arena, '\0', control).address();
            descriptor.use(socket -> Libc.call("recvmsg", socket, message, MSG_CMSG_CLOEXEC));
            var received = Arrays.stream(numbers.toArray(JAVA_INT))
                    .filter(number -> number >= 0)
                    .mapToObj(Descriptor::new)
                    .toList();
            if (received.size() < count) {
                received.forEach(Descriptor::close);
                throw new EOFException("the guest ended as it started");
            }
            return received;
        }
    }

    /** Wakes every reader and writer, on both ends. */
    void shutDown() {
        try {
            descriptor.use(socket -> Libc.raw("shutdown", socket, SHUT_RDWR));
        } catch (IOException alreadyClosed) {
            // Closing has shut it down.
        }
    }

    @Override
    public void close() {
        shutDown();
        descriptor.close();
    }

    private int receive(byte[] into, int offset, int length) throws IOException {
        try (var arena = Arena.ofConfined()) {
            var buffer = arena.allocate(length);
            int count = descriptor.use(socket -> Libc.call("recv", socket, buffer.address(), length, 0));
            MemorySegment.copy(buffer, JAVA_BYTE, 0, into, offset, count);
            return count == 0 ? -1 : count;
        }
    }

    private int send(byte[] from, int offset, int length) throws IOException {
        try (var arena = Arena.ofConfined()) {
            var buffer = arena.allocate(length);
            MemorySegment.copy(from, offset, buffer, JAVA_BYTE, 0, length);
            return descriptor.use(socket -> Libc.call("send", socket, buffer.address(), length, MSG_NOSIGNAL));
        }
    }

    /** A struct cmsghdr with room for the descriptors. */
    private static MemorySegment control(Arena arena, int count) {
        var control = arena.allocate(JAVA_LONG, 2L + (count + 1) / 2);
        control.set(JAVA_LONG, 0, CONTROL_HEADER + 4L * count);
        control.set(JAVA_INT, 8, SOL_SOCKET);
        control.set(JAVA_INT, 12, SCM_RIGHTS);
        return control;
    }

    /** A struct msghdr: no name, one vector of one byte, the control data, no flags. */
    private static MemorySegment message(Arena arena, char said, MemorySegment control) {
        var vector = arena.allocateFrom(
                JAVA_LONG, arena.allocateFrom(JAVA_BYTE, (byte) said).address(), 1);
        return arena.allocateFrom(JAVA_LONG, 0, 0, vector.address(), 1, control.address(), control.byteSize(), 0);
    }
}
