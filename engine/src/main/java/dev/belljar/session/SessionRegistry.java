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
    private final class Seat {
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

        Seat(SessionKey key) {
            this.key = key;
            this.session = newSession(key.caller(), this::fence);
        }

        void fence(Handle handle) {
            lease.orElseThrow().fence(handle);
        }
    }

    private final Runner runner;
    private final Projects projects;
    private final SessionTombstones traces;
    private final SessionLeases leases;
    private final SessionLimits limits;
    private final Map<SessionKey, Seat> seats = new HashMap<>();

    SessionRegistry(
            Runner runner, Projects projects, SessionTombstones traces, SessionLeases leases, SessionLimits limits) {
        this.runner = runner;
        this.projects = projects;
        this.traces = traces;
        this.leases = leases;
        this.limits = limits;
    }

    synchronized CallPlan plan(Caller caller, SessionRequest request) {
        var seat = Optional.ofNullable(seats.get(new SessionKey(caller, request.sessionId())));
        return Binding.of(request, seat.flatMap(taken -> taken.session.binding()), limits)
                .plan(request.persistent() && seat.map(taken -> taken.trusted).orElse(false));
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
        var seat = request.persistent() ? sit(key, cancellation, !closing) : Optional.<Seat>empty();
        if (seat.isEmpty()) {
            if (closing && request.persistent()) {
                leases.endOrphans(caller.account());
            }
            return once(key, command, request, lastCheck, listener, cancellation);
        }
        try (var _ = seat.get().turn.acquire("", cancellation)) {
            var lease = hold(seat.get());
            lastCheck.accept(plan(caller, request));
            return take(seat.get(), lease, command, request, listener, cancellation);
        } finally {
            leave(seat.get(), cancellation);
        }
    }

    void giveUp(SessionKey key, Cancellation cancellation) {
        sit(key, cancellation, false).ifPresent(seat -> {
            try (var _ = seat.turn.acquire("", cancellation)) {
                renew(seat, "the replica that had it was being stopped");
            } finally {
                leave(seat, cancellation);
            }
        });
    }

    synchronized List<SessionInfo> list(Predicate<SessionKey> chosen) {
        return seats.values().stream()
                .filter(seat -> chosen.test(seat.key))
                .flatMap(seat -> info(seat).stream())
                .sorted(Comparator.comparing(SessionInfo::sessionId))
                .toList();
    }

    synchronized int count() {
        return seats.size();
    }

    /** This and the two that follow cancel the sessions' calls, and return how many sessions they ended. */
    int end(SessionKey key) {
        return end(seat -> seat.key.equals(key), "it was closed");
    }

    int endOn(Caller caller, String project) {
        return end(
                seat -> seat.key.caller().equals(caller)
                        && seat.session.binding().flatMap(Binding::project).equals(Optional.of(project)),
                "its project was erased");
    }

    int endAll(Caller user) {
        return end(seat -> seat.key.caller().equals(user), "its user was erased");
    }

    /** Ends the idle sessions whose leases have gone. One with a call finds that out for itself. */
    void dropLost() {
        List<Seat> all;
        synchronized (this) {
            all = List.copyOf(seats.values());
        }
        all.forEach(seat ->
                endIfIdle(seat, () -> seat.lease.filter(SessionLease::isLost).isPresent(), SessionLeases.REPLICA_GONE));
    }

    @Override
    public synchronized void close() {
        seats.values().forEach(SessionRegistry::stopExpiry);
        seats.clear();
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
            own = Optional.ofNullable(seats.get(key)).flatMap(seat -> seat.session.binding());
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
    private SessionLease hold(Seat seat) {
        if (seat.lease.filter(lease -> !lease.isHeld()).isPresent()) {
            renew(seat, SessionLeases.REPLICA_GONE);
        }
        return seat.lease.orElseGet(() -> {
            var lease = leases.take(seat.key);
            seat.lease = Optional.of(lease);
            lease.earlierLoss().ifPresent(seat.session::lose);
            return lease;
        });
    }

    private SessionResult take(
            Seat seat,
            SessionLease lease,
            SessionCommand command,
            SessionRequest request,
            OutputListener listener,
            Cancellation cancellation) {
        var session = seat.session;
        boolean hadState = session.hasState();
        var answer = session.answer(
                command, request, Binding.of(request, session.binding(), limits), listener, cancellation);
        if (command instanceof SessionCommand.Close) {
            renew(seat, "it was closed with %close");
            return answer;
        }
        if (lease.hasGone()) {
            renew(seat, SessionLeases.REPLICA_GONE);
            return answer.afterEnd("its replica was cut off during this call, and had to give it up");
        }
        if (!hadState && session.hasState()) {
            traces.leave(seat.key, SessionTombstones.ELSEWHERE);
        }
        synchronized (this) {
            seat.trusted |= request.trust();
        }
        return answer;
    }

    /** Call it with the turn. Calls that are waiting get a new session in the same place, and keep their order. */
    private void renew(Seat seat, String why) {
        var old = seat.session;
        old.close();
        if (old.binding().isPresent() && seat.lease.filter(SessionLease::isLost).isEmpty()) {
            traces.leave(seat.key, why);
        }
        seat.lease.ifPresent(SessionLease::release);
        seat.lease = Optional.empty();
        synchronized (this) {
            seat.session = newSession(seat.key.caller(), seat::fence);
            seat.createdAt = Instant.now();
            seat.trusted = false;
        }
    }

    private int end(Predicate<Seat> chosen, String why) {
        var ending = new HashMap<Seat, Cancellation>();
        var cancelled = new HashSet<Cancellation>();
        synchronized (this) {
            for (var seat : seats.values().stream().filter(chosen).toList()) {
                seat.session.endSoon(why);
                cancelled.addAll(seat.calls);
                var place = new Cancellation();
                seat.calls.add(place);
                ending.put(seat, place);
            }
        }
        cancelled.forEach(Cancellation::cancel);
        ending.forEach((seat, place) -> renewInTurn(seat, place, why));
        return ending.size();
    }

    private void endIfIdle(Seat seat, BooleanSupplier isDue, String why) {
        var place = new Cancellation();
        Permit turn;
        synchronized (this) {
            if (!seat.calls.isEmpty() || !isDue.getAsBoolean()) {
                return;
            }
            seat.calls.add(place);
            // Nobody has it, and a call that comes now must go after us.
            turn = seat.turn.acquire("", place);
        }
        try (turn) {
            renew(seat, why);
        } finally {
            leave(seat, place);
        }
    }

    private void renewInTurn(Seat seat, Cancellation place, String why) {
        try (var _ = seat.turn.acquire("", new Cancellation())) {
            renew(seat, why);
        } finally {
            leave(seat, place);
        }
    }

    private synchronized Optional<Seat> sit(SessionKey key, Cancellation call, boolean create) {
        if (create && !seats.containsKey(key)) {
            var callers = seats.keySet().stream()
                    .map(SessionKey::caller)
                    .filter(other -> other.account().equals(key.caller().account()))
                    .toList();
            limits.requireRoom(key.caller(), callers.size(), Collections.frequency(callers, key.caller()));
            seats.put(key, new Seat(key));
        }
        var seat = Optional.ofNullable(seats.get(key));
        seat.ifPresent(taken -> taken.calls.add(call));
        return seat;
    }

    /** A place whose session has never answered, or has ended, is given up with its last call. */
    private void leave(Seat seat, Cancellation call) {
        synchronized (this) {
            seat.calls.remove(call);
            stopExpiry(seat);
            if (!seat.calls.isEmpty() || !seat.equals(seats.get(seat.key))) {
                return;
            }
            if (seat.session.binding().isPresent()) {
                var now = Instant.now();
                seat.lastUsedAt = now;
                seat.expiry = new Alarm(
                        limits.idle(),
                        () -> endIfIdle(
                                seat, () -> seat.lastUsedAt.equals(now), "it was idle for " + Text.of(limits.idle())));
                return;
            }
            seats.remove(seat.key);
        }
        seat.session.close();
        seat.lease.ifPresent(SessionLease::release);
    }

    private Session newSession(Caller caller, Consumer<Handle> fence) {
        return new Session(runner.interpreter(limits.profile(), fence), limits, name -> projects.open(caller, name));
    }

    private static void stopExpiry(Seat seat) {
        if (seat.expiry != null) {
            seat.expiry.close();
        }
    }

    private static Optional<SessionInfo> info(Seat seat) {
        return seat.session
                .binding()
                .map(binding -> new SessionInfo(
                        seat.key.id(),
                        seat.key.caller().user().orElse(null),
                        binding.mode(),
                        binding.project().orElse(null),
                        seat.createdAt.truncatedTo(ChronoUnit.MILLIS).toString(),
                        seat.lastUsedAt.truncatedTo(ChronoUnit.MILLIS).toString(),
                        !seat.calls.isEmpty(),
                        seat.trusted));
    }
}
