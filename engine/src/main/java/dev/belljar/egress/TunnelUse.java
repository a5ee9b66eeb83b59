package dev.belljar.egress;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Tunnel;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.eclipse.jetty.io.EofException;
import org.jspecify.annotations.Nullable;

/** One sandbox's use of its tunnel, under one {@link Access}. Closing it ends every connection. */
public final class TunnelUse implements AutoCloseable {
    /** So that the record can name them all. */
    static final int MAX_HOSTS = 1000;

    private static final int MAX_WARNINGS = 8;

    private final Access access;
    private final UnaryOperator<Access> cut;
    private final ByteSize limit;
    private final Set<String> reached = new TreeSet<>();
    private final Set<Dialer.Target> attempted = new HashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private volatile @Nullable Tunnel tunnel;
    private volatile @Nullable TunnelUse next;
    private volatile boolean closed;
    private long bytes;

    /** @param cut leaves of the access what still holds */
    TunnelUse(Access access, UnaryOperator<Access> cut, ByteSize limit) {
        this.cut = cut;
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

    /** With that of every visit that has followed it, for a process that outlives a change of access. */
    public Optional<NetworkUse> useSince() {
        var uses = new ArrayList<NetworkUse>();
        for (var each = this; each != null; each = each.next) {
            each.use().ifPresent(uses::add);
        }
        return uses.stream().reduce(NetworkUse::and);
    }

    public void followedBy(TunnelUse later) {
        next = later;
    }

    /** What was refused or failed, as sentences for the caller. */
    public synchronized List<String> warnings() {
        return List.copyOf(warnings);
    }

    @Override
    public void close() {
        closed = true;
        var open = tunnel;
        if (open != null) {
            open.close();
        }
    }

    Access accessNow() {
        return cut.apply(access);
    }

    void through(Tunnel opened) {
        tunnel = opened;
    }

    synchronized void warn(String sentence) {
        if (!warnings.contains(sentence)) {
            warnings.add(warnings.size() < MAX_WARNINGS ? sentence : "More connections were refused, or failed.");
        }
    }

    /** Throws once the visit is closed, since its record may be written by then. */
    synchronized void reach(String what) throws EofException {
        if (closed) {
            throw new EofException("the call has ended");
        }
        reached.add(what);
    }

    /** A listed host counts even if it is not reached, since looking up its name carries data out. */
    synchronized void attempt(Dialer.Target target) throws Dialer.Refused {
        if (bytes > limit.bytes()) {
            throw new Dialer.Refused(target.toString(), "the call has used its " + limit + " of `--egress-limit`.");
        }
        if (attempted.size() >= MAX_HOSTS && !attempted.contains(target)) {
            throw new Dialer.Refused(target.toString(), "one call can try " + MAX_HOSTS + " hosts of `--egress`.");
        }
        if (access.lists(target.host(), target.port())) {
            attempted.add(target);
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
