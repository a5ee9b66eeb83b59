package dev.belljar.egress;

import dev.belljar.core.Text;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.io.ClientConnector;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.io.ManagedSelector;
import org.eclipse.jetty.io.Transport;
import org.eclipse.jetty.proxy.ProxyHandler;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ConnectHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.IO;
import org.eclipse.jetty.util.Promise;
import org.eclipse.jetty.util.thread.Scheduler;

/**
 * Jetty's proxy for HTTP and CONNECT. Each request is given a connection that the {@link Dialer} has made for it alone,
 * so Jetty resolves nothing, and no connection passes from one sandbox to another.
 */
final class Proxy extends Handler.Wrapper {
    private static final String DIALLED = "dev.belljar.dialled";
    private static final int BUFFER = 64 << 10;
    private static final int HTTP_PORT = 80;

    /** Jetty's client needs no name, and would refuse one with an underscore. */
    private static final String NO_HOST = "dialled";

    /** Jetty keeps a destination for each request. */
    private static final Duration SWEEP = Duration.ofSeconds(2);

    private final Dialer dialer;

    Proxy(Dialer dialer) {
        super(new Connect(new Forward()));
        this.dialer = dialer;
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) throws Exception {
        var endPoint = TunnelEndPoint.of(request);
        var visit = endPoint.visit();
        var uri = request.getHttpURI();
        Dialer.Target target = null;
        try {
            target = Dialer.Target.of(String.valueOf(uri.getHost()), port(uri));
            if (!HttpMethod.CONNECT.is(request.getMethod()) && !"http".equals(uri.getScheme())) {
                throw new Dialer.Refused(target.toString(), "the proxy of `--egress` takes https only by CONNECT.");
            }
            visit.attempt(target);
            var channel = dialer.dial(visit.accessNow(), target);
            endPoint.onHangUp(() -> IO.close(channel));
            if (!HttpMethod.CONNECT.is(request.getMethod())) {
                Request.addCompletionListener(request, _ -> IO.close(channel));
            }
            visit.reach(target.toString());
            request.setAttribute(DIALLED, channel);
        } catch (Dialer.Refused e) {
            return TunnelServer.refuse(
                    request, response, callback, HttpStatus.FORBIDDEN_403, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            String why = e instanceof UnknownHostException ? "the name has no address" : Text.reason(e);
            String warning = "The connection to " + target + " is allowed, but failed: " + why + ".";
            return TunnelServer.refuse(request, response, callback, HttpStatus.BAD_GATEWAY_502, warning);
        }
        endPoint.meter(true);
        endPoint.spend(0);
        try {
            return super.handle(request, response, callback);
        } catch (IllegalArgumentException e) {
            String warning = "A request to " + target + " was not passed on: its URL is malformed.";
            return TunnelServer.refuse(request, response, callback, HttpStatus.BAD_REQUEST_400, warning);
        }
    }

    private static int port(HttpURI uri) {
        return uri.getPort() > 0 ? uri.getPort() : "https".equals(uri.getScheme()) ? 443 : HTTP_PORT;
    }

    private static SocketChannel dialled(Request request) {
        return (SocketChannel) Objects.requireNonNull(request.getAttribute(DIALLED));
    }

    private static final class Connect extends ConnectHandler {
        Connect(Handler next) {
            super(next);
            setExecutor(Threads.BLOCKING);
            setBufferSize(BUFFER);
            setIdleTimeout(TunnelServer.IDLE.toMillis());
        }

        @Override
        protected void connectToServer(Request request, String host, int port, Promise<SocketChannel> promise) {
            try {
                dialled(request).configureBlocking(false);
                promise.succeeded(dialled(request));
            } catch (IOException e) {
                promise.failed(e);
            }
        }

        @Override
        protected UpstreamConnection newUpstreamConnection(EndPoint server, ConnectContext context) {
            TunnelEndPoint.of(context.getRequest()).onHangUp(server::close);
            return super.newUpstreamConnection(server, context);
        }
    }

    private static final class Forward extends ProxyHandler.Forward {
        Forward() {
            setViaHost("belljar");
        }

        @Override
        protected HttpClient newHttpClient() {
            var client = new HttpClient();
            client.setExecutor(Threads.BLOCKING);
            client.setScheduler(getServer().getScheduler());
            client.setIdleTimeout(TunnelServer.IDLE.toMillis());
            client.setDestinationIdleTimeout(SWEEP.toMillis());
            client.setDefaultRequestContentType(null);
            client.setMaxRequestHeadersSize(TunnelServer.MAX_HEAD);
            client.setMaxResponseHeadersSize(TunnelServer.MAX_HEAD);
            return client;
        }

        @Override
        protected org.eclipse.jetty.client.Request newProxyToServerRequest(Request request, HttpURI uri) {
            var channel = dialled(request);
            // Jetty would take what follows two slashes for a host. A whole URI cannot have a bare | or {, as paths do.
            var addressed = uri.getPath().startsWith("//")
                    ? getHttpClient()
                            .newRequest(HttpURI.build(uri).host(NO_HOST).toURI())
                    : getHttpClient().newRequest(NO_HOST, port(uri)).path(uri.getPathQuery());
            var onward = addressed.method(request.getMethod()).transport(new Dialled(channel));
            TunnelEndPoint.of(request).onHangUp(() -> {
                var _ = onward.abort(new EofException("the sandbox has hung up"));
                IO.close(channel);
            });
            return onward.onComplete(_ -> IO.close(onward.getConnection()));
        }

        /** In place of those that would tell the server about this machine. */
        @Override
        protected void addProxyHeaders(Request request, org.eclipse.jetty.client.Request onward) {
            onward.headers(headers -> {
                headers.put(HttpHeader.CONNECTION, "close");
                if (!headers.contains(HttpHeader.HOST)) {
                    headers.put(HttpHeader.HOST, request.getHttpURI().getAuthority());
                }
            });
        }
    }

    private record Dialled(SocketChannel channel) implements Transport {
        @Override
        public SocketAddress getSocketAddress() {
            return InetSocketAddress.createUnresolved(NO_HOST, 0);
        }

        @Override
        public void connect(SocketAddress unused, Map<String, Object> context) {
            ((ClientConnector) Objects.requireNonNull(context.get(ClientConnector.CONTEXT_KEY)))
                    .accept(channel, context);
        }

        @Override
        public EndPoint newEndPoint(
                Scheduler scheduler, ManagedSelector selector, SelectableChannel selectable, SelectionKey key) {
            return TCP_IP.newEndPoint(scheduler, selector, selectable, key);
        }
    }
}
