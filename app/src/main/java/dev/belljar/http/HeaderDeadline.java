package dev.belljar.http;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.component.AbstractLifeCycle;
import org.eclipse.jetty.util.thread.Scheduler;

/**
 * Closes a connection that does not deliver the whole head of its next request in time. An idle timeout alone starts
 * again at each byte, so that a caller with no key could hold a connection for days.
 */
final class HeaderDeadline extends AbstractLifeCycle implements Connection.Listener, HttpConfiguration.Customizer {
    private static final int SWEEPS_PER_TIMEOUT = 4;

    private final Duration patience;
    private final Scheduler scheduler;
    private final Map<EndPoint, Long> waitingSince = new ConcurrentHashMap<>();

    HeaderDeadline(Duration patience, Scheduler scheduler) {
        this.patience = patience;
        this.scheduler = scheduler;
    }

    @Override
    public void onOpened(Connection connection) {
        await(connection.getEndPoint());
    }

    @Override
    public void onClosed(Connection connection) {
        waitingSince.remove(connection.getEndPoint());
    }

    @Override
    public Request customize(Request request, HttpFields.Mutable responseHeaders) {
        var endPoint = request.getConnectionMetaData().getConnection().getEndPoint();
        waitingSince.remove(endPoint);
        Request.addCompletionListener(request, _ -> await(endPoint));
        return request;
    }

    @Override
    protected void doStart() {
        sweep();
    }

    private void await(EndPoint endPoint) {
        if (endPoint.isOpen()) {
            waitingSince.put(endPoint, System.nanoTime());
        }
    }

    private void sweep() {
        scheduler.schedule(this::sweep, patience.dividedBy(SWEEPS_PER_TIMEOUT));
        long now = System.nanoTime();
        waitingSince.forEach((endPoint, since) -> {
            if (now - since > patience.toNanos() && waitingSince.remove(endPoint, since)) {
                HeaderLimits.cutOff(endPoint);
            }
        });
    }
}
