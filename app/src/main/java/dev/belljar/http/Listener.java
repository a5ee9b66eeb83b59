package dev.belljar.http;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.tls.ServerCertificate;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.util.Optional;
import org.eclipse.jetty.util.HostPort;

/** The server's socket. It is bound before anything else starts, so that a port in use or a bad certificate is a prompt and plain error. */
public final class Listener implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final ServerSocketChannel channel;
    private final String host;
    private final Optional<ServerCertificate> certificate;

    private Listener(ServerSocketChannel channel, String host, Optional<ServerCertificate> certificate) {
        this.certificate = certificate;
        this.channel = channel;
        this.host = host;
    }

    public static InetAddress address(Settings settings) {
        String host = settings.get(Options.HOST);
        try {
            return InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "--host cannot be \"" + host + "\": no address has that name.", e);
        }
    }

    public static Listener bind(Settings settings) throws IOException {
        var address = address(settings);
        var certificate = ServerCertificate.in(settings);
        String host = HostPort.normalizeHost(settings.get(Options.HOST));
        int port = settings.get(Options.PORT);
        // The default socket serves both families, so that 0.0.0.0 would also open every IPv6 address.
        var channel = address instanceof Inet4Address
                ? ServerSocketChannel.open(StandardProtocolFamily.INET)
                : ServerSocketChannel.open();
        try {
            channel.setOption(StandardSocketOptions.SO_REUSEADDR, true);
            return new Listener(channel.bind(new InetSocketAddress(address, port), BACKLOG), host, certificate);
        } catch (IOException | IllegalArgumentException e) {
            channel.close();
            String cause = e instanceof IOException ? e.getMessage() : "this machine has no IPv6";
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "Cannot listen on " + host + ":" + port + ": " + cause + ". Name another --port or --host.",
                    e);
        }
    }

    public String url() {
        return (isSecure() ? "https://" : "http://") + host + ":" + port();
    }

    int port() {
        return channel.socket().getLocalPort();
    }

    public boolean isSecure() {
        return certificate.isPresent();
    }

    Optional<ServerCertificate> certificate() {
        return certificate;
    }

    public boolean isLoopback() {
        return channel.socket().getInetAddress().isLoopbackAddress();
    }

    /** As the operator named it, with brackets around an IPv6 address. */
    String host() {
        return host;
    }

    public ServerSocketChannel channel() {
        return channel;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
