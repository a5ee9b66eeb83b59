package dev.belljar.egress;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;

/** All that the proxy asks of the network, so that its rules can be tested on a made-up one. */
public interface Internet {
    Internet REAL = new Internet() {
        private static final Duration PATIENCE = Duration.ofSeconds(10);

        @Override
        public List<InetAddress> resolve(String name) throws IOException {
            return List.of(InetAddress.getAllByName(name));
        }

        @Override
        public boolean isThisMachine(InetAddress address) throws IOException {
            return address.isLoopbackAddress()
                    || address.isAnyLocalAddress()
                    || NetworkInterface.getByInetAddress(address) != null;
        }

        @Override
        public SocketChannel dial(InetSocketAddress address) throws IOException {
            var channel = SocketChannel.open();
            try {
                channel.socket().setTcpNoDelay(true);
                channel.socket().connect(address, (int) PATIENCE.toMillis());
                return channel;
            } catch (IOException e) {
                channel.close();
                throw e;
            }
        }
    };

    List<InetAddress> resolve(String name) throws IOException;

    boolean isThisMachine(InetAddress address) throws IOException;

    SocketChannel dial(InetSocketAddress address) throws IOException;
}
