package dev.belljar.session;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.project.Projects;
import dev.belljar.run.Admission;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.store.Store;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** This process's open sessions. None is ever ended to make room for another. Safe for use by many threads. */
public final class Sessions implements AutoCloseable {
    public static final String DEFAULT = "default";

    private static final int WAITING_CALLS = 64;

    /** A session's place. The turn guards {@code session} and {@code begun}; the lock of {@code Sessions}, the rest. */
    private final class Seat {
        final SessionKey key;
        final Admission turn = new Admission(1, WAITING_CALLS);
        final List<Cancellation> calls = new ArrayList<>();
        Session session;
        Instant createdAt = Instant.now();
        Instant lastUsedAt = createdAt;

        @Nullable
        Alarm expiry;

        boolean begun;
        boolean trusted;

        Seat(SessionKey key) {
            this.key = key;
            this.session = newSession(key.caller());
        }
    }

    private final Runner runner;
    private final Projects projects;
    private final Traces traces;
    private final SessionLimits limits;
    private final Map<SessionKey, Seat> seats = new HashMap<>();

    public Sessions(Runner runner, Projects projects, Store store, SessionLimits limits) {
        this.runner = runner;
        this.projects = projects;
        this.traces = new Traces(store);
        this.limits = limits;
    }

    public SessionLimits limits() {
        return limits;
    }

    /** Changes nothing. It throws if the request does not suit the session as it is now. */
    public synchronized Plan plan(Caller caller, Request request) {
        var seat = Optional.ofNullable(seats.get(new SessionKey(caller, request.sessionId())));
        return Binding.of(request, seat.flatMap(taken -> taken.session.binding()), limits)
                .plan(request.persistent() && seat.map(taken -> taken.trusted).orElse(false));
    }

    /**
     * Waits for the session's earlier calls, and blocks until this one is done.
     *
     * @param lastCheck may refuse the call when its turn has come, since those before it may have changed the plan
     */
    public Answer call(
            Caller caller,
            Request request,
            Consumer<Plan> lastCheck,
            OutputListener listener,
            Cancellation cancellation) {
        var key = new SessionKey(caller, request.sessionId());
        var command = Command.in(request.code());
        boolean closing = command instanceof Command.Close;
        var seat = request.persistent() ? sit(key, cancellation, !closing) : Optional.<Seat>empty();
        if (seat.isEmpty()) {
            return once(key, command, request, lastCheck, listener, cancellation);
        }
        try (var _ = seat.get().turn.acquire(cancellation)) {
            lastCheck.accept(plan(caller, request));
            return take(seat.get(), command, request, listener, cancellation);
        } finally {
            leave(seat.get(), cancellation);
        }
    }

    public synchronized List<SessionInfo> list(Caller caller) {
        return seats.values().stream()
                .filter(seat -> seat.key.caller().equals(caller))
                .flatMap(seat -> info(seat).stream())
                .sorted(Comparator.comparing(SessionInfo::sessionId))
                .toList();
    }

    /** Of all accounts. */
    public synchronized int count() {
        return seats.size();
    }

    public synchronized Optional<SessionInfo> find(Caller caller, String id) {
        return Optional.ofNullable(seats.get(new SessionKey(caller, id))).flatMap(Sessions::info);
    }

    /** Cancels the session's calls, and ends it. */
    public void close(Caller caller, String id) {
        var key = new SessionKey(caller, id);
        if (end(seat -> seat.key.equals(key), "it was closed") == 0) {
            throw new BelljarException(ErrorCode.NOT_FOUND, "There is no open session " + Text.quote(id) + ".");
        }
    }

    /** Ends the caller's sessions that work on a project, before that is erased. */
    public void closeOn(Caller caller, String project) {
        var _ = end(
                seat -> seat.key.caller().equals(caller)
                        && seat.session.binding().flatMap(Binding::project).equals(Optional.of(project)),
                "its project was erased");
    }

    /** Ends all of a user's sessions, and forgets that there were any. */
    public void erase(Caller user) {
        var _ = end(seat -> seat.key.caller().equals(user), "its user was erased");
        traces.erase(user);
    }

    /** Their sandboxes go with the back end. */
    @Override
    public synchronized void close() {
        seats.values().forEach(Sessions::stopExpiry);
        seats.clear();
    }

    private Answer once(
            SessionKey key,
            Command command,
            Request request,
            Consumer<Plan> lastCheck,
            OutputListener listener,
            Cancellation cancellation) {
        Optional<Binding> own;
        synchronized (this) {
            own = Optional.ofNullable(seats.get(key)).flatMap(seat -> seat.session.binding());
        }
        var binding = Binding.of(request, own, limits);
        lastCheck.accept(binding.plan(false));
        try (var session = newSession(key.caller())) {
            var asked = command instanceof Command.Close
                    ? new Command.Mistake(
                            request.persistent()
                                    ? "There is no open session to close."
                                    : "%close needs persistent: true.")
                    : command;
            return session.answer(asked, request, binding, listener, cancellation);
        }
    }

    private Answer take(
            Seat seat, Command command, Request request, OutputListener listener, Cancellation cancellation) {
        var session = seat.session;
        if (!seat.begun) {
            traces.find(seat.key).ifPresent(session::lose);
            seat.begun = true;
        }
        boolean hadState = session.hasState();
        var answer = session.answer(
                command, request, Binding.of(request, session.binding(), limits), listener, cancellation);
        if (command instanceof Command.Close) {
            renew(seat, "it was closed with %close");
            return answer;
        }
        if (!hadState && session.hasState()) {
            traces.leave(seat.key, Traces.ELSEWHERE);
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
        if (old.binding().isPresent()) {
            traces.leave(seat.key, why);
        }
        synchronized (this) {
            seat.session = newSession(seat.key.caller());
            seat.createdAt = Instant.now();
            seat.trusted = false;
            seat.begun = false;
        }
    }

    private int end(Predicate<Seat> chosen, String why) {
        var ending = new HashMap<Seat, Cancellation>();
        var cancelled = new HashSet<Cancellation>();
        synchronized (this) {
            for (var seat : seats.values().stream().filter(chosen).toList()) {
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

    private void expire(Seat seat, Instant idleSince) {
        var place = new Cancellation();
        Admission.Permit turn;
        synchronized (this) {
            if (!seat.calls.isEmpty() || !seat.lastUsedAt.equals(idleSince)) {
                return;
            }
            seat.calls.add(place);
            // Nobody has it, and a call that comes now must go after us.
            turn = seat.turn.acquire(place);
        }
        try (turn) {
            renew(seat, "it was idle for " + Text.of(limits.idle()));
        } finally {
            leave(seat, place);
        }
    }

    private void renewInTurn(Seat seat, Cancellation place, String why) {
        try (var _ = seat.turn.acquire(new Cancellation())) {
            renew(seat, why);
        } finally {
            leave(seat, place);
        }
    }

    private synchronized Optional<Seat> sit(SessionKey key, Cancellation call, boolean create) {
        if (create && !seats.containsKey(key)) {
            String account = key.caller().account();
            if (seats.keySet().stream()
                            .filter(other -> other.caller().account().equals(account))
                            .count()
                    >= limits.perAccount()) {
                throw new BelljarException(
                        ErrorCode.QUOTA_EXCEEDED,
                        "The account has " + limits.perAccount() + " open sessions, which is the limit of max-sessions."
                                + " Nothing was run. End one with %close, use one of them, or pass persistent: false.");
            }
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
                seat.expiry = new Alarm(limits.idle(), () -> expire(seat, now));
                return;
            }
            seats.remove(seat.key);
        }
        seat.session.close();
    }

    private Session newSession(Caller caller) {
        return new Session(runner.interpreter(limits.profile()), limits, name -> projects.open(caller, name));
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
                        binding.mode(),
                        binding.project().orElse(null),
                        seat.createdAt.truncatedTo(ChronoUnit.MILLIS).toString(),
                        seat.lastUsedAt.truncatedTo(ChronoUnit.MILLIS).toString(),
                        !seat.calls.isEmpty(),
                        seat.trusted));
    }
}
