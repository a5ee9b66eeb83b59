package dev.belljar.http;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.operation.Monitor;
import dev.belljar.replica.OwnedElsewhere;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/** One request and its answer, as the log, the metrics and a stop know them. */
final class Exchange {
    static final String NO_ROUTE = "none";

    /** As nginx has it. It is never sent. */
    private static final int CLIENT_HAS_GONE = 499;

    private static final String ATTRIBUTE = Exchange.class.getName();

    private final Request request;
    private final String route;
    private final EndPoint endPoint;
    private final SocketChannel socket;
    private final boolean fromReplica;
    private final Cancellation stopped = new Cancellation();
    private volatile boolean abandoned;
    private volatile boolean relayed;
    private volatile @Nullable String account;
    private volatile @Nullable BelljarException refusal;
    private boolean admitted;

    private Exchange(Request request, String route) {
        this.request = request;
        this.route = route;
        this.endPoint = request.getConnectionMetaData().getConnection().getEndPoint();
        this.socket = (SocketChannel) Connectors.network(endPoint).getTransport();
        this.fromReplica = PeerRequests.includes(request);
    }

    static Exchange begin(HttpServletRequest request, String route) {
        var exchange = new Exchange(ServletContextRequest.getServletContextRequest(request), route);
        request.setAttribute(ATTRIBUTE, exchange);
        return exchange;
    }

    static Exchange of(HttpServletRequest request) {
        return (Exchange) Objects.requireNonNull(request.getAttribute(ATTRIBUTE));
    }

    /** Call it when a response is complete, whether or not its request reached a route. */
    static void report(Request request, int status, Monitor monitor) {
        var exchange = (Exchange) request.getAttribute(ATTRIBUTE);
        String method = Router.isKnownMethod(request.getMethod()) ? request.getMethod() : "other";
        var origin = exchange == null
                ? new Monitor.Origin(method, NO_ROUTE, null)
                : new Monitor.Origin(method, exchange.route, exchange.account);
        var refusal = exchange == null ? null : exchange.refusal;
        boolean gone = exchange != null && exchange.abandoned;
        // A forwarded request is counted where it came in, and its refusal where that was made.
        boolean relayed = exchange != null && exchange.relayed;
        if (!gone && (refusal != null || (status >= 400 && !relayed))) {
            refused(monitor, origin, refusal != null ? refusal : Errors.ofStatus(status, null));
        }
        if (PeerRequests.includes(request)) {
            return;
        }
        monitor.answered(
                origin,
                gone ? CLIENT_HAS_GONE : status,
                Duration.ofNanos(System.nanoTime() - request.getBeginNanoTime()));
    }

    /** Leaves out the refusals that never reach a client, and those that another replica has counted. */
    static void refused(Monitor monitor, Monitor.Origin origin, BelljarException refusal) {
        if (!(refusal instanceof OwnedElsewhere || refusal instanceof RelayedRefusal)) {
            monitor.refused(origin, refusal);
        }
    }

    /** Whether the request has reached the route with this pattern. */
    static boolean isAt(String route, HttpServletRequest request) {
        return request.getAttribute(ATTRIBUTE) instanceof Exchange exchange && exchange.route.equals(route);
    }

    void belongsTo(Caller caller) {
        account = caller.account();
    }

    /** A stop waits for this request from now on, unless it has begun. */
    void enter(Drain drain) {
        admitted = drain.enter(this);
        if (admitted) {
            Request.addCompletionListener(request, _ -> drain.leave(this));
        }
    }

    /** By {@link System#nanoTime}. */
    long arrived() {
        return request.getBeginNanoTime();
    }

    boolean isAdmitted() {
        return admitted;
    }

    /** Notes a refusal, and returns the one to send: a body that the stop cut short is not the caller's fault. */
    BelljarException refuse(BelljarException cause) {
        var sent = stopped.isCancelled() && cause.code() == ErrorCode.INVALID_ARGUMENT ? Drain.refusal() : cause;
        refusal = sent;
        return sent;
    }

    /** Its call is being cancelled. Unless a stop does that, the client has gone, and the outcome is no refusal. */
    void abandon() {
        abandoned = !stopped.isCancelled();
    }

    boolean isStopped() {
        return stopped.isCancelled();
    }

    /** Whether it came on the peer port. */
    boolean isFromReplica() {
        return fromReplica;
    }

    /** Its response is another replica's. */
    void relay() {
        relayed = true;
    }

    EndPoint endPoint() {
        return endPoint;
    }

    SocketChannel socket() {
        return socket;
    }

    Cancellation.Registration onStop(Runnable action) {
        return stopped.onCancel(action);
    }

    /** Cancels the call, and ends a body that is still arriving. The answer can still be sent. */
    void stop() {
        stopped.cancel();
        try {
            socket.shutdownInput();
        } catch (IOException e) {
            // The client has gone.
        }
    }
}
