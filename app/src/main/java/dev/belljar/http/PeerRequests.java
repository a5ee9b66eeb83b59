package dev.belljar.http;

import dev.belljar.peer.PeerClient;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.component.AbstractLifeCycle;
import org.eclipse.jetty.util.thread.Scheduler;

/**
 * The requests on the peer port. A replica pings while it waits for one, so those of a replica that has fallen silent
 * are closed, which cancels them as any client's going does.
 */
final class PeerRequests extends AbstractLifeCycle implements HttpConfiguration.Customizer {
    private static final Duration SWEEP = Duration.ofSeconds(1);

    private final Scheduler scheduler;
    private final Map<X509Certificate, Long> heardAt = new ConcurrentHashMap<>();
    private final Map<EndPoint, X509Certificate> open = new ConcurrentHashMap<>();

    PeerRequests(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    static boolean includes(Request request) {
        return Connectors.PEERS.equals(
                request.getConnectionMetaData().getConnector().getName());
    }

    @Override
    public Request customize(Request request, HttpFields.Mutable responseHeaders) {
        var endPoint = request.getConnectionMetaData().getConnection().getEndPoint();
        var replica = endPoint.getSslSessionData().peerCertificates()[0];
        heardAt.put(replica, System.nanoTime());
        open.put(endPoint, replica);
        Request.addCompletionListener(request, _ -> open.remove(endPoint));
        return request;
    }

    @Override
    protected void doStart() {
        sweep();
    }

    private void sweep() {
        scheduler.schedule(this::sweep, SWEEP);
        heardAt.values().removeIf(time -> System.nanoTime() - time > PeerClient.SILENCE.toNanos());
        open.forEach((endPoint, replica) -> {
            if (!heardAt.containsKey(replica)) {
                Connectors.cutOff(endPoint);
            }
        });
    }
}
