package dev.belljar.http;

import dev.belljar.account.Keys;
import dev.belljar.account.Scope;
import dev.belljar.admission.Admission;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.e2b.E2b;
import dev.belljar.e2b.Gate;
import dev.belljar.peer.Peers;
import dev.belljar.replica.Owned;
import dev.belljar.replica.Replicas;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.eclipse.jetty.io.EndPoint;

/** Gives a request of E2B's SDKs the keys, shares, draining and forwarding that every other request has. */
final class E2bGate implements Gate {
    private static final String KEY_HEADER = "X-API-Key";

    /** What the server's other routes use. */
    record Parts(
            Authenticator callers,
            OriginGuard origins,
            Bodies bodies,
            Admission admission,
            Drain drain,
            Disconnects disconnects,
            Replicas replicas,
            Optional<Peers> peers) {}

    private final Parts parts;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final Exchange exchange;
    private final Forwarder forwarder;
    private final Cancellation cancellation = new Cancellation();
    private final List<Runnable> endings = new CopyOnWriteArrayList<>();

    private E2bGate(Parts parts, HttpServletRequest request, HttpServletResponse response, String route) {
        this.parts = parts;
        this.request = request;
        this.response = response;
        this.exchange = Exchange.begin(request, route);
        this.forwarder = new Forwarder(parts.replicas(), parts.peers(), request, response);
    }

    /** Before all routes, since a sandbox's host name has every path. */
    static Filter filter(E2b e2b, Parts parts) {
        return (request, response, chain) -> {
            var route = e2b.route((HttpServletRequest) request);
            if (route.isEmpty()) {
                chain.doFilter(request, response);
                return;
            }
            var gate = new E2bGate(parts, (HttpServletRequest) request, (HttpServletResponse) response, route.get());
            try {
                e2b.answer(gate);
            } finally {
                gate.endings.forEach(Runnable::run);
            }
        };
    }

    @Override
    public HttpServletRequest request() {
        return request;
    }

    @Override
    public HttpServletResponse response() {
        return response;
    }

    @Override
    public void checkSite() {
        if (!isFromReplica()) {
            parts.origins().check(request);
        }
    }

    @Override
    public Caller identify() {
        var key = Authenticator.single(request, KEY_HEADER).map(Keys::fromE2b);
        var caller = parts.callers().identify(key.isEmpty() ? request : bearing(key.get()), Scope.TOOLS);
        enter(caller, true);
        return caller;
    }

    @Override
    public void admit(Caller owner, boolean counted) {
        parts.callers().admit(request, owner, Optional.empty());
        enter(owner, counted);
    }

    @Override
    public byte[] body() throws IOException {
        var body = parts.bodies().ofCall(request);
        endings.add(body::close);
        return body.readAllBytes();
    }

    @Override
    public void watch() {
        endings.add(parts.disconnects().watch(request, cancellation)::close);
    }

    @Override
    public Cancellation cancellation() {
        return cancellation;
    }

    @Override
    public void release() {
        parts.drain().leave(exchange);
    }

    @Override
    public boolean isFromReplica() {
        return exchange.isFromReplica();
    }

    @Override
    public void serve(Owned owned, byte[] body, Answer here) throws IOException {
        forwarder.serve(Optional.of(owned), body, cancellation, here::write);
    }

    @Override
    public void serveStream(Owned owned, Answer here) throws IOException {
        forwarder.serveStream(owned, cancellation, here::write);
    }

    @Override
    public void serveTunnel(Owned owned, InputStream fromClient, OutputStream toClient, Answer here)
            throws IOException {
        forwarder.serveTunnel(owned, fromClient, toClient, cancellation, here::write);
    }

    @Override
    public EndPoint endPoint() {
        return exchange.endPoint();
    }

    @Override
    public void cutOff() {
        Connectors.cutOff(exchange.endPoint());
    }

    @Override
    public BelljarException refusal(Exception problem) {
        if (Bodies.isUnread(request) && !response.isCommitted()) {
            response.setHeader("Connection", "close");
            endings.addFirst(() -> parts.bodies().discard(request));
        }
        return exchange.refuse(Errors.shown(problem));
    }

    /** Another replica has admitted and counted what it sends on. */
    private void enter(Caller caller, boolean counted) {
        exchange.enter(parts.drain());
        if (!isFromReplica() && !exchange.isAdmitted()) {
            throw Drain.refusal();
        } else if (!isFromReplica() && counted) {
            parts.admission().count(caller);
        }
    }

    private HttpServletRequest bearing(String key) {
        return new HttpServletRequestWrapper(request) {
            @Override
            public Enumeration<String> getHeaders(String name) {
                return name.equals("Authorization")
                        ? Collections.enumeration(List.of("Bearer " + key))
                        : super.getHeaders(name);
            }
        };
    }
}
