package dev.belljar.sandbox;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Takes the connections that code makes to one port of its own loopback, and hands each to a server as hostile bytes. It
 * dials nothing itself. While none is open, such a connection waits. See guest/belljar_guest/tunnel.py.
 */
public final class Tunnel implements AutoCloseable {
    /** More wait inside the sandbox. */
    public static final int MAX_CONNECTIONS = 64;

    /** The port, and the variables that lead the code's programs to it. */
    public record Entrance(int port, Map<String, String> environment) {
        public Entrance {
            environment = Map.copyOf(environment);
        }
    }

    public interface Server {
        /** Has a thread to itself. The connection is closed when this returns, or with the tunnel. */
        void serve(GuestSocket connection) throws IOException;

        /** As many connections are open as may be. */
        void full();
    }

    private final Multiplexer guest;
    private final Server server;
    private final Set<Multiplexer.Stream> streams = new HashSet<>();
    private boolean closed;

    Tunnel(Multiplexer guest, Server server) {
        this.guest = guest;
        this.server = server;
    }

    /** Until the tunnel or its sandbox ends. */
    void acceptAll() {
        try {
            while (awaitRoom()) {
                var stream = guest.open(Frame.empty(Frame.Kind.ACCEPT));
                if (!keep(stream)) {
                    stream.close();
                    return;
                }
                stream.receive().expect(Frame.Kind.READY);
                Threads.BLOCKING.execute(() -> serve(stream));
            }
        } catch (IOException | InterruptedException e) {
            close();
        }
    }

    @Override
    public void close() {
        List<Multiplexer.Stream> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(streams);
            notifyAll();
        }
        open.forEach(Multiplexer.Stream::close);
    }

    private void serve(Multiplexer.Stream stream) {
        try (stream) {
            server.serve(new GuestSocket(stream));
        } catch (IOException e) {
            // The code has hung up, or its sandbox has ended.
        } finally {
            forget(stream);
        }
    }

    private synchronized boolean awaitRoom() throws InterruptedException {
        while (!closed && streams.size() >= MAX_CONNECTIONS) {
            server.full();
            wait();
        }
        return !closed;
    }

    private synchronized boolean keep(Multiplexer.Stream stream) {
        return !closed && streams.add(stream);
    }

    private synchronized void forget(Multiplexer.Stream stream) {
        streams.remove(stream);
        notifyAll();
    }
}
