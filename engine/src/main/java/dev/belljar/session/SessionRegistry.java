package dev.belljar.session;

import dev.belljar.admission.Permit;
import dev.belljar.admission.RunQueue;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Text;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.workspace.Projects;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** This process's open sessions. Safe for use by many threads. */
final class SessionRegistry implements AutoCloseable {
    private static final int WAITING_CALLS = 64;

    /** A session's place. The turn guards {@code session} and {@code lease}; the lock of {@code SessionRegistry}, the rest. */
    private final class Slot {
        final SessionKey key;
        final RunQueue turn = new RunQueue(1, WAITING_CALLS);
        final List<Cancellation> calls = new ArrayList<>();
        Session session;
        Instant createdAt = Instant.now();
        Instant lastUsedAt = createdAt;

        @Nullable
        Alarm expiry;

        /** From the session's first call until its end. */
        volatile Optional<SessionLease> lease = Optional.empty();

        boolean trusted;

        Slot(SessionKey key) {
            this.key = key;
            this.session = newSession(key.caller(), this::fence);
        }

        void fence(Handle handle) {
            lease.orElseThrow().fence(handle);
        }
    }

    private final Runner runner;
    private final Projects projects;
    private final SessionTombstones tombstones;
    private final SessionLeases leases;
    private final SessionLimits limits;
    private final Map<SessionKey, Slot> slots = new HashMap<>();

    SessionRegistry(
            Runner runner,
            Projects projects,
            SessionTombstones tombstones,
            SessionLeases leases,
            SessionLimits limits) {
        this.runner = runner;
        this.projects = projects;
        this.tombstones = tombstones;
        this.leases = leases;
        this.limits = limits;
    }

    synchronized CallPlan plan(Caller caller, SessionRequest request) {
        var slot = Optional.ofNullable(slots.get(new SessionKey(caller, request.sessionId())));
        return Binding.of(request, slot.flatMap(taken -> taken.session.binding()), limits)
                .plan(request.persistent() && slot.map(taken -> taken.trusted).orElse(false));
    }

    SessionResult call(
            Caller caller,
            SessionRequest request,
            Consumer<CallPlan> lastCheck,
            OutputListener listener,
            Cancellation cancellation) {
        var key = new SessionKey(caller, request.sessionId());
        var command = SessionCommand.in(request.code());
        boolean closing = command instanceof SessionCommand.Close;
        var slot = request.persistent() ? enter(key, cancellation, !closing) : Optional.<Slot>empty();
        if (slot.isEmpty()) {
            if (closing && request.persistent()) {
                leases.endOrphans(caller.account());
            }
            return once(key, command, request, lastCheck, listener, cancellation);
        }
        try (var _ = slot.get().turn.acquire("", cancellation)) {
            var lease = hold(slot.get());
            lastCheck.accept(plan(caller, request));
            return take(slot.get(), lease, command, request, listener, cancellation);
        } finally {
            leave(slot.get(), cancellation);
        }
    }

    void giveUp(SessionKey key, Cancellation cancellation) {
        enter(key, cancellation, false).ifPresent(slot -> {
            try (var _ = slot.turn.acquire("", cancellation)) {
                renew(slot, "the replica that had it was being stopped");
            } finally {
                leave(slot, cancellation);
            }
        });
    }

    synchronized List<SessionInfo> list(Predicate<SessionKey> chosen) {
        return slots.values().stream()
                .filter(slot -> chosen.test(slot.key))
                .flatMap(slot -> info(slot).stream())
                .sorted(Comparator.comparing(SessionInfo::sessionId))
                .toList();
    }

    synchronized int count() {
        return slots.size();
    }

    /** This and the two that follow cancel the sessions' calls, and return how many sessions they ended. */
    int end(SessionKey key) {
        return end(slot -> slot.key.equals(key), "it was closed");
    }

    int endOn(Caller caller, String project) {
        return end(
                slot -> slot.key.caller().equals(caller)
                        && slot.session.binding().flatMap(Binding::project).equals(Optional.of(project)),
                "its project was erased");
    }

    int endAll(Caller user) {
        return end(slot -> slot.key.caller().equals(user), "its user was erased");
    }

    /** Ends the idle sessions whose leases have gone. One with a call finds that out for itself. */
    void dropLost() {
        List<Slot> all;
        synchronized (this) {
            all = List.copyOf(slots.values());
        }
        all.forEach(slot ->
                endIfIdle(slot, () -> slot.lease.filter(SessionLease::isLost).isPresent(), SessionLeases.REPLICA_GONE));
    }

    @Override
    public synchronized void close() {
        slots.values().forEach(SessionRegistry::stopExpiry);
        slots.clear();
    }

    private SessionResult once(
            SessionKey key,
            SessionCommand command,
            SessionRequest request,
            Consumer<CallPlan> lastCheck,
            OutputListener listener,
            Cancellation cancellation) {
        Optional<Binding> own;
        synchronized (this) {
            own = Optional.ofNullable(slots.get(key)).flatMap(slot -> slot.session.binding());
        }
        var binding = Binding.of(request, own, limits);
        lastCheck.accept(binding.plan(false));
        try (var session = newSession(key.caller(), _ -> {})) {
            var asked = command instanceof SessionCommand.Close
                    ? new SessionCommand.Mistake(
                            request.persistent()
                                    ? "There is no open session to close."
                                    : "%close needs persistent: true.")
                    : command;
            return session.answer(asked, request, binding, listener, cancellation);
        }
    }

    /** Call it with the turn. Whatever is left of a session that has gone to another replica is dropped first. */
    private SessionLease hold(Slot slot) {
        if (slot.lease.filter(lease -> !lease.isHeld()).isPresent()) {
            renew(slot, SessionLeases.REPLICA_GONE);
        }
        return slot.lease.orElseGet(() -> {
            var lease = leases.take(slot.key);
            slot.lease = Optional.of(lease);
            lease.earlierLoss().ifPresent(slot.session::lose);
            return lease;
        });
    }

    private SessionResult take(
            Slot slot,
            SessionLease lease,
            SessionCommand command,
            SessionRequest request,
            OutputListener listener,
            Cancellation cancellation) {
        var session = slot.session;
        boolean hadState = session.hasState();
        var answer = session.answer(
                command, request, Binding.of(request, session.binding(), limits), listener, cancellation);
        if (command instanceof SessionCommand.Close) {
            renew(slot, "it was closed with %close");
            return answer;
        }
        if (lease.hasGone()) {
            renew(slot, SessionLeases.REPLICA_GONE);
            return answer.afterEnd("its replica was cut off during this call, and had to give it up");
        }
        if (!hadState && session.hasState()) {
            tombstones.leave(slot.key, SessionTombstones.ELSEWHERE);
        }
        synchronized (this) {
            slot.trusted |= request.trust();
        }
        return answer;
    }

    /** Call it with the turn. Calls that are waiting get a new session in the same place, and keep their order. */
    private void renew(Slot slot, String why) {
        var old = slot.session;
        old.close();
        if (old.binding().isPresent() && slot.lease.filter(SessionLease::isLost).isEmpty()) {
            tombstones.leave(slot.key, why);
        }
        slot.lease.ifPresent(SessionLease::release);
        slot.lease = Optional.empty();
        synchronized (this) {
            slot.session = newSession(slot.key.caller(), slot::fence);
            slot.createdAt = Instant.now();
            slot.trusted = false;
        }
    }

    private int end(Predicate<Slot> chosen, String why) {
        var ending = new HashMap<Slot, Cancellation>();
        var cancelled = new HashSet<Cancellation>();
        synchronized (this) {
            for (var slot : slots.values().stream().filter(chosen).toList()) {
                slot.session.endSoon(why);
                cancelled.addAll(slot.calls);
                var place = new Cancellation();
                slot.calls.add(place);
                ending.put(slot, place);
            }
        }
        cancelled.forEach(Cancellation::cancel);
        ending.forEach((slot, place) -> renewInTurn(slot, place, why));
        return ending.size();
    }

    private void endIfIdle(Slot slot, BooleanSupplier isDue, String why) {
        var place = new Cancellation();
        Permit turn;
        synchronized (this) {
            if (!slot.calls.isEmpty() || !isDue.getAsBoolean()) {
                return;
            }
            slot.calls.add(place);
            // Nobody has it, and a call that comes now must go after us.
            turn = slot.turn.acquire("", place);
        }
        try (turn) {
            renew(slot, why);
        } finally {
            leave(slot, place);
        }
    }

    private void renewInTurn(Slot slot, Cancellation place, String why) {
        try (var _ = slot.turn.acquire("", new Cancellation())) {
            renew(slot, why);
        } finally {
            leave(slot, place);
        }
    }

    private synchronized Optional<Slot> enter(SessionKey key, Cancellation call, boolean create) {
        if (create && !slots.containsKey(key)) {
            var callers = slots.keySet().stream()
                    .map(SessionKey::caller)
                    .filter(other -> other.account().equals(key.caller().account()))
                    .toList();
            limits.requireRoom(key.caller(), callers.size(), Collections.frequency(callers, key.caller()));
            slots.put(key, new Slot(key));
        }
        var slot = Optional.ofNullable(slots.get(key));
        slot.ifPresent(taken -> taken.calls.add(call));
        return slot;
    }

    /** A place whose session has never answered, or has ended, is given up with its last call. */
    private void leave(Slot slot, Cancellation call) {
        synchronized (this) {
            slot.calls.remove(call);
            stopExpiry(slot);
            if (!slot.calls.isEmpty() || !slot.equals(slots.get(slot.key))) {
                return;
            }
            if (slot.session.binding().isPresent()) {
                var now = Instant.now();
                slot.lastUsedAt = now;
                slot.expiry = new Alarm(
                        limits.idle(),
                        () -> endIfIdle(
                                slot, () -> slot.lastUsedAt.equals(now), "it was idle for " + Text.of(limits.idle())));
                return;
            }
            slots.remove(slot.key);
        }
        slot.session.close();
        slot.lease.ifPresent(SessionLease::release);
    }

    private Session newSession(Caller caller, Consumer<Handle> fence) {
        return new Session(runner.interpreter(limits.profile(), fence), limits, name -> projects.open(caller, name));
    }

    private static void stopExpiry(Slot slot) {
        if (slot.expiry != null) {
            slot.expiry.close();
        }
    }

    private static Optional<SessionInfo> info(Slot slot) {
        return slot.session
                .binding()
                .map(binding -> new SessionInfo(
                        slot.key.id(),
                        slot.key.caller().user().orElse(null),
                        binding.mode(),
                        binding.project().orElse(null),
                        slot.createdAt.truncatedTo(ChronoUnit.MILLIS).toString(),
                        slot.lastUsedAt.truncatedTo(ChronoUnit.MILLIS).toString(),
                        !slot.calls.isEmpty(),
                        slot.trusted));
    }
}
