package dev.belljar.http;

import dev.belljar.admission.Permit;
import dev.belljar.admission.RunQueue;
import dev.belljar.admission.Shares;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import org.eclipse.jetty.io.EndPoint;

/**
 * Counts each account's replies that wait for their clients to read. Each may hold a run's output, so an account that
 * has its share of them gets no more: its new requests are turned away, and its calls in the queue stay there.
 */
final class ReplyBacklog {
    private static final int HEAP_SHARE = 4;
    private static final int LEAST = 8;

    /** Calls that were under way already can take an account past its share. That must not leave the others none. */
    private static final int LEAST_SHARE = 3;

    private final long limit;
    private final RunQueue queue;

    /** Oldest first. */
    private final Map<String, SequencedSet<EndPoint>> byAccount = new HashMap<>();

    private final Map<String, Permit> paused = new HashMap<>();
    private int waiting;

    ReplyBacklog(ByteSize maxOutput, RunQueue queue) {
        // Two streams, at up to two bytes a character.
        long largestReply = 4 * maxOutput.bytes();
        this.limit = Math.max(LEAST, Runtime.getRuntime().maxMemory() / HEAP_SHARE / largestReply);
        this.queue = queue;
    }

    synchronized void admit(String account) {
        if (beyondShare(account) >= 0) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: too many of the account's replies are waiting to be read. Try again shortly.");
        }
    }

    /** Call it before a write that may block. */
    void begin(String account, EndPoint client) {
        add(account, client).ifPresent(Connectors::cutOff);
    }

    synchronized void end(String account, EndPoint client) {
        var own = byAccount.get(account);
        if (own != null && own.remove(client)) {
            waiting--;
            if (own.isEmpty()) {
                byAccount.remove(account);
            }
        }
        if (beyondShare(account) < 0) {
            Optional.ofNullable(paused.remove(account)).ifPresent(Permit::close);
        }
    }

    /** Returns a client to cut off. The pause holds back runs, but many reads at once can all have been admitted. */
    private synchronized Optional<EndPoint> add(String account, EndPoint client) {
        var own = byAccount.computeIfAbsent(account, _ -> new LinkedHashSet<>());
        waiting += own.add(client) ? 1 : 0;
        long excess = beyondShare(account);
        if (excess >= 0) {
            paused.computeIfAbsent(account, queue::pause);
        }
        if (excess <= queue.concurrency() + LEAST_SHARE) {
            return Optional.empty();
        }
        waiting--;
        return Optional.of(own.removeFirst());
    }

    private long beyondShare(String account) {
        int own = Optional.ofNullable(byAccount.get(account))
                .map(SequencedSet::size)
                .orElse(0);
        return own - Math.max(LEAST_SHARE, Shares.of(limit - (waiting - own)));
    }
}
