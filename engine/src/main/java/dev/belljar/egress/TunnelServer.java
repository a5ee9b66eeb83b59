package dev.belljar.egress;

import dev.belljar.core.Json;
import dev.belljar.packages.PackageCache;
import dev.belljar.sandbox.GuestSocket;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.MemoryConnector;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.eclipse.jetty.util.thread.ScheduledExecutorScheduler;

/** The HTTP server at the end of every tunnel. What is addressed to it goes to the cache, and all else to the proxy. */
final class TunnelServer implements AutoCloseable {
    /** Some APIs are silent for minutes before they answer. */
    static final Duration IDLE = Duration.ofMinutes(10);

    static final int MAX_HEAD = 64 << 10;

    private static final Set<String> OWN_NAMES = Set.of("127.0.0.1", "localhost");

    private final Server server;
    private final HttpConnectionFactory http;
    private final MemoryConnector connector;

    TunnelServer(Dialer dialer, PackageCache cache) {
        var threads = new QueuedThreadPool();
        threads.setName("belljar-egress");
        threads.setDaemon(true);
        threads.setMinThreads(0);
        threads.setReservedThreads(0);
        server = new Server(threads, new ScheduledExecutorScheduler("belljar-egress-timer", true), null);

        var settings = new HttpConfiguration();
        settings.setSendServerVersion(false);
        settings.setSendDateHeader(false);
        settings.setRequestHeaderSize(MAX_HEAD);
        settings.setMaxResponseHeaderSize(MAX_HEAD);
        // A path is its server's business. The cache matches one as it was sent, and opens no file by it.
        settings.setUriCompliance(UriCompliance.UNSAFE);
        http = new HttpConnectionFactory(settings);
        connector = new MemoryConnector(server, Threads.BLOCKING, null, null, http);
        server.addConnector(connector);

        var route = new CacheRoute(cache);
        server.setHandler(new Handler.Wrapper(new Proxy(dialer)) {
            @Override
            public boolean handle(Request request, Response response, Callback callback) throws Exception {
                return TunnelEndPoint.of(request)
                        .handle(() -> isForTheCache(request)
                                ? route.handle(request, response, callback)
                                : super.handle(request, response, callback));
            }

            @Override
            public InvocationType getInvocationType() {
                return InvocationType.BLOCKING;
            }
        });
        LifeCycle.start(server);
    }

    private static boolean isForTheCache(Request request) {
        var uri = request.getHttpURI();
        return uri.getPort() == Gateway.PORT
                && OWN_NAMES.contains(String.valueOf(uri.getHost()))
                && !HttpMethod.CONNECT.is(request.getMethod());
    }

    /** Returns when the connection has ended. */
    void serve(GuestSocket connection, TunnelUse visit) throws IOException {
        var endPoint = new TunnelEndPoint(server.getScheduler(), connection, visit);
        endPoint.setIdleTimeout(IDLE.toMillis());
        endPoint.setConnection(http.newConnection(connector, endPoint));
        endPoint.onOpen();
        endPoint.getConnection().onOpen();
        try {
            endPoint.pump();
        } finally {
            endPoint.getConnection().onClose(null);
        }
    }

    /** Tells the program, and also the caller, since few programs show what a proxy said. */
    static boolean refuse(Request request, Response response, Callback callback, int status, String warning) {
        var endPoint = TunnelEndPoint.of(request);
        if (endPoint.isOpen()) {
            endPoint.visit().warn(warning);
        }
        return fail(request, response, callback, status, warning);
    }

    /** In the form that npm prints. */
    static boolean fail(Request request, Response response, Callback callback, int status, String message) {
        TunnelEndPoint.of(request).meter(false);
        response.setStatus(status);
        response.getHeaders().put(HttpHeader.CONTENT_TYPE, "application/json");
        response.write(true, ByteBuffer.wrap(Json.bytes(Map.of("error", message))), callback);
        return true;
    }

    @Override
    public void close() {
        LifeCycle.stop(server);
    }
}
