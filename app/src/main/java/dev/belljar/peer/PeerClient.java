package dev.belljar.peer;

import dev.belljar.core.Cancellation;
import dev.belljar.replica.Replica;
import dev.belljar.replica.ReplicaUnreachable;
import dev.belljar.sandbox.Threads;
import dev.belljar.tls.PeerIdentity;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.URI;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLHandshakeException;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.InputStreamResponseListener;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.client.Response;
import org.eclipse.jetty.client.transport.HttpClientTransportOverHTTP;
import org.eclipse.jetty.http.HttpCookieStore;
import org.eclipse.jetty.io.ClientConnector;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/**
 * Sends requests to one replica, and to nobody who lacks its key. A call may be silent for minutes, so pings tell
 * whether the replica is still there: one before each request, and one a second while any is open.
 */
public final class PeerClient {
    /** After this long without a ping or its answer, both ends give up the requests between them. */
    public static final Duration SILENCE = Duration.ofSeconds(10);

    /** A spare connection is closed after this. The port waits longer, so that it closes none that is about to be used. */
    public static final Duration IDLE = Duration.ofSeconds(15);

    private static final String PING = "/healthz?only=process";
    private static final Duration PING_PATIENCE = Duration.ofSeconds(3);
    private static final Duration UNUSED = Duration.ofMinutes(10);
    private static final int MAX_HEAD_BYTES = 32 << 10;

    /** Takes a response, whose body is still arriving. */
    public interface Reader<T> {
        T read(Response response, InputStream body) throws IOException;
    }

    private final URI address;
    private final HttpClient http;
    private final Set<Request> open = ConcurrentHashMap.newKeySet();
    private volatile long heardAt;
    private volatile long usedAt;

    PeerClient(Replica replica, PeerIdentity identity) {
        this.address = URI.create("https://" + replica.address());
        var tls = new SslContextFactory.Client();
        tls.setSslContext(identity.context(replica.fingerprint()::equals));
        tls.setIncludeProtocols(PeerIdentity.PROTOCOL);
        var connector = new ClientConnector();
        connector.setSslContextFactory(tls);
        connector.setSelectors(1);
        connector.setExecutor(Threads.BLOCKING);
        this.http = new HttpClient(new HttpClientTransportOverHTTP(connector));
        http.setConnectTimeout(PING_PATIENCE.toMillis());
        http.setIdleTimeout(IDLE.toMillis());
        // Each request here is one that the public port has admitted, within its own limit.
        http.setMaxConnectionsPerDestination(Integer.MAX_VALUE);
        http.setMaxRequestsQueuedPerDestination(Integer.MAX_VALUE);
        http.setMaxRequestHeadersSize(MAX_HEAD_BYTES);
        // It passes on others' requests, so it must add nothing to them, and act on nothing in the responses.
        http.setHttpCookieStore(new HttpCookieStore.Empty());
        http.setUserAgentField(null);
        http.setDefaultRequestContentType(null);
        LifeCycle.start(http);
        http.getProtocolHandlers().clear();
        http.getContentDecoderFactories().clear();
    }

    /**
     * Returns what the reader makes of the response.
     *
     * @param fill gives the request its method, path, headers and body
     * @param cancellation closes the connection, as a client that goes away does
     * @throws Unreached if the request was not sent
     * @throws IOException if it broke off, and so may have been carried out
     */
    public <T> T send(Consumer<Request> fill, Cancellation cancellation, Reader<T> reader)
            throws ReplicaUnreachable, IOException {
        requireAnswer();
        var request = http.newRequest(address).idleTimeout(0, TimeUnit.SECONDS);
        fill.accept(request);
        var listener = new InputStreamResponseListener();
        open.add(request);
        request.send(listener);
        try (var _ = cancellation.onCancel(() -> abort(request, "it was cancelled"));
                var body = listener.getInputStream()) {
            return reader.read(listener.get(Long.MAX_VALUE, TimeUnit.NANOSECONDS), body);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException(e);
        } finally {
            open.remove(request);
        }
    }

    void noteUse() {
        usedAt = System.nanoTime();
    }

    void watch() {
        if (open.isEmpty()) {
            return;
        }
        noteUse();
        if (System.nanoTime() - heardAt > SILENCE.toNanos()) {
            open.forEach(request -> abort(request, "the replica fell silent"));
        } else {
            ping(SILENCE).send(_ -> {});
        }
    }

    boolean closeIfUnused() {
        boolean unused = System.nanoTime() - usedAt > UNUSED.toNanos();
        if (unused) {
            close();
        }
        return unused;
    }

    void close() {
        LifeCycle.stop(http);
    }

    /** A request sent down a connection that has died unseen would leave its caller in doubt whether it ran. */
    private void requireAnswer() throws ReplicaUnreachable {
        try {
            var _ = ping(PING_PATIENCE).send();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ReplicaUnreachable("the wait was interrupted", false, e);
        } catch (TimeoutException e) {
            throw new ReplicaUnreachable("it did not answer within " + PING_PATIENCE.toSeconds() + " s", false, e);
        } catch (ExecutionException e) {
            var cause = e.getCause() == null ? e : e.getCause();
            boolean absent = cause instanceof ConnectException
                    || cause instanceof NoRouteToHostException
                    || cause instanceof SSLHandshakeException;
            throw new ReplicaUnreachable(String.valueOf(cause.getMessage()), absent, e);
        }
    }

    private Request ping(Duration patience) {
        return http.newRequest(address.resolve(PING))
                .timeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                .onResponseBegin(_ -> heardAt = System.nanoTime());
    }

    private static void abort(Request request, String why) {
        var _ = request.abort(new IOException(why));
    }
}
