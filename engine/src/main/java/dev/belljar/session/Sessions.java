package dev.belljar.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.project.Projects;
import dev.belljar.replica.Errand;
import dev.belljar.replica.Replicas;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.store.Store;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The open sessions. Calls are for those of this process; listing and ending reach those of all replicas. Safe for use
 * by many threads.
 */
public final class Sessions implements AutoCloseable {
    public static final String DEFAULT = "default";

    private static final String LIST = "sessions.list";
    private static final String CLOSE = "sessions.close";
    private static final String CLOSE_ON = "sessions.close_on";
    private static final String ERASE = "sessions.erase";

    private final Replicas replicas;
    private final SessionLimits limits;
    private final Traces traces;
    private final Leases leases;
    private final Seats seats;

    public Sessions(Runner runner, Projects projects, Store store, Replicas replicas, SessionLimits limits) {
        this.replicas = replicas;
        this.limits = limits;
        this.traces = new Traces(store, projects);
        this.leases = new Leases(store, replicas, traces, limits);
        this.seats = new Seats(runner, projects, traces, leases, limits);
    }

    /** For a replica, before it joins. */
    public void share() {
        replicas.handle(LIST, errand -> Json.MAPPER.valueToTree(seats.list(errand.caller())));
        for (String kind : List.of(CLOSE, CLOSE_ON, ERASE)) {
            replicas.handle(kind, errand -> IntNode.valueOf(endHere(errand)));
        }
        replicas.addChore(() -> {
            leases.reconcile();
            seats.dropLost();
        });
    }

    public SessionLimits limits() {
        return limits;
    }

    /** The other replica that has the session, if one does. Only a replica may ask. */
    public Optional<String> holder(Caller caller, String id) {
        return leases.holder(new SessionKey(caller, id));
    }

    /** Changes nothing. It throws if the request does not suit the session as it is now. */
    public Plan plan(Caller caller, Request request) {
        return seats.plan(caller, request);
    }

    /**
     * Waits for the session's earlier calls, and blocks until this one is done.
     *
     * @param lastCheck may refuse the call when its turn has come, since those before it may have changed the plan
     * @throws Elsewhere if another replica has the session
     */
    public Answer call(
            Caller caller,
            Request request,
            Consumer<Plan> lastCheck,
            OutputListener listener,
            Cancellation cancellation) {
        return seats.call(caller, request, lastCheck, listener, cancellation);
    }

    /** For a replica that is stopping: lets the session's calls finish, and ends it, so that another can begin it anew. */
    public void giveUp(Caller caller, String id, Cancellation cancellation) {
        seats.giveUp(new SessionKey(caller, id), cancellation);
    }

    public List<SessionInfo> list(Caller caller) {
        if (!replicas.hasJoined()) {
            return seats.list(caller);
        }
        var all = new ArrayList<SessionInfo>();
        leases.of(caller)
                .forEach((replica, ids) -> listAt(replica, caller).stream()
                        .filter(session -> ids.contains(session.sessionId()))
                        .forEach(all::add));
        return all.stream().sorted(Comparator.comparing(SessionInfo::sessionId)).toList();
    }

    /** This process's, of all accounts. */
    public int count() {
        return seats.count();
    }

    public Optional<SessionInfo> find(Caller caller, String id) {
        var key = new SessionKey(caller, id);
        return list(caller).stream()
                .filter(session -> session.sessionId().equals(key.id()))
                .findFirst();
    }

    /** Cancels the session's calls, and ends it. */
    public void close(Caller caller, String id) {
        var errand = new Errand(CLOSE, caller, TextNode.valueOf(id));
        int ended = endHere(errand);
        if (replicas.hasJoined()) {
            ended += endAt(holder(caller, id).stream().toList(), errand);
        }
        if (ended == 0) {
            throw new BelljarException(ErrorCode.NOT_FOUND, "There is no open session " + Text.quote(id) + ".");
        }
    }

    /** Ends the caller's sessions that work on a project, before that is erased. */
    public void closeOn(Caller caller, String project) {
        endEverywhere(new Errand(CLOSE_ON, caller, TextNode.valueOf(project)));
    }

    /** Ends all of a user's sessions, and forgets that there were any. */
    public void erase(Caller user) {
        endEverywhere(new Errand(ERASE, user, Json.object()));
        traces.erase(user);
    }

    /** Their sandboxes go with the back end. */
    @Override
    public void close() {
        seats.close();
    }

    private List<SessionInfo> listAt(String replica, Caller caller) {
        if (replica.equals(replicas.id())) {
            return seats.list(caller);
        }
        return replicas.ask(replica, new Errand(LIST, caller, Json.object())).stream()
                .flatMap(JsonNode::valueStream)
                .map(session -> Errand.value(session, SessionInfo.class))
                .toList();
    }

    private void endEverywhere(Errand errand) {
        var _ = endHere(errand);
        if (replicas.hasJoined()) {
            var others = leases.of(errand.caller()).keySet().stream()
                    .filter(replica -> !replica.equals(replicas.id()))
                    .toList();
            var _ = endAt(others, errand);
        }
    }

    private int endAt(List<String> others, Errand errand) {
        int ended = others.stream()
                .mapToInt(replica ->
                        replicas.ask(replica, errand).map(JsonNode::asInt).orElse(0))
                .sum();
        leases.endOrphans(errand.caller().account());
        return ended;
    }

    private int endHere(Errand errand) {
        String name = errand.details().asText();
        return switch (errand.kind()) {
            case CLOSE -> seats.end(new SessionKey(errand.caller(), name));
            case CLOSE_ON -> seats.endOn(errand.caller(), name);
            default -> seats.endAll(errand.caller());
        };
    }
}
