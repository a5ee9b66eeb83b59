package dev.belljar.http;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.e2b.Gate;
import dev.belljar.e2b.RawStreams;
import dev.belljar.mcp.Routing;
import dev.belljar.peer.PeerClient;
import dev.belljar.peer.PeerClient.Reader;
import dev.belljar.peer.Peers;
import dev.belljar.replica.Owned;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.replica.Replica;
import dev.belljar.replica.ReplicaUnreachable;
import dev.belljar.replica.Replicas;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.eclipse.jetty.client.BytesRequestContent;
import org.eclipse.jetty.client.OutputStreamRequestContent;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.client.Response;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpHeader;
import org.slf4j.LoggerFactory;

/**
 * Sends one client's request on to the replica that owns what it is for. The owner serves it as any other: it checks the
 * key, counts the rate, and uses the approval and the idempotency key. It never sends it further.
 *
 * @param peers absent on a server that is no replica, where everything is served here
 */
record Forwarder(Replicas replicas, Optional<Peers> peers, HttpServletRequest request, HttpServletResponse response)
        implements Routing {
    /** On the response of a replica that is not the owner after all, and has done nothing. MCP has no status for that. */
    private static final String MOVED = "Belljar-Moved";

    private static final int MOST_MOVES = 8;

    /** A reply may list more files than a request may have values. */
    private static final ObjectMapper REPLIES = new ObjectMapper();

    /** Makes one for a request. */
    interface Factory {
        Forwarder of(Context context);
    }

    /** Writes the response. */
    interface Here {
        void answer() throws IOException;
    }

    /** Answers the request here, or relays the owner's response as it comes. */
    void serve(Optional<Owned> owned, byte[] body, Cancellation disconnected, Here here) throws IOException {
        serve(owned, sent -> copy(sent, body), new Relay(request, response), disconnected, here);
    }

    /** The same for a body that is passed on as it arrives, and so can be sent only once. */
    void serveStream(Owned owned, Cancellation disconnected, Here here) throws IOException {
        var source = request.getInputStream();
        var sent = new AtomicBoolean();
        boolean hasBody = Bodies.isUnread(request);
        Runnable requireUnsent = () -> {
            if (hasBody && sent.get()) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, new OwnedElsewhere().getMessage());
            }
        };
        Consumer<Request> fill = copy -> {
            requireUnsent.run();
            sent.set(true);
            copy(copy, new byte[0]).body(hasBody ? fed(content -> RawStreams.pump(source, content)) : null);
        };
        serve(Optional.of(owned), fill, new Relay(request, response), disconnected, () -> {
            requireUnsent.run();
            here.answer();
        });
    }

    /** The same for a WebSocket, which travels between replicas as a request and a response that both go on. */
    void serveTunnel(Owned owned, InputStream fromClient, OutputStream toClient, Cancellation disconnected, Here here)
            throws IOException {
        var opened = new CompletableFuture<Boolean>();
        Consumer<Request> fill = copy -> copy(copy, new byte[0])
                .method("POST")
                .headers(all -> all.put(Gate.TUNNEL, "wanted"))
                .body(fed(content -> {
                    content.write(0);
                    if (opened.join()) {
                        RawStreams.pump(fromClient, content);
                    }
                }));
        Reader<Boolean> reader = (reply, body) -> {
            if (!reply.getHeaders().contains(Gate.TUNNEL)) {
                return new Relay(request, response).read(reply, body);
            }
            opened.complete(true);
            try {
                RawStreams.pump(body, toClient);
            } finally {
                Connectors.cutOff(Exchange.of(request).endPoint());
            }
            return true;
        };
        try {
            serve(Optional.of(owned), fill, reader, disconnected, here);
        } finally {
            opened.complete(false);
        }
    }

    private interface Feed {
        void into(OutputStream content) throws IOException;
    }

    /** Written on a thread of its own. A feed that fails breaks the request off, so no part passes for the whole. */
    private static Request.Content fed(Feed feed) {
        var content = new OutputStreamRequestContent((String) null);
        Thread.startVirtualThread(() -> {
            try {
                feed.into(content.getOutputStream());
                content.close();
            } catch (IOException | RuntimeException e) {
                content.fail(e);
            }
        });
        return content;
    }

    private void serve(
            Optional<Owned> owned, Consumer<Request> fill, Reader<Boolean> reader, Cancellation disconnected, Here here)
            throws IOException {
        Supplier<Boolean> answered = () -> {
            try {
                here.answer();
                return true;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        try {
            var _ = route(owned, fill, disconnected, answered, reader);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    @Override
    public ObjectNode call(
            Optional<Owned> owned,
            Supplier<JsonNode> message,
            Cancellation cancellation,
            Supplier<ObjectNode> here,
            Function<JsonNode, ObjectNode> answered) {
        return route(
                owned,
                // Progress is this replica's to report, so the owner is to send the answer alone.
                sent -> copy(sent, Json.bytes(message.get())).headers(all -> all.put(HttpHeader.ACCEPT, Replies.JSON)),
                cancellation,
                here,
                (reply, body) -> answered.apply(json(reply, body)));
    }

    @Override
    public void broadcast(JsonNode notification) {
        if (!mayForward()) {
            return;
        }
        byte[] body = Json.bytes(notification);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            replicas.others().forEach(replica -> threads.execute(() -> tell(replica, body)));
        }
    }

    /**
     * Sends the request, which has no body and is safe to repeat, to each of these replicas. One that has gone gives no
     * reply. A request that came from a replica goes to none.
     */
    List<JsonNode> askEach(Supplier<Collection<String>> ids) {
        if (!mayForward()) {
            return List.of();
        }
        var cancellation = new Cancellation();
        return ids.get().stream()
                .flatMap(id -> replicas
                        .reach(id, cancellation, replica -> {
                            try {
                                return client(replica)
                                        .send(sent -> copy(sent, new byte[0]), cancellation, Forwarder::json);
                            } catch (IOException e) {
                                throw new ReplicaUnreachable("it stopped answering", false, e);
                            }
                        })
                        .stream())
                .toList();
    }

    @Override
    public boolean hasReplicas() {
        return peers.isPresent();
    }

    boolean isFromReplica() {
        return Exchange.of(request).isFromReplica();
    }

    private boolean mayForward() {
        return peers.isPresent() && !isFromReplica();
    }

    private <T> T route(
            Optional<Owned> owned,
            Consumer<Request> fill,
            Cancellation cancellation,
            Supplier<T> here,
            Reader<T> reader) {
        if (isFromReplica()) {
            return receive(owned, cancellation, here);
        }
        if (peers.isEmpty() || owned.isEmpty()) {
            return here.get();
        }
        for (int moves = 0; moves < MOST_MOVES; moves++) {
            var owner = owned.get().owner();
            try {
                var answer = owner.isEmpty()
                        ? Optional.of(here.get())
                        : replicas.reach(
                                owner.get(), cancellation, replica -> send(replica, fill, cancellation, reader));
                if (answer.isPresent()) {
                    return answer.get();
                }
            } catch (OwnedElsewhere e) {
                // Two first calls met, or the owner has let go. Look again.
            }
        }
        throw new OwnedElsewhere();
    }

    /** A stopping replica lets go of what is asked for, so that the sender can take it over. */
    private <T> T receive(Optional<Owned> owned, Cancellation cancellation, Supplier<T> here) {
        if (!Exchange.of(request).isAdmitted()) {
            // First, since the response may begin during the wait.
            var moved = moved();
            owned.ifPresent(it -> it.giveUp(cancellation));
            throw moved;
        }
        try {
            if (owned.flatMap(Owned::owner).isEmpty()) {
                return here.get();
            }
        } catch (OwnedElsewhere e) {
            // It moved just now.
        }
        throw moved();
    }

    private OwnedElsewhere moved() {
        response.setHeader(MOVED, "true");
        return new OwnedElsewhere();
    }

    private <T> T send(Replica replica, Consumer<Request> fill, Cancellation cancellation, Reader<T> reader)
            throws ReplicaUnreachable {
        try {
            return client(replica).send(fill, cancellation, (reply, body) -> {
                if (reply.getHeaders().contains(MOVED)) {
                    body.transferTo(OutputStream.nullOutputStream());
                    throw new OwnedElsewhere();
                }
                return reader.read(reply, body);
            });
        } catch (IOException e) {
            throw brokenOff(request, e);
        }
    }

    static BelljarException brokenOff(HttpServletRequest request, IOException cause) {
        return Exchange.of(request).isStopped()
                ? Drain.refusal()
                : new BelljarException(
                        ErrorCode.UNAVAILABLE,
                        "The replica that was serving this call stopped answering, so it may have been carried out."
                                + " The next call says whether any state is lost.",
                        cause);
    }

    private void tell(Replica replica, byte[] body) {
        try {
            var _ = client(replica)
                    .send(sent -> copy(sent, body), new Cancellation(), (_, reply) -> reply.readAllBytes());
        } catch (ReplicaUnreachable | IOException e) {
            LoggerFactory.getLogger(Forwarder.class).debug("The replica {} missed a notification.", replica, e);
        }
    }

    private PeerClient client(Replica replica) {
        return peers.orElseThrow().of(replica);
    }

    private Request copy(Request sent, byte[] body) {
        var original = ServletContextRequest.getServletContextRequest(request);
        return sent.method(original.getMethod())
                .path(original.getHttpURI().getPathQuery())
                .headers(all -> original.getHeaders().stream()
                        .filter(field -> Relay.isEndToEnd(field) && field.getHeader() != HttpHeader.CONTENT_LENGTH)
                        .forEach(all::add))
                .body(new BytesRequestContent(Replies.JSON, body));
    }

    /** An error of JSON-RPC is an answer, whatever its status. */
    private static JsonNode json(Response reply, InputStream body) throws IOException {
        if (!(REPLIES.readTree(body) instanceof ObjectNode json)) {
            throw new IOException("The reply is empty");
        }
        if (reply.getStatus() >= HttpServletResponse.SC_BAD_REQUEST && !json.has("jsonrpc")) {
            throw new RelayedRefusal(json, Math.max(1, reply.getHeaders().getLongField(HttpHeader.RETRY_AFTER)));
        }
        return json;
    }
}
