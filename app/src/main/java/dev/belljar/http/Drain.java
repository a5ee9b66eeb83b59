package dev.belljar.http;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The requests that a stop waits for: those admitted before it began, until the last byte of their answers has left. */
final class Drain {
    private final Set<Exchange> open = new HashSet<>();
    private final CompletableFuture<Void> emptied = new CompletableFuture<>();
    private boolean begun;

    static BelljarException refusal() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "Belljar is stopping. Try again when it is back.");
    }

    /** False once the stop has begun. */
    synchronized boolean enter(Exchange exchange) {
        return !begun && open.add(exchange);
    }

    synchronized void leave(Exchange exchange) {
        open.remove(exchange);
        settle();
    }

    /** Returns how many requests there are to wait for. */
    synchronized int begin() {
        begun = true;
        settle();
        return open.size();
    }

    synchronized boolean hasBegun() {
        return begun;
    }

    void requireNotBegun() {
        if (hasBegun()) {
            throw refusal();
        }
    }

    CompletableFuture<Void> emptied() {
        return emptied;
    }

    /** Returns how many there were. */
    int cancelTheRest() {
        List<Exchange> rest;
        synchronized (this) {
            rest = List.copyOf(open);
        }
        rest.forEach(Exchange::stop);
        return rest.size();
    }

    private void settle() {
        if (begun && open.isEmpty()) {
            emptied.complete(null);
        }
    }
}
