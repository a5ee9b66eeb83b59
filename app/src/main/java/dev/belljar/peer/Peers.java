package dev.belljar.peer;

import dev.belljar.replica.Replica;
import dev.belljar.sandbox.Threads;
import dev.belljar.tls.PeerIdentity;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The clients for the other replicas. One that is no longer used is closed, since replicas come and go. */
public final class Peers implements AutoCloseable {
    private static final Duration WATCH_EVERY = Duration.ofSeconds(1);

    private final PeerIdentity identity;
    private final Map<String, PeerClient> byId = new HashMap<>();
    private final Future<?> watch;

    Peers(PeerIdentity identity) {
        this.identity = identity;
        long interval = WATCH_EVERY.toMillis();
        this.watch = Threads.TIMER.scheduleWithFixedDelay(
                () -> Threads.BLOCKING.execute(this::watch), interval, interval, TimeUnit.MILLISECONDS);
    }

    public synchronized PeerClient of(Replica replica) {
        var client = byId.computeIfAbsent(replica.id(), _ -> new PeerClient(replica, identity));
        client.noteUse();
        return client;
    }

    @Override
    public synchronized void close() {
        watch.cancel(false);
        byId.values().forEach(PeerClient::close);
        byId.clear();
    }

    private synchronized void watch() {
        byId.values().forEach(PeerClient::watch);
        byId.values().removeIf(PeerClient::closeIfUnused);
    }
}
