package dev.belljar.http;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.peer.PeerClient;
import dev.belljar.peer.PeerPort;
import dev.belljar.sandbox.Threads;
import dev.belljar.tls.ServerCertificate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.http.UriCompliance.Violation;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.slf4j.LoggerFactory;

/** Jetty's connectors: the public port, plain or with TLS, and a replica's port for the others. */
record Connectors(Server server, Settings settings, ConnectionLimits connections) {
    static final String PEERS = "peers";
    static final Duration STOP_IDLE = Duration.ofMillis(100);

    private static final int MAX_HEADER_BYTES = 16 << 10;
    private static final Duration RENEWAL_LOOKS = Duration.ofSeconds(1);

    /**
     * A file's name may hold any sign. Routes are matched and keys demanded on the path as it was sent, and nothing is
     * served by Jetty's reading of it, so what Jetty finds ambiguous has one meaning here.
     */
    private static final UriCompliance ANY_NAME = UriCompliance.from(Set.of(
            Violation.AMBIGUOUS_PATH_SEGMENT,
            Violation.AMBIGUOUS_EMPTY_SEGMENT,
            Violation.AMBIGUOUS_PATH_SEPARATOR,
            Violation.AMBIGUOUS_PATH_PARAMETER,
            Violation.AMBIGUOUS_PATH_ENCODING,
            Violation.SUSPICIOUS_PATH_CHARACTERS,
            Violation.ILLEGAL_PATH_CHARACTERS));

    /** Both ports draw on the one limit of connections, since that is what the heap can hold. */
    void add(Listener listener, Optional<PeerPort> peers) {
        var patience = settings.get(Options.CLIENT_TIMEOUT);
        add("public", listener.channel(), listener.certificate().map(this::renewing), patience, http());
        peers.ifPresent(port -> {
            var peerRequests = new PeerRequests(server.getScheduler());
            var http = http();
            http.addCustomizer(peerRequests);
            server.addBean(peerRequests);
            var longer = Stream.of(patience, PeerClient.IDLE.multipliedBy(2)).max(Comparator.naturalOrder());
            add(PEERS, port.channel(), Optional.of(port.tls()), longer.orElseThrow(), http);
        });
        server.addBean(new NetworkConnectionLimit(connections.limit(), server.getConnectors()));
    }

    /** The end point beneath any TLS. */
    static EndPoint network(EndPoint endPoint) {
        return endPoint instanceof EndPoint.Wrapper wrapper ? wrapper.unwrap() : endPoint;
    }

    /** Closes at once. To close TLS in good order would wait for a client that may never read. */
    static void cutOff(EndPoint endPoint) {
        network(endPoint).close();
    }

    private void add(
            String name,
            ServerSocketChannel channel,
            Optional<SslContextFactory.Server> tls,
            Duration patience,
            HttpConfiguration http) {
        var deadline = new HeaderDeadline(patience, server.getScheduler());
        http.addCustomizer(deadline);
        var heads = new HeaderLimits(http);
        // On the factory and not the connector, where they would hear of a connection with TLS twice.
        heads.addBean(deadline);
        heads.addBean(connections);
        ServerConnector connector;
        if (tls.isPresent()) {
            // Sites checks the Host, which behind a proxy need not be a name in the certificate.
            http.addCustomizer(new SecureRequestCustomizer(false));
            connector = new ServerConnector(server, new SslConnectionFactory(tls.get(), heads.getProtocol()), heads);
        } else {
            connector = new ServerConnector(server, heads);
        }
        connector.setName(name);
        connector.setAcceptedTcpNoDelay(true);
        connector.setIdleTimeout(patience.toMillis());
        connector.setShutdownIdleTimeout(STOP_IDLE.toMillis());
        try {
            connector.open(channel);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.addConnector(connector);
    }

    private static HttpConfiguration http() {
        var http = new HttpConfiguration();
        http.addCustomizer((request, _) -> withKnownMethod(request));
        http.setUriCompliance(ANY_NAME);
        http.setSendServerVersion(false);
        http.setRequestHeaderSize(MAX_HEADER_BYTES);
        // Else a connection's earlier Authorization header would stand in for one that differs only in letter case.
        http.setHeaderCacheCaseSensitive(true);
        return http;
    }

    private SslContextFactory.Server renewing(ServerCertificate certificate) {
        var tls = new SslContextFactory.Server();
        tls.setSslContext(certificate.context());
        tls.setIncludeProtocols("TLSv1.3", "TLSv1.2");
        tls.setRenegotiationAllowed(false);
        server.addEventListener(new LifeCycle.Listener() {
            @Override
            public void lifeCycleStarted(LifeCycle event) {
                Threads.BLOCKING.execute(() -> renew(certificate, tls));
            }
        });
        return tls;
    }

    /** Open connections keep the certificate that they began with. */
    private void renew(ServerCertificate certificate, SslContextFactory tls) {
        try {
            do {
                Thread.sleep(RENEWAL_LOOKS);
                certificate.lookForRenewal(context -> {
                    try {
                        tls.reload(factory -> factory.setSslContext(context));
                    } catch (Exception e) {
                        LoggerFactory.getLogger(Connectors.class).error("The certificate could not be renewed.", e);
                    }
                });
            } while (!server.isStopped());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Javalin remembers for ever each method name that it sees, so made-up ones must not reach it. */
    private static Request withKnownMethod(Request request) {
        if (!Router.isKnownMethod(request.getMethod())) {
            throw new HttpException.RuntimeException(HttpStatus.BAD_REQUEST_400, "Unknown method");
        }
        return request;
    }
}
