package dev.belljar.http;

import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.Threads;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jetty.util.BufferUtil;
import org.slf4j.LoggerFactory;

/**
 * Cancels the calls of clients that have gone, and those that a stop cannot wait for. Jetty does not look at a socket
 * while its request is being handled, so this does, at intervals, which costs a quick call nothing. It takes no byte of a
 * next request, so the connection can be used again.
 */
final class Disconnects {
    private static final Duration INTERVAL = Duration.ofMillis(100);

    private final Map<Cancellation, Exchange> watched = new ConcurrentHashMap<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();

    /** Watches until the registration is closed. The request's body must have been read. */
    Cancellation.Registration watch(HttpServletRequest request, Cancellation cancellation) {
        var exchange = Exchange.of(request);
        watched.put(cancellation, exchange);
        schedule();
        var stop = exchange.onStop(() -> cancel(cancellation));
        return () -> {
            stop.close();
            watched.remove(cancellation);
        };
    }

    private void schedule() {
        if (!watched.isEmpty() && scheduled.compareAndSet(false, true)) {
            var _ = Threads.TIMER.schedule(this::look, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void look() {
        try (var selector = Selector.open()) {
            watched.forEach((cancellation, exchange) -> {
                try {
                    exchange.socket().register(selector, SelectionKey.OP_READ, cancellation);
                } catch (ClosedChannelException e) {
                    cancel(cancellation);
                }
            });
            selector.selectNow(key -> {
                var exchange = watched.get((Cancellation) key.attachment());
                if (exchange != null && isAtItsEnd(exchange)) {
                    cancel((Cancellation) key.attachment());
                }
            });
        } catch (IOException e) {
            LoggerFactory.getLogger(Disconnects.class).warn("Cannot look for clients that have gone", e);
        } finally {
            scheduled.set(false);
            schedule();
        }
    }

    /** A socket that is ready and yet has no bytes is at its end. With TLS its bytes may say so, and are decrypted to see. */
    private static boolean isAtItsEnd(Exchange exchange) {
        try {
            return exchange.socket().socket().getInputStream().available() == 0
                    || (exchange.endPoint().isSecure() && exchange.endPoint().fill(BufferUtil.EMPTY_BUFFER) < 0);
        } catch (IOException e) {
            return true;
        }
    }

    private void cancel(Cancellation cancellation) {
        var exchange = watched.remove(cancellation);
        if (exchange != null) {
            exchange.abandon();
            Thread.startVirtualThread(cancellation::cancel);
        }
    }
}
