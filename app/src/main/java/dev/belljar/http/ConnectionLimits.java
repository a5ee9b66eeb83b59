package dev.belljar.http;

import dev.belljar.account.Keys;
import dev.belljar.admission.Shares;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Alarm;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Request;
import org.slf4j.LoggerFactory;

/**
 * Decides who keeps a connection. One is in use while a request of an account is being answered on it, and each
 * account has a share of those. The others, keyless or idle, are closed when there is no room for a new one.
 */
final class ConnectionLimits implements Connection.Listener {
    /** Three times what an open request holds with the largest head. */
    private static final long HEAP_FOR_EACH = 192 << 10;

    /** Time for a new connection to show its key, and for a request to end before its key is checked again. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final Duration SWEEP = Duration.ofMillis(250);

    /** When there is no room, one in this many is closed. */
    private static final int THINNING = 8;

    private record Use(Optional<String> keyId, EndPoint endPoint, Exchange exchange, long since) {}

    private final Keys keys;
    private final int limit;
    private final Shares shares;
    private final Set<Use> uses = new HashSet<>();

    /** Since when, oldest first. */
    private final Map<EndPoint, Long> spare = new LinkedHashMap<>();

    private int open;
    private boolean sweeping;

    ConnectionLimits(Keys keys, Settings settings) {
        this.keys = keys;
        this.limit =
                Math.clamp(Runtime.getRuntime().maxMemory() / HEAP_FOR_EACH, 1, settings.get(Options.MAX_CONNECTIONS));
        this.shares = new Shares(limit);
    }

    int limit() {
        return limit;
    }

    @Override
    public void onOpened(Connection connection) {
        synchronized (this) {
            open++;
            spare.put(connection.getEndPoint(), System.nanoTime());
            sweepSoon();
        }
        inTheWay().forEach(Connectors::cutOff);
    }

    @Override
    public synchronized void onClosed(Connection connection) {
        spare.remove(connection.getEndPoint());
        open--;
    }

    /** Counts the request against its account's share until it has been answered, or refuses it. */
    void claim(HttpServletRequest servletRequest, String account, Optional<String> keyId) {
        if (!shares.tryTake(account, 1)) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: the account's open requests fill its share of --max-connections. Try again shortly.");
        }
        var request = ServletContextRequest.getServletContextRequest(servletRequest);
        var endPoint = request.getConnectionMetaData().getConnection().getEndPoint();
        var use = new Use(keyId, endPoint, Exchange.of(servletRequest), System.nanoTime());
        synchronized (this) {
            spare.remove(endPoint);
            uses.add(use);
            sweepSoon();
        }
        Request.addCompletionListener(request, _ -> {
            shares.giveBack(account, 1);
            release(use);
        });
    }

    private synchronized void release(Use use) {
        uses.remove(use);
        if (use.endPoint().isOpen()) {
            spare.put(use.endPoint(), System.nanoTime());
        }
    }

    private synchronized boolean isFull() {
        return open >= limit;
    }

    private synchronized void sweepSoon() {
        if (!sweeping && (isFull() || !uses.isEmpty())) {
            sweeping = true;
            var _ = new Alarm(SWEEP, this::sweep);
        }
    }

    private void sweep() {
        try {
            inTheWay().forEach(Connectors::cutOff);
            dueForCheck().forEach((keyId, itsUses) -> {
                if (keyId.filter(keys::isRevoked).isPresent()) {
                    itsUses.forEach(this::cutOff);
                }
            });
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(ConnectionLimits.class).debug("The keys of open requests could not be checked.", e);
        } finally {
            synchronized (this) {
                sweeping = false;
                sweepSoon();
            }
        }
    }

    /** Its holder gets nothing more. A call that would outlive its connection is cancelled too. */
    private void cutOff(Use use) {
        synchronized (this) {
            // Behind a proxy, the connection may by now serve another key.
            if (!uses.contains(use)) {
                return;
            }
        }
        Connectors.cutOff(use.endPoint());
        use.exchange().stop();
    }

    private synchronized List<EndPoint> inTheWay() {
        if (!isFull()) {
            return List.of();
        }
        return spare.entrySet().stream()
                .takeWhile(entry -> isPastGrace(entry.getValue()))
                .limit(Math.ceilDiv(limit, THINNING))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** By key. A quick request is left to end, such as the one in which a key revokes itself. */
    private synchronized Map<Optional<String>, List<Use>> dueForCheck() {
        return uses.stream().filter(use -> isPastGrace(use.since())).collect(Collectors.groupingBy(Use::keyId));
    }

    private static boolean isPastGrace(long since) {
        return System.nanoTime() - since > GRACE.toNanos();
    }
}
