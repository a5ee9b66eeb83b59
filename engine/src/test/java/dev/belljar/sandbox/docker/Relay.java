package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;

/** A second socket for the real engine, which a test can take away, and on which it can alter what is said. */
final class Relay implements AutoCloseable {
    private final Path socket;
    private final Queue<Channel> open = new ConcurrentLinkedQueue<>();
    private volatile UnaryOperator<String> edit = UnaryOperator.identity();

    Relay(Path socket) throws IOException {
        this.socket = socket;
        Files.createDirectories(socket.getParent());
        start();
    }

    String host() {
        return "unix://" + socket;
    }

    /** In both directions. The two must be of one length, or the HTTP framing breaks. */
    void replace(String text, String with) {
        edit = traffic -> traffic.replace(text, with);
    }

    /** The engine ignores a field that it does not know, as one without the means ignores a limit. */
    void drop(String field) {
        replace("\"" + field + "\":", "\"X" + field.substring(1) + "\":");
    }

    void start() throws IOException {
        Files.deleteIfExists(socket);
        var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        open.add(listener);
        var engine = UnixDomainSocketAddress.of(URI.create(TestEngine.HOST).getPath());
        Thread.ofPlatform().daemon().start(() -> {
            try {
                while (true) {
                    var near = listener.accept();
                    open.add(near);
                    var far = SocketChannel.open(engine);
                    Thread.startVirtualThread(() -> copy(near, far));
                    Thread.startVirtualThread(() -> copy(far, near));
                }
            } catch (IOException e) {
                // Stopped.
            }
        });
    }

    /** Like a daemon that was killed, it cuts every connection and leaves its socket's file. */
    void stop() throws IOException {
        for (var channel = open.poll(); channel != null; channel = open.poll()) {
            channel.close();
        }
    }

    @Override
    public void close() throws IOException {
        stop();
    }

    private void copy(SocketChannel from, SocketChannel to) {
        var buffer = ByteBuffer.allocate(1 << 16);
        try (from;
                to) {
            while (from.read(buffer.clear()) >= 0) {
                var edited = ISO_8859_1.encode(
                        edit.apply(ISO_8859_1.decode(buffer.flip()).toString()));
                while (edited.hasRemaining()) {
                    to.write(edited);
                }
            }
        } catch (IOException e) {
            // The other direction closed both.
        }
    }
}
