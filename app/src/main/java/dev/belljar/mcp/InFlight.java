package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.admission.Shares;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The requests that have been read and whose answers have not been written. Safe for use by many threads. */
final class InFlight {
    static final int LIMIT = 1024;

    /** An id means something only to the caller and the session that sent it. */
    private record Key(Caller caller, Object session, JsonNode id) {
        static Key of(Sender peer, JsonNode id) {
            return new Key(peer.caller(), peer.session().map(Object.class::cast).orElseGet(Object::new), id);
        }
    }

    /** One request's place. */
    final class Ticket implements AutoCloseable {
        private final Key key;
        private final Cancellation cancellation = new Cancellation();
        private final Cancellation.Registration link;
        private volatile boolean withdrawn;

        private Ticket(Key key, Sender peer) {
            this.key = key;
            this.link = peer.gone().onCancel(cancellation::cancel);
        }

        Cancellation cancellation() {
            return cancellation;
        }

        /** Frees the id, which the client may use again as soon as it has the answer. Says whether it wants one. */
        boolean finish() {
            tickets.remove(key, this);
            return !withdrawn;
        }

        @Override
        public void close() {
            tickets.remove(key, this);
            link.close();
            places.giveBack(key.caller().account(), 1);
        }
    }

    private final Map<Key, Ticket> tickets = new ConcurrentHashMap<>();
    private final Shares places = new Shares(Shares.totalFor(LIMIT));

    /** Throws {@code busy} at the limit, and {@code conflict} if the id is in use. */
    Ticket admit(Sender peer, JsonNode id) {
        if (!places.tryTake(peer.caller().account(), 1)) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "Belljar is busy: this account has its share of MCP requests in flight, " + LIMIT
                            + " at most. Try again shortly.");
        }
        var ticket = new Ticket(Key.of(peer, id), peer);
        if (tickets.putIfAbsent(ticket.key, ticket) != null) {
            ticket.close();
            throw new BelljarException(ErrorCode.CONFLICT, "A request with this id is in flight. Use a new id.");
        }
        return ticket;
    }

    /** The client has given up on a request. Returns whether that is in flight here. */
    boolean withdraw(Caller caller, String session, JsonNode id) {
        var ticket = tickets.get(new Key(caller, session, id));
        if (ticket != null) {
            ticket.withdrawn = true;
            ticket.cancellation.cancel();
        }
        return ticket != null;
    }
}
