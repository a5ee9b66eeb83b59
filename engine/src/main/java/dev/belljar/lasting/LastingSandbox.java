package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.run.LiveSandbox;
import dev.belljar.sandbox.Alarm;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.GuestFailure;
import dev.belljar.sandbox.GuestSocket;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.SandboxProcess;
import dev.belljar.store.disk.HeldLock;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** A sandbox that this server has in memory, with its commands, contexts and watchers. Safe for use by many threads. */
public final class LastingSandbox {
    private static final int MAX_CONTEXTS = 64;
    private static final int MAX_WATCHERS = 64;

    /** What the running commands' texts and variables may take of the server's own memory. */
    private static final int MAX_COMMAND_CHARACTERS = 2 << 20;

    private static final Duration SHORTEST_WAIT = Duration.ofSeconds(1);

    final LiveSandbox live;
    final SandboxMetrics metrics;

    /** The registry changes these two, in the sandbox's turn. */
    volatile SandboxInfo info;

    Optional<Alarm> alarm = Optional.empty();

    private final Map<Integer, RunningCommand> commands = new ConcurrentSkipListMap<>();
    private final Map<String, Context> contexts = new LinkedHashMap<>();
    private final Map<String, Context> defaults = new HashMap<>();
    private final Map<String, Helper> watchers = new ConcurrentHashMap<>();
    private Cancellation awake = new Cancellation();
    private long pausedNanos;
    private long pausedAt;

    LastingSandbox(SandboxInfo info, LiveSandbox live) {
        this.info = info;
        this.live = live;
        this.metrics = new SandboxMetrics(live);
        List.of("python", "javascript").forEach(this::defaultContext);
    }

    /** Cancelled once it is paused or has ended, which must cut off all who wait on it. */
    public synchronized Cancellation awake() {
        return awake;
    }

    /**
     * Starts a command, and gives it its first listener until the answer is closed.
     *
     * @param asked its folder may be relative, or absent for the user's home
     * @param timeout after which it is killed, whether or not anyone listens
     */
    public HeldLock start(
            Command asked,
            User user,
            Optional<String> tag,
            boolean withStdin,
            Optional<Duration> timeout,
            RunningCommand.Listener listener)
            throws IOException {
        Environment.check(asked.environment());
        if (weight(asked)
                        + commands.values().stream()
                                .mapToLong(each -> weight(each.command()))
                                .sum()
                > MAX_COMMAND_CHARACTERS) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "The sandbox's running commands are over 2 MiB of text and variables together.");
        }
        live.follow();
        var environment = environment(user);
        environment.putAll(asked.environment());
        String folder = user.resolve(Objects.requireNonNullElse(asked.folder(), ""));
        var run = live.begin("sandbox_command", Language.BASH, text(asked.arguments()));
        var process = spawn(new Command(asked.arguments(), environment, asked.terminal(), folder, false));
        var command = new RunningCommand(asked, tag, process);
        if (!withStdin && asked.terminal() == null) {
            command.closeStdin();
        }
        commands.put(command.pid(), command);
        var listening = command.listen(listener);
        timeout.map(runningTime()::plus).ifPresent(due -> command.killAfter(() -> timeUntil(due)));
        Thread.startVirtualThread(() -> command.attend(run, () -> commands.remove(command.pid(), command)));
        return listening;
    }

    public List<RunningCommand> commands() {
        return List.copyOf(commands.values());
    }

    /** Starts a helper that reads files. It is killed on cancelling. */
    public Helper read(String operation, Object request, Cancellation cancellation) throws IOException {
        live.follow();
        return new Helper(live.spawn(Helper.command(operation, request, Map.of(), "/")), cancellation);
    }

    /** Changes to files. */
    public interface Change<T> {
        T make(Helpers helpers) throws IOException;
    }

    /** Starts helpers. */
    public interface Helpers {
        Helper start(String operation, Object request) throws IOException;
    }

    /** Makes changes, and commits those in a project's /work as one run. It throws if the project did not take them all. */
    public <T> T change(Change<T> change, Cancellation cancellation) throws IOException {
        live.follow();
        var paths = new HashSet<String>();
        T made = change.make((operation, request) -> {
            Json.MAPPER
                    .valueToTree(request)
                    .forEach(field -> paths.add(field.asText().replaceFirst("^/work/", "")));
            return new Helper(live.spawn(Helper.command(operation, request, Map.of(), "/")), cancellation);
        });
        var warnings = live.project().isEmpty()
                ? List.<String>of()
                : live.begin("sandbox_files", Language.BASH, "").endIfChanged(paths);
        if (!warnings.isEmpty()) {
            throw new BelljarException(ErrorCode.FORBIDDEN, String.join(" ", warnings));
        }
        return made;
    }

    /** Keeps a helper that watches a folder, and returns its id. */
    public String keep(Helper watcher) {
        if (watchers.size() >= MAX_WATCHERS) {
            watcher.close();
            throw new BelljarException(
                    ErrorCode.TOO_LARGE, "The sandbox has " + MAX_WATCHERS + " watchers. Stop some.");
        }
        String id = SandboxInfo.newId();
        watchers.put(id, watcher);
        return id;
    }

    public Helper watcher(String id) {
        return Optional.ofNullable(watchers.get(id)).orElseThrow(() -> missing("watcher", id));
    }

    public void removeWatcher(String id) {
        watcher(id).close();
        watchers.remove(id);
    }

    /** Oldest first. */
    public synchronized List<Context> contexts() {
        return List.copyOf(contexts.values());
    }

    public synchronized Context context(String id) {
        return Optional.ofNullable(contexts.get(id)).orElseThrow(() -> missing("context", id));
    }

    public synchronized Context defaultContext(String language) {
        return defaults.computeIfAbsent(Context.language(language), name -> add(name, User.USER.resolve("")));
    }

    /** Its folder is made if it is missing. */
    public Context newContext(String language, String folder, Cancellation cancellation) throws IOException {
        String name = Context.language(language);
        String path = User.USER.resolve(folder);
        try (var helper = read("make_folder", Map.of("path", path), cancellation)) {
            var _ = helper.answer();
        } catch (Helper.Refusal e) {
            if (e.code() != ErrorCode.CONFLICT) {
                throw e;
            }
        }
        return add(name, path);
    }

    public void remove(Context context) {
        synchronized (this) {
            contexts.remove(context.id());
            defaults.values().remove(context);
        }
        context.restart();
    }

    /** Returns when the cell has ended. Cancelling interrupts it, and the context keeps its state. */
    public void execute(
            Context context,
            String code,
            Map<String, String> variables,
            Context.Events events,
            Cancellation cancellation)
            throws IOException {
        try (var _ = context.awaitTurn(cancellation)) {
            live.follow();
            var run = live.begin("sandbox_cell", context.recordedAs(), code);
            var seen = new CellEvents(events);
            try {
                var ending = context.run(code, variables, Optional.empty(), seen, run, cancellation);
                int status = ending.status() == 0 && seen.hasFailed() ? 1 : ending.status();
                var warnings = run.end(status, cancellation.isCancelled() ? EndedBy.CANCEL : EndedBy.EXIT);
                seen.finish(ending, warnings);
            } catch (GuestFailure e) {
                throw explained(e);
            } catch (IOException e) {
                run.cutShort();
                throw e;
            }
        }
    }

    /** Throws {@link GuestFailure} if nothing listens on the port. */
    public GuestSocket connect(int port) throws IOException {
        return live.connect(port);
    }

    synchronized void notePause() {
        pausedAt = System.nanoTime();
        awake.cancel();
    }

    synchronized void noteResume() {
        pausedNanos += System.nanoTime() - pausedAt;
        awake = new Cancellation();
    }

    private SandboxProcess spawn(Command command) throws IOException {
        try {
            return live.spawn(command);
        } catch (GuestFailure e) {
            throw explained(e);
        } catch (IllegalArgumentException e) {
            throw new BelljarException(ErrorCode.TOO_LARGE, e.getMessage() + ".", e);
        }
    }

    private static BelljarException explained(GuestFailure failure) {
        String said = Text.quote(String.valueOf(failure.getMessage()));
        return failure.isFolderMissing()
                ? new BelljarException(ErrorCode.INVALID_ARGUMENT, "The cwd " + said + " does not exist.", failure)
                : new BelljarException(
                        ErrorCode.TOO_LARGE, "The sandbox can start no more processes: " + said + ".", failure);
    }

    private synchronized Context add(String language, String folder) {
        if (contexts.size() >= MAX_CONTEXTS) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE, "The sandbox has " + MAX_CONTEXTS + " contexts. Remove some.");
        }
        var context = new Context(UUID.randomUUID().toString(), language, folder, environment(User.USER), live);
        contexts.put(context.id(), context);
        return context;
    }

    private Map<String, String> environment(User user) {
        var all = new HashMap<>(user.environment());
        all.putAll(Map.of(
                "E2B_SANDBOX",
                "true",
                "E2B_SANDBOX_ID",
                info.id(),
                "E2B_TEMPLATE_ID",
                info.spec().template()));
        all.putAll(info.spec().environment());
        return all;
    }

    private synchronized Duration runningTime() {
        return Duration.ofNanos((awake.isCancelled() ? pausedAt : System.nanoTime()) - pausedNanos);
    }

    private synchronized Duration timeUntil(Duration due) {
        var left = due.minus(runningTime());
        return awake.isCancelled() && left.compareTo(SHORTEST_WAIT) < 0 ? SHORTEST_WAIT : left;
    }

    /** The SDKs run each command through a login shell. */
    private static String text(List<String> arguments) {
        int last = arguments.size() - 1;
        return last > 1 && arguments.get(last - 1).equals("-c") ? arguments.get(last) : String.join(" ", arguments);
    }

    private static long weight(Command command) {
        return Stream.of(
                        command.arguments(),
                        command.environment().keySet(),
                        command.environment().values())
                .flatMap(Collection::stream)
                .mapToLong(text -> text.length() + 32)
                .sum();
    }

    private static BelljarException missing(String kind, String id) {
        return new BelljarException(ErrorCode.NOT_FOUND, "The sandbox has no " + kind + " " + Text.quote(id) + ".");
    }
}
