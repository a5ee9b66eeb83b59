package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.replica.Owned;
import dev.belljar.replica.Replicas;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.store.Store;
import dev.belljar.workspace.Projects;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The open sessions of this process, and which replicas have the others. Safe for use by many threads. */
public final class Sessions implements AutoCloseable {
    public static final String DEFAULT = "default";

    private final Replicas replicas;
    private final SessionLimits limits;
    private final SessionTombstones tombstones;
    private final SessionLeases leases;
    private final SessionRegistry registry;

    public Sessions(Runner runner, Projects projects, Store store, Replicas replicas, SessionLimits limits) {
        this.replicas = replicas;
        this.limits = limits;
        this.tombstones = new SessionTombstones(store, projects);
        this.leases = new SessionLeases(store, replicas, tombstones, limits);
        this.registry = new SessionRegistry(runner, projects, tombstones, leases, limits);
    }

    /** For a replica, before it joins. */
    public void share() {
        replicas.addChore(() -> {
            leases.reconcile();
            registry.dropLost();
        });
    }

    public SessionLimits limits() {
        return limits;
    }

    /** Only a replica may ask anything of it. */
    public Owned owned(Caller caller, String id) {
        return new Owned() {
            @Override
            public Optional<String> owner() {
                return leases.holder(new SessionKey(caller, id));
            }

            @Override
            public void giveUp(Cancellation cancellation) {
                registry.giveUp(new SessionKey(caller, id), cancellation);
            }
        };
    }

    /** The other replicas that have sessions that the caller lists. Only a replica may ask. */
    public List<String> otherOwners(Caller caller) {
        return leases.of(caller).values().stream()
                .distinct()
                .filter(replica -> !replica.equals(replicas.id()))
                .toList();
    }

    /** Changes nothing. It throws if the request does not suit the session as it is now. */
    public CallPlan plan(Caller caller, SessionRequest request) {
        return registry.plan(caller, request);
    }

    /**
     * Waits for the session's earlier calls, and blocks until this one is done.
     *
     * @param lastCheck may refuse the call when its turn has come, since those before it may have changed the plan
     * @throws Elsewhere if another replica has the session
     */
    public SessionResult call(
            Caller caller,
            SessionRequest request,
            Consumer<CallPlan> lastCheck,
            OutputListener listener,
            Cancellation cancellation) {
        return registry.call(caller, request, lastCheck, listener, cancellation);
    }

    /** With no user, those of all the account's users too. */
    public List<SessionInfo> list(Caller caller) {
        return list(caller, key -> key.isListedFor(caller));
    }

    /** A replica leaves out those that it has lost, and has yet to drop. */
    private List<SessionInfo> list(Caller caller, Predicate<SessionKey> chosen) {
        if (!replicas.hasJoined()) {
            return registry.list(chosen);
        }
        var owners = leases.of(caller);
        return registry.list(chosen.and(key -> replicas.id().equals(owners.get(key))));
    }

    /** This process's, of all accounts. */
    public int count() {
        return registry.count();
    }

    public Optional<SessionInfo> find(Caller caller, String id) {
        return list(caller, new SessionKey(caller, id)::equals).stream().findFirst();
    }

    /** Cancels the session's calls, and ends it. */
    public void close(Caller caller, String id) {
        int ended = registry.end(new SessionKey(caller, id));
        leases.endOrphans(caller.account());
        if (ended == 0) {
            throw new BelljarException(ErrorCode.NOT_FOUND, "There is no open session " + Text.quote(id) + ".");
        }
    }

    /** Ends the caller's sessions that work on a project, before that is erased. */
    public void closeOn(Caller caller, String project) {
        var _ = registry.endOn(caller, project);
        leases.endOrphans(caller.account());
    }

    /** Ends all of a user's sessions, and forgets that there were any. */
    public void erase(Caller user) {
        var _ = registry.endAll(user);
        leases.endOrphans(user.account());
        tombstones.erase(user);
    }

    /** Their sandboxes go with the back end. */
    @Override
    public void close() {
        registry.close();
    }
}
