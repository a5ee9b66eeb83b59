package dev.belljar.egress;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Tunnel;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One sandbox's use of its tunnel, under one {@link Access}. Closing it ends every connection. */
public final class Visit implements AutoCloseable {
    /** So that the record can name them all. */
    static final int MAX_HOSTS = 1000;

    private static final int MAX_WARNINGS = 8;

    private final Access access;
    private final ByteSize limit;
    private final Set<String> reached = new TreeSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private volatile @Nullable Tunnel tunnel;
    private long bytes;

    Visit(Access access, ByteSize limit) {
        this.access = access;
        this.limit = limit;
    }

    public Access access() {
        return access;
    }

    /** Empty if nothing was allowed. */
    public synchronized Optional<NetworkUse> use() {
        return access.isNone() ? Optional.empty() : Optional.of(access.having(List.copyOf(reached)));
    }

    /** What was refused or failed, as sentences for the caller. */
    public synchronized List<String> warnings() {
        return List.copyOf(warnings);
    }

    @Override
    public void close() {
        var open = tunnel;
        if (open != null) {
            open.close();
        }
    }

    void through(Tunnel opened) {
        tunnel = opened;
    }

    synchronized void warn(String sentence) {
        if (!warnings.contains(sentence)) {
            warnings.add(warnings.size() < MAX_WARNINGS ? sentence : "More connections were refused, or failed.");
        }
    }

    synchronized void reach(String what) {
        reached.add(what);
    }

    synchronized void requireRoom(Dialer.Target target) throws Dialer.Refused {
        if (bytes > limit.bytes()) {
            throw new Dialer.Refused(target.toString(), "the call has used its " + limit + " of `--egress-limit`.");
        }
        if (reached.size() >= MAX_HOSTS && !reached.contains(target.toString())) {
            throw new Dialer.Refused(target.toString(), "one call can reach " + MAX_HOSTS + " hosts of `--egress`.");
        }
    }

    /** Returns whether so many more bytes may pass. */
    synchronized boolean spend(long count) {
        bytes += count;
        if (bytes > limit.bytes()) {
            warn("Connections were cut, since the call sent and received more than " + limit
                    + ", the limit of `--egress-limit`.");
        }
        return bytes <= limit.bytes();
    }
}
