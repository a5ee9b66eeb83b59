package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import dev.belljar.egress.Access;
import dev.belljar.replica.Owned;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.replica.Replicas;
import dev.belljar.run.LiveSandbox;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Alarm;
import dev.belljar.store.Store;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.SandboxArchives;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of each sandbox that lasts: its start, deadline, pauses, copies and end. Safe for use by many threads. */
public final class LastingSandboxes implements AutoCloseable {
    /** The usual image goes by these names, unless a caller has a snapshot of one. */
    private static final Set<String> USUAL_TEMPLATES = Set.of("base", "code-interpreter-v1");

    private static final Logger LOG = LoggerFactory.getLogger(LastingSandboxes.class);
    private static final Duration USUAL_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration CHORES_EVERY = Duration.ofSeconds(2);

    /** A container that is out of reach ends itself this long after its time. */
    private static final Duration BACKSTOP = Duration.ofMinutes(10);

    private static final int STORED_AT_ONCE = 8;

    private final Runner runner;
    private final Projects projects;
    private final SandboxArchives archives;
    private final SandboxLimits limits;
    private final Predicate<String> isBuiltImage;
    private final Owners owners;
    private final SandboxRegistry registry;
    private final Snapshots snapshots;
    private final Map<String, LastingSandbox> here = new ConcurrentHashMap<>();
    private final KeyedLock<String> turns = new KeyedLock<>();
    private final AtomicBoolean choresDue = new AtomicBoolean();
    private volatile boolean closed;

    public LastingSandboxes(
            Runner runner,
            Projects projects,
            Store store,
            Replicas replicas,
            Path data,
            SandboxLimits limits,
            Predicate<String> isBuiltImage) {
        this.runner = runner;
        this.projects = projects;
        this.archives = projects.archives();
        this.limits = limits;
        this.isBuiltImage = isBuiltImage;
        this.owners = new Owners(replicas, data);
        this.registry = new SandboxRegistry(store, archives, owners);
        this.snapshots = new Snapshots(store, archives);
    }

    public SandboxLimits limits() {
        return limits;
    }

    public SandboxRegistry registry() {
        return registry;
    }

    public Snapshots snapshots() {
        return snapshots;
    }

    public boolean hasTemplate(Caller caller, String name) {
        return USUAL_TEMPLATES.contains(name) || snapshots.find(caller, name).isPresent() || isBuiltImage.test(name);
    }

    /** Anyone's. One in this server's memory costs no query. */
    public Optional<SandboxInfo> find(String id) {
        return Optional.ofNullable(here.get(id)).map(sandbox -> sandbox.info).or(() -> registry.find(id));
    }

    /** Only a replica may ask anything of it. */
    public Owned owned(String id) {
        return new Owned() {
            @Override
            public Optional<String> owner() {
                return find(id).map(SandboxInfo::owner)
                        .filter(owner -> Owners.isReplica(owner) && !owner.equals(owners.self()));
            }

            @Override
            public void giveUp(Cancellation cancellation) {
                LastingSandboxes.this.giveUp(id);
            }
        };
    }

    /**
     * Starts a sandbox.
     *
     * @param requestKey if it is not empty, a repeat with it gets the same sandbox for as long as that lasts
     */
    public SandboxInfo create(Caller caller, SandboxSpec asked, String requestKey) {
        var timeout = limits.check(Duration.ofSeconds(asked.lifecycle().timeoutSeconds()));
        var snapshot = snapshots.find(caller, asked.template());
        var spec = snapshot.map(
                        found -> asked.on(found.spec().image(), found.spec().environment()))
                .orElseGet(() -> asked.on(image(asked.template()), Map.of()));
        limits.check(spec);
        var info = SandboxInfo.fresh(caller, spec, owners.self(), timeout);
        String key = requestKey.isEmpty() ? "" : Sha256.of(requestKey);
        return enter(start(info, snapshot.map(Snapshots.Snapshot::archive).orElse("")), key, timeout);
    }

    /** Resumes it if it is paused, and never shortens its deadline. Returns whether it was paused. */
    public boolean connect(Caller caller, String id, Optional<Duration> timeout, boolean withProcesses) {
        var end = SandboxInfo.after(limits.check(timeout.orElse(usualTimeout())));
        return turns.take(id, () -> {
            var info = require(caller, id);
            if (isStopped(info)) {
                resume(info, end, withProcesses || !info.paused());
            } else if (end.isAfter(info.endsAt())) {
                update(running(info), info.runningUntil(end));
            }
            return info.paused();
        });
    }

    /** For a request that has shown its token. It resumes one that has asked for that. */
    public LastingSandbox open(SandboxInfo seen) {
        var sandbox = here.get(seen.id());
        if (sandbox != null && !sandbox.awake().isCancelled()) {
            return sandbox;
        }
        return turns.take(seen.id(), () -> {
            var info = require(seen.caller(), seen.id());
            var lifecycle = info.spec().lifecycle();
            if (isStopped(info) && lifecycle.autoResume()) {
                var timeout = Collections.max(List.of(Duration.ofSeconds(lifecycle.timeoutSeconds()), usualTimeout()));
                return resume(info, SandboxInfo.after(timeout), true);
            }
            return running(info);
        });
    }

    public void setTimeout(Caller caller, String id, Duration timeout) {
        var end = SandboxInfo.after(limits.check(timeout));
        turns.run(id, () -> {
            var sandbox = running(require(caller, id));
            update(sandbox, sandbox.info.runningUntil(end));
        });
    }

    /** A paused one's retention counts from now. */
    public void change(Caller caller, String id, UnaryOperator<SandboxSpec> change) {
        turns.run(id, () -> {
            var info = require(caller, id);
            var changed = info.with(change.apply(info.spec()));
            changed.spec().requireSmall();
            if (info.paused() && !changed.spec().lifecycle().equals(info.spec().lifecycle())) {
                changed = changed.pausedWith(info.archive());
            }
            var sandbox = here.get(id);
            if (sandbox == null) {
                var _ = registry.replace(info, changed);
            } else {
                update(sandbox, changed);
            }
        });
    }

    /** Its files are on disk when this returns. If they cannot be, it runs on. */
    public void pause(Caller caller, String id, boolean withProcesses) {
        turns.run(id, () -> {
            var info = require(caller, id);
            if (info.paused()) {
                throw new BelljarException(ErrorCode.CONFLICT, "The sandbox " + id + " is already paused.");
            }
            pause(running(info), withProcesses, info::pausedWith);
        });
    }

    public void kill(Caller caller, String id) {
        turns.run(id, () -> kill(require(caller, id)));
    }

    /** New sandboxes with its files, all or none. */
    public List<SandboxInfo> fork(Caller caller, String id, int count, Optional<Duration> asked) {
        var timeout = limits.check(asked.orElse(usualTimeout()));
        var forks = new ArrayList<LastingSandbox>();
        var entered = new ArrayList<SandboxInfo>();
        try {
            turns.run(id, () -> {
                var info = require(caller, id);
                long bytes = Optional.ofNullable(here.get(id))
                        .map(source -> source.live.memoryInUse())
                        .orElse(0L);
                while (forks.size() < count) {
                    forks.add(launch(SandboxInfo.fresh(caller, info.spec(), owners.self(), timeout), bytes));
                }
                readFiles(
                        info,
                        archive -> Layers.restore(
                                archive, forks.stream().map(fork -> fork.live).toList()));
            });
            forks.forEach(fork -> entered.add(enter(fork, "", timeout)));
            return entered;
        } catch (RuntimeException e) {
            entered.forEach(info -> turns.run(info.id(), () -> kill(info)));
            forks.stream().skip(entered.size()).forEach(fork -> fork.live.close());
            throw e;
        }
    }

    public Snapshots.Snapshot snapshot(Caller caller, String id, Optional<String> name) {
        String snapshotId = Snapshots.idFor(name);
        return turns.take(id, () -> {
            var info = require(caller, id);
            var snapshot = new Snapshots.Snapshot(snapshotId, id, info.spec(), SandboxInfo.newId(), Instant.now());
            readFiles(
                    info,
                    archive -> archives.write(
                            caller,
                            snapshot.archive(),
                            archive,
                            largestArchive(),
                            handle -> snapshots.put(handle, caller, snapshot)));
            return snapshot;
        });
    }

    public List<SandboxMetrics.Sample> metrics(Caller caller, String id) {
        var sandbox = here.get(require(caller, id).id());
        if (sandbox == null) {
            return List.of();
        }
        sandbox.metrics.measure(false);
        return sandbox.metrics.samples();
    }

    /** Of one that is running here. */
    public Activity activity(Caller caller, String id) {
        return Activity.of(running(require(caller, id)).live);
    }

    /** Removes the caller's sandboxes that work on a project, or with none all of them and their snapshots. */
    public void erase(Caller caller, Optional<String> project) {
        var ids = project.isPresent()
                ? registry.ids(
                        SandboxTable.OF_CALLER + " AND project = ?",
                        caller.account(),
                        SandboxTable.user(caller),
                        project.get())
                : registry.ids(SandboxTable.OF_CALLER, caller.account(), SandboxTable.user(caller));
        ids.forEach(id -> turns.run(id, () -> find(id).ifPresent(this::kill)));
        if (project.isEmpty()) {
            snapshots.erase(caller);
        }
    }

    /** Stores each sandbox's files, so that it can be resumed: until its deadline, unless that would have paused it. */
    @Override
    public void close() {
        closed = true;
        var _ = List.copyOf(here.keySet()).stream()
                .gather(Gatherers.mapConcurrent(STORED_AT_ONCE, id -> {
                    giveUp(id);
                    return id;
                }))
                .toList();
    }

    private void giveUp(String id) {
        inTurn(id, this::keepOnlyFiles);
    }

    private void keepOnlyFiles(LastingSandbox sandbox) {
        var info = sandbox.info;
        if (info.paused()) {
            release(sandbox);
        } else {
            boolean removedAtDeadline = !info.spec().lifecycle().autoPause();
            pause(sandbox, false, archive -> info.interruptedWith(archive, removedAtDeadline));
        }
    }

    private Duration usualTimeout() {
        return Collections.min(List.of(USUAL_TIMEOUT, limits.maxTimeout()));
    }

    private ByteSize largestArchive() {
        // Names and attributes add to the files' own bytes.
        return new ByteSize(2 * limits.each().memory().bytes());
    }

    private @Nullable String image(String template) {
        if (USUAL_TEMPLATES.contains(template)) {
            return null;
        } else if (isBuiltImage.test(template)) {
            return template;
        }
        throw new BelljarException(
                ErrorCode.NOT_FOUND,
                "The template " + Text.quote(template)
                        + " was not found. Use base, a snapshot's name, or the name of an image"
                        + " made with `belljar image build`.");
    }

    private SandboxInfo require(Caller caller, String id) {
        var info =
                find(id).filter(found -> found.caller().equals(caller)).orElseThrow(() -> new NoSandboxException(id));
        if (info.hasExpired()) {
            kill(info);
            throw new NoSandboxException(id);
        } else if (here.containsKey(id) || info.owner().isEmpty()) {
            return info;
        } else if (info.owner().equals(owners.self())) {
            // The database could not be told when its processes went.
            registry.release(info);
            return registry.require(caller, id);
        } else if (Owners.isReplica(info.owner())) {
            throw new OwnedElsewhere();
        }
        throw new BelljarException(
                ErrorCode.CONFLICT, "Another server on this data directory has the sandbox " + id + ".");
    }

    private LastingSandbox running(SandboxInfo info) {
        var sandbox = here.get(info.id());
        if (sandbox == null || info.paused()) {
            throw new NoSandboxException(info.id());
        }
        return sandbox;
    }

    /** With the files of an archive, if one is named. */
    private LastingSandbox start(SandboxInfo info, String archive) {
        if (archive.isEmpty()) {
            return launch(info, 0);
        }
        LastingSandbox sandbox = null;
        try (var files = archives.open(info.caller(), archive)) {
            sandbox = launch(info, files.file().size());
            Layers.restore(Channels.newInputStream(files.content()), List.of(sandbox.live));
            return sandbox;
        } catch (IOException | RuntimeException e) {
            if (sandbox != null) {
                sandbox.live.close();
            }
            throw failure("The sandbox's files could not be put back", e);
        }
    }

    private LastingSandbox launch(SandboxInfo info, long fileBytes) {
        var spec = info.spec();
        var plan = new LiveSandbox.Plan(
                info.caller(),
                limits.of(spec),
                Optional.of(limits.memory(spec)),
                Optional.of(limits.root(spec)),
                Optional.ofNullable(spec.image()),
                spec.project().map(name -> projects.open(info.caller(), name)),
                fileBytes);
        var fate = new Fate(info.id());
        while (true) {
            try {
                var sandbox = new LastingSandbox(info, runner.live(plan, fate));
                fate.sandbox = sandbox;
                return sandbox;
            } catch (BelljarException e) {
                if (e.code() != ErrorCode.BUSY
                        || !releaseOnePaused(info.caller().account())) {
                    throw e;
                }
            }
        }
    }

    /** The account's own first, and the one that has been paused longest. It waits for no turn, since it may hold one. */
    private boolean releaseOnePaused(String account) {
        return here.values().stream()
                .map(sandbox -> sandbox.info)
                .filter(SandboxInfo::paused)
                .sorted(Comparator.comparing(
                                (SandboxInfo info) -> !info.caller().account().equals(account))
                        .thenComparing(SandboxInfo::endsAt))
                .anyMatch(info -> turns.runIfFree(
                        info.id(),
                        () -> Optional.ofNullable(here.get(info.id()))
                                .filter(sandbox -> sandbox.info.paused())
                                .ifPresent(this::release)));
    }

    /** Gives a new sandbox its project and its row. */
    private SandboxInfo enter(LastingSandbox sandbox, String requestKey, Duration timeout) {
        return turns.take(sandbox.info.id(), () -> {
            try {
                sandbox.live.follow();
                sandbox.info = sandbox.info.runningUntil(SandboxInfo.after(timeout));
                var added = registry.add(sandbox.info, requestKey, limits.most());
                if (added.id().equals(sandbox.info.id())) {
                    admit(sandbox);
                } else {
                    sandbox.live.close();
                }
                return added;
            } catch (IOException | RuntimeException e) {
                sandbox.live.close();
                throw failure("The sandbox could not be started", e);
            }
        });
    }

    private void admit(LastingSandbox sandbox) {
        sandbox.live.releaseReservation();
        here.put(sandbox.info.id(), sandbox);
        arm(sandbox);
        scheduleChores();
    }

    private LastingSandbox resume(SandboxInfo info, Instant asked, boolean withProcesses) {
        var end = Collections.max(List.of(asked, info.endsAt()));
        var warm = here.get(info.id());
        if (warm != null) {
            try {
                if (withProcesses) {
                    update(warm, info.runningUntil(end));
                    warm.live.resume();
                    warm.noteResume();
                    return warm;
                }
            } catch (IOException e) {
                LOG.debug("The paused sandbox {} has lost its processes.", info, e);
            }
            release(warm);
        }
        var stored = registry.require(info.caller(), info.id());
        if (!stored.owner().isEmpty()) {
            throw new OwnedElsewhere();
        }
        var sandbox = start(stored, stored.archive());
        try {
            sandbox.live.follow();
            sandbox.info =
                    registry.replace(stored, stored.ownedBy(owners.self()).runningUntil(end));
        } catch (IOException | RuntimeException e) {
            sandbox.live.close();
            throw failure("The sandbox could not be resumed", e);
        }
        admit(sandbox);
        return sandbox;
    }

    private void pause(LastingSandbox sandbox, boolean withProcesses, Function<String, SandboxInfo> paused) {
        var info = sandbox.info;
        var after = paused.apply(SandboxInfo.newId());
        sandbox.notePause();
        try {
            sandbox.live.pause();
            Layers.save(
                    sandbox.live,
                    archive -> archives.write(
                            info.caller(),
                            after.archive(),
                            archive,
                            largestArchive(),
                            handle -> registry.replace(handle, info, after)));
        } catch (IOException | RuntimeException e) {
            try {
                sandbox.live.resume();
            } catch (IOException died) {
                e.addSuppressed(died);
            }
            sandbox.noteResume();
            throw failure("The sandbox's files could not be stored, so it was not paused", e);
        }
        sandbox.info = after;
        if (withProcesses) {
            arm(sandbox);
        } else {
            release(sandbox);
        }
    }

    private void readFiles(SandboxInfo info, Layers.Reader reader) {
        try {
            if (info.paused()) {
                try (var files = archives.open(info.caller(), info.archive())) {
                    reader.read(Channels.newInputStream(files.content()));
                }
            } else {
                running(info).live.settle();
                Layers.save(running(info).live, reader);
            }
        } catch (IOException e) {
            throw failure("The sandbox's files could not be copied", e);
        }
    }

    private void update(LastingSandbox sandbox, SandboxInfo info) {
        sandbox.info = registry.replace(sandbox.info, info);
        arm(sandbox);
    }

    private void kill(SandboxInfo info) {
        var sandbox = here.get(info.id());
        registry.remove(info);
        if (sandbox != null) {
            try {
                sandbox.live.settle();
            } catch (IOException e) {
                LOG.debug("The sandbox {} had died before it was killed.", info, e);
            }
            drop(sandbox);
        }
    }

    /** Ends its processes. It keeps the files of its last pause, if it has had one. */
    private void release(LastingSandbox sandbox) {
        drop(sandbox);
        registry.release(sandbox.info);
    }

    private void drop(LastingSandbox sandbox) {
        here.remove(sandbox.info.id());
        sandbox.alarm.ifPresent(Alarm::close);
        sandbox.notePause();
        sandbox.live.close();
    }

    /** Puts its row into effect. */
    private void arm(LastingSandbox sandbox) {
        var info = sandbox.info;
        arm(sandbox, info.paused() ? info.endsAt().plus(limits.idle()) : info.endsAt());
    }

    private void arm(LastingSandbox sandbox, Instant due) {
        var info = sandbox.info;
        var left = Duration.between(Instant.now(), due);
        sandbox.alarm.ifPresent(Alarm::close);
        sandbox.alarm = Optional.of(new Alarm(
                left,
                () -> inTurn(info.id(), now -> {
                    if (now.info.equals(info)) {
                        meetDeadline(now);
                    }
                })));
        try {
            sandbox.live.reach(
                    most -> info.paused() ? Access.NONE : info.spec().network().narrow(most));
            sandbox.live.expireAfter(left.plus(BACKSTOP));
        } catch (IOException e) {
            LOG.debug("The sandbox {} has died, which is about to be seen.", info, e);
        }
    }

    private void meetDeadline(LastingSandbox sandbox) {
        var info = sandbox.info;
        var lifecycle = info.spec().lifecycle();
        if (info.paused()) {
            release(sandbox);
        } else if (!lifecycle.autoPause()) {
            kill(info);
        } else {
            try {
                pause(sandbox, lifecycle.keepsProcesses(), info::pausedWith);
            } catch (BelljarException e) {
                // To end it would lose files that its caller asked to have kept. So it stands still until it can be.
                arm(sandbox, Instant.now().plus(Duration.ofMinutes(1)));
                sandbox.notePause();
                try {
                    sandbox.live.pause();
                } catch (IOException unstoppable) {
                    throw failure("Its processes could not be stopped", unstoppable);
                }
                LOG.warn("The sandbox {} is past its deadline, and cannot be paused yet. {}", info, e.getMessage());
            }
        }
    }

    /** Paused, or past its deadline with files that could not be stored. */
    private boolean isStopped(SandboxInfo info) {
        var sandbox = here.get(info.id());
        return info.paused() || (sandbox != null && sandbox.awake().isCancelled());
    }

    /** For Belljar's own doings, which have no caller to refuse. A sandbox that cannot be dealt with is ended. */
    private void inTurn(String id, Consumer<LastingSandbox> work) {
        turns.run(
                id,
                () -> Optional.ofNullable(here.get(id)).ifPresent(sandbox -> {
                    try {
                        work.accept(sandbox);
                    } catch (BelljarException e) {
                        LOG.warn("The sandbox {} is ended. {}", id, e.getMessage());
                        if (here.containsKey(id)) {
                            drop(sandbox);
                        }
                    }
                }));
    }

    private void scheduleChores() {
        if (!closed && !here.isEmpty() && choresDue.compareAndSet(false, true)) {
            var _ = new Alarm(CHORES_EVERY, () -> {
                try {
                    doChores();
                } catch (BelljarException e) {
                    LOG.debug("The sandboxes' upkeep failed, and will be tried again.", e);
                } finally {
                    choresDue.set(false);
                    scheduleChores();
                }
            });
        }
    }

    /** Another process may have removed a row, or have taken this server for dead. */
    private void doChores() {
        registry.tidy();
        var own = Set.copyOf(registry.ids("owner = ?", owners.self()));
        here.forEach((id, sandbox) -> Thread.startVirtualThread(() -> {
            if (!own.contains(id)) {
                inTurn(id, lost -> {
                    if (registry.ids("id = ? AND owner = ?", id, owners.self()).isEmpty()) {
                        drop(lost);
                    }
                });
            } else if (!sandbox.info.paused()) {
                sandbox.metrics.measure(true);
            }
        }));
    }

    private static BelljarException failure(String what, Exception cause) {
        if (cause instanceof BelljarException refusal && !(cause instanceof Helper.Refusal)) {
            return refusal;
        }
        return new BelljarException(ErrorCode.INTERNAL, what + ": " + cause.getMessage(), cause);
    }

    private final class Fate implements LiveSandbox.Fate {
        private final String id;
        volatile @Nullable LastingSandbox sandbox;

        Fate(String id) {
            this.id = id;
        }

        @Override
        public void evicted() {
            LOG.warn("The sandbox {} loses its processes, since --total-memory ran short.", id);
            whileHere(LastingSandboxes.this::keepOnlyFiles);
        }

        @Override
        public void died() {
            whileHere(LastingSandboxes.this::release);
        }

        /** A later start has the same id. */
        private void whileHere(Consumer<LastingSandbox> work) {
            inTurn(id, now -> {
                if (now.equals(sandbox)) {
                    work.accept(now);
                }
            });
        }
    }
}
