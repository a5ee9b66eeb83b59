package dev.belljar.peer;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.ReplicaOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.replica.Replica;
import dev.belljar.replica.Replicas;
import dev.belljar.tls.PeerIdentity;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.util.Optional;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** Where a replica listens for the others, apart from its public port, and who it is to them. */
public final class PeerPort implements AutoCloseable {
    private static final int LEAST_SECRET = 16;
    private static final int BACKLOG = 1024;

    private final ServerSocketChannel channel;
    private final PeerIdentity identity;
    private final Replicas replicas;
    private final Replica self;
    private final Peers peers;

    private PeerPort(ServerSocketChannel channel, PeerIdentity identity, Belljar belljar) {
        this.channel = channel;
        this.identity = identity;
        this.replicas = belljar.replicas();
        this.self = belljar.join(
                written(channel.socket().getInetAddress(), channel.socket().getLocalPort()), identity.fingerprint());
        this.peers = new Peers(identity);
    }

    /**
     * Binds the port, and makes the engine one of the replicas. Empty if it need not be one. A server on a shared
     * database always is, or it would give wrong answers about sessions.
     */
    public static Optional<PeerPort> join(Belljar belljar, Settings settings) throws IOException {
        if (!belljar.isShared() && settings.find(ReplicaOptions.PEER_ADDRESS).isEmpty()) {
            return Optional.empty();
        }
        var identity = new PeerIdentity(secret(settings));
        var channel = bind(settings);
        try {
            return Optional.of(new PeerPort(channel, identity, belljar));
        } catch (RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    public Replica self() {
        return self;
    }

    public ServerSocketChannel channel() {
        return channel;
    }

    public Peers peers() {
        return peers;
    }

    /** Lets in only those who hold the key of a replica that has a lease. */
    public SslContextFactory.Server tls() {
        var tls = new SslContextFactory.Server();
        tls.setSslContext(identity.context(fingerprint ->
                replicas.others().stream().anyMatch(other -> other.fingerprint().equals(fingerprint))));
        tls.setIncludeProtocols(PeerIdentity.PROTOCOL);
        tls.setNeedClientAuth(true);
        return tls;
    }

    @Override
    public void close() throws IOException {
        peers.close();
        channel.close();
    }

    private static String secret(Settings settings) {
        // A file or a Kubernetes secret often ends in a line break, on some replicas only.
        var secret = settings.find(ReplicaOptions.PEER_SECRET).map(String::strip);
        if (secret.filter(given -> given.length() < LEAST_SECRET).isPresent()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "--peer-secret needs " + LEAST_SECRET + " characters or more. `openssl rand -hex 32` makes one.");
        }
        return secret.orElse("");
    }

    private static ServerSocketChannel bind(Settings settings) throws IOException {
        var named = settings.find(ReplicaOptions.PEER_ADDRESS);
        var channel = ServerSocketChannel.open();
        try {
            var host = InetAddress.getByName(
                    named.map(InetSocketAddress::getHostString).orElse(settings.get(Options.HOST)));
            if (host.isAnyLocalAddress() && named.isPresent()) {
                throw new IOException("the others could not reach it by a wildcard");
            }
            return channel.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(
                            new InetSocketAddress(
                                    host.isAnyLocalAddress() ? InetAddress.getLocalHost() : host,
                                    named.map(InetSocketAddress::getPort).orElse(0)),
                            BACKLOG);
        } catch (IOException e) {
            channel.close();
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "Cannot listen for other replicas"
                            + named.map(at -> " on " + at.getHostString() + ":" + at.getPort())
                                    .orElse("")
                            + ": " + e.getMessage()
                            + ". Name an address of this machine with --peer-address HOST:PORT.",
                    e);
        }
    }

    /** The number and not the name, which other machines might resolve differently. A zone means nothing to them. */
    private static String written(InetAddress host, int port) {
        String number = host.getHostAddress().replaceFirst("%.*", "");
        return (host instanceof Inet6Address ? "[" + number + "]" : number) + ":" + port;
    }
}
