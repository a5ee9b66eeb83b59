package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.record.RunOrder;
import dev.belljar.replica.Owned;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.replica.Replicas;
import dev.belljar.run.LiveSandbox;
import dev.belljar.run.ProjectResult;
import dev.belljar.run.ProjectWork;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Mount;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Usage;
import dev.belljar.store.Store;
import dev.belljar.workspace.Project;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.slf4j.LoggerFactory;

/** Shells that live on between calls, each in a sandbox of its own on one project. Safe for use by many threads. */
public final class ShellSessions implements AutoCloseable {
    /** As a command, it ends its session. */
    public static final String CLOSE = "%close";

    private static final Pattern ID = Pattern.compile("[^\\p{Cc}\\p{Cs}]{1,128}");
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final int REMEMBERED = 4096;
    private static final String ROW = SandboxTable.OF_CALLER + " AND id = ?";

    private record Key(Caller caller, String id) {
        Key {
            if (!ID.matcher(id).matches()) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The session_id cannot be " + Text.quote(id)
                                + ". It has 1 to 128 characters, and no control character.");
            }
        }

        Object[] values(Object... more) {
            return Stream.concat(Stream.of(caller.account(), SandboxTable.user(caller), id), Stream.of(more))
                    .toArray();
        }
    }

    private final Runner runner;
    private final Store store;
    private final Replicas replicas;
    private final SandboxLimits limits;
    private final Map<Key, Session> open = new ConcurrentHashMap<>();

    /** Why each has ended, for its next call. */
    private final SequencedMap<Key, String> ended = new LinkedHashMap<>();

    private final KeyedLock<Key> turns = new KeyedLock<>();

    public ShellSessions(Runner runner, Store store, Replicas replicas, SandboxLimits limits) {
        this.runner = runner;
        this.store = store;
        this.replicas = replicas;
        this.limits = limits;
    }

    /** For a replica, before it joins. Another may erase a session's row, or take this one for dead. */
    public void share() {
        replicas.addChore(() -> open.forEach((key, session) -> {
            if (!holder(key).equals(Optional.of(replicas.id()))) {
                session.end("its replica lost it");
            }
        }));
    }

    /** Only a replica may ask anything of it. */
    public Owned owned(Caller caller, String id) {
        var key = new Key(caller, id);
        return new Owned() {
            @Override
            public Optional<String> owner() {
                return holder(key).filter(replica -> !replica.equals(replicas.id()));
            }

            @Override
            public void giveUp(Cancellation cancellation) {
                turns.run(
                        key,
                        () -> Optional.ofNullable(open.get(key))
                                .ifPresent(session -> session.finish("its server stopped")));
            }
        };
    }

    /** Waits for the session's earlier calls. With {@code last}, the session ends after this one. */
    public ProjectResult call(
            String id,
            RunOrder order,
            Program program,
            ProjectWork work,
            boolean last,
            OutputListener listener,
            Cancellation cancellation) {
        var key = new Key(order.caller(), id);
        return turns.take(key, () -> {
            var session = Objects.requireNonNullElseGet(open.get(key), () -> start(key, work.project()));
            if (!session.project.id().equals(work.project().id())) {
                throw new BelljarException(
                        ErrorCode.INVALID_ARGUMENT,
                        "The session works on the project " + Text.quote(session.project.name())
                                + ". Name that project, or use another session_id.");
            }
            try {
                session.idle.ifPresent(Alarm::close);
                session.keepFor(program.timeout());
                return session.live.call(order, program, work, session, listener, cancellation);
            } finally {
                if (last) {
                    session.finish("it was closed");
                } else {
                    session.idle = Optional.of(new Alarm(
                            limits.idle(),
                            () -> turns.runIfFree(
                                    key, () -> session.finish("it was idle for longer than --session-idle"))));
                }
            }
        });
    }

    /** Ends the caller's sessions on a project, or with none all of them, and keeps nothing of them. */
    public void erase(Caller caller, Optional<String> project) {
        if (store.isShared()) {
            var _ = store.transaction(
                    caller.account(),
                    handle -> handle.execute(
                            "DELETE FROM shell_sessions WHERE " + SandboxTable.OF_CALLER + " AND ? IN ('', project)",
                            caller.account(),
                            SandboxTable.user(caller),
                            project.orElse("")));
        }
        open.forEach((key, session) -> {
            if (key.caller().equals(caller)
                    && project.orElse(session.project.name()).equals(session.project.name())) {
                session.end("its project was erased");
            }
        });
    }

    @Override
    public void close() {
        open.values().forEach(session -> turns.runIfFree(session.key, () -> session.finish("its server stopped")));
    }

    private Session start(Key key, Project project) {
        String account = key.caller().account();
        if (open.keySet().stream()
                        .filter(other -> other.caller().account().equals(account))
                        .count()
                >= limits.mostSessions()) {
            throw new BelljarException(
                    ErrorCode.BUSY,
                    "The account has " + limits.mostSessions()
                            + " shell sessions, which is --max-sessions. Send the command " + CLOSE
                            + " to one that is not needed.");
        }
        Optional<String> why;
        synchronized (ended) {
            why = Optional.ofNullable(ended.remove(key));
        }
        if (replicas.hasJoined() && takeOver(key, project)) {
            why = why.or(() -> Optional.of("its server stopped"));
        }
        var session = new Session(key, project);
        why.ifPresent(cause -> session.warnings.add(
                "This is a new shell: the session's earlier one, with its variables and processes, ended because "
                        + cause + "."));
        open.put(key, session);
        return session;
    }

    /** Returns whether there was an earlier one. */
    private boolean takeOver(Key key, Project project) {
        return store.transaction(key.caller().account(), handle -> {
            if (holder(handle, key)
                    .filter(replica -> !replica.equals(replicas.id()))
                    .isPresent()) {
                throw new OwnedElsewhere();
            }
            boolean earlier = handle.execute("DELETE FROM shell_sessions WHERE " + ROW, key.values()) > 0;
            handle.execute(
                    "INSERT INTO shell_sessions (account, user_id, id, project, replica) VALUES (?, ?, ?, ?, ?)",
                    key.values(project.name(), replicas.id()));
            return earlier;
        });
    }

    private Optional<String> holder(Key key) {
        return store.read(handle -> holder(handle, key));
    }

    private static Optional<String> holder(Handle handle, Key key) {
        return handle.select(
                        "SELECT replica FROM shell_sessions WHERE " + ROW + " AND replica IN (SELECT id FROM replicas)",
                        key.values())
                .mapTo(String.class)
                .findOne();
    }

    private final class Session implements LiveSandbox.Fate, LiveSandbox.Code {
        final Key key;
        final Project project;
        final LiveSandbox live;
        final Context shell;
        final List<String> warnings = new ArrayList<>();
        volatile Optional<Alarm> idle = Optional.empty();

        Session(Key key, Project project) {
            this.key = key;
            this.project = project;
            var plan = new LiveSandbox.Plan(
                    key.caller(),
                    limits.each(),
                    Optional.empty(),
                    Optional.empty(),
                    Optional.empty(),
                    Optional.of(project),
                    0);
            this.live = runner.live(plan, this);
            this.shell = new Context(key.id(), "bash", Mount.WORK, Map.of(), live);
        }

        @Override
        public Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException {
            long began = System.nanoTime();
            var stop = new Cancellation();
            try (var deadline = new Alarm(program.timeout(), stop::cancel);
                    var _ = cancellation.onCancel(stop::cancel)) {
                var ending = shell.run(program.code(), Map.of(), Optional.of(GRACE), _ -> {}, listener, stop);
                if (ending.lost()) {
                    warnings.add(
                            ending.status() < 128
                                    ? "The shell has exited. The next call has a new one, with its folder and exported variables."
                                    : "The shell was killed. The next call has a new one.");
                }
                var by = deadline.hasRung() ? EndedBy.TIMEOUT : stop.isCancelled() ? EndedBy.CANCEL : EndedBy.EXIT;
                var duration = Duration.ofNanos(System.nanoTime() - began);
                return new Outcome(by == EndedBy.EXIT ? ending.status() : 137, by, duration, Usage.UNKNOWN);
            }
        }

        @Override
        public List<String> warnings() {
            var told = List.copyOf(warnings);
            warnings.clear();
            return told;
        }

        @Override
        public void evicted() {
            String why = "the server's --total-memory ran short";
            if (!turns.runIfFree(key, () -> finish(why))) {
                end(why);
            }
        }

        @Override
        public void died() {
            end("its sandbox ended");
        }

        void keepFor(Duration call) {
            try {
                live.expireAfter(call.plus(limits.idle().multipliedBy(2)));
            } catch (IOException e) {
                // The call is about to meet its death.
            }
        }

        /** Call it in its turn. What its background processes have changed goes to the project first. */
        void finish(String why) {
            try {
                live.settle();
            } catch (IOException | BelljarException e) {
                LoggerFactory.getLogger(ShellSessions.class).debug("A shell session had ended already.", e);
            }
            end(why);
        }

        void end(String why) {
            if (!open.remove(key, this)) {
                return;
            }
            idle.ifPresent(Alarm::close);
            live.close();
            synchronized (ended) {
                ended.put(key, why);
                if (ended.size() > REMEMBERED) {
                    ended.pollFirstEntry();
                }
            }
            if (replicas.hasJoined()) {
                var _ = store.transaction(
                        key.caller().account(),
                        handle -> handle.execute(
                                "DELETE FROM shell_sessions WHERE " + ROW + " AND replica = ?",
                                key.values(replicas.id())));
            }
        }
    }
}
