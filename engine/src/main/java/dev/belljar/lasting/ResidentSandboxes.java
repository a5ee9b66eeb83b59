package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.egress.Access;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.run.LiveSandbox;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Alarm;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.SandboxArchives;
import java.io.IOException;
import java.nio.channels.Channels;
import java.time.Duration;
import java.time.Instant;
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
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sandboxes whose processes are on this server: their start, deadline, pause and end. Whoever changes one holds
 * its turn.
 */
final class ResidentSandboxes {
    private static final Logger LOG = LoggerFactory.getLogger(ResidentSandboxes.class);
    private static final Duration CHORES_EVERY = Duration.ofSeconds(2);

    /** A container that is out of reach ends itself this long after its time. */
    private static final Duration BACKSTOP = Duration.ofMinutes(10);

    private static final int STORED_AT_ONCE = 8;

    private final Runner runner;
    private final Projects projects;
    private final SandboxArchives archives;
    private final SandboxLimits limits;
    private final Owners owners;
    private final SandboxRegistry registry;
    private final KeyedLock<String> turns;
    private final Map<String, LastingSandbox> here = new ConcurrentHashMap<>();
    private final AtomicBoolean choresDue = new AtomicBoolean();
    private volatile boolean closed;

    ResidentSandboxes(
            Runner runner,
            Projects projects,
            SandboxLimits limits,
            Owners owners,
            SandboxRegistry registry,
            KeyedLock<String> turns) {
        this.runner = runner;
        this.projects = projects;
        this.archives = projects.archives();
        this.limits = limits;
        this.owners = owners;
        this.registry = registry;
        this.turns = turns;
    }

    Optional<LastingSandbox> find(String id) {
        return Optional.ofNullable(here.get(id));
    }

    void close() {
        closed = true;
        var _ = List.copyOf(here.keySet()).stream()
                .gather(Gatherers.mapConcurrent(STORED_AT_ONCE, id -> {
                    giveUp(id);
                    return id;
                }))
                .toList();
    }

    void giveUp(String id) {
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

    ByteSize largestArchive() {
        // Names and attributes add to the files' own bytes.
        return new ByteSize(2 * limits.each().memory().bytes());
    }

    LastingSandbox running(SandboxInfo info) {
        var sandbox = here.get(info.id());
        if (sandbox == null || info.paused()) {
            throw new NoSandboxException(info.id());
        }
        return sandbox;
    }

    /** With the files of an archive, if one is named. */
    LastingSandbox start(SandboxInfo info, String archive) {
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

    LastingSandbox launch(SandboxInfo info, long fileBytes) {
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
    SandboxInfo enter(LastingSandbox sandbox, String requestKey, Duration timeout) {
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

    LastingSandbox resume(SandboxInfo info, Instant asked, boolean withProcesses) {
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

    void pause(LastingSandbox sandbox, boolean withProcesses, Function<String, SandboxInfo> paused) {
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

    void readFiles(SandboxInfo info, Layers.Reader reader) {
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

    void update(LastingSandbox sandbox, SandboxInfo info) {
        sandbox.info = registry.replace(sandbox.info, info);
        arm(sandbox);
    }

    void kill(SandboxInfo info) {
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
    boolean isStopped(SandboxInfo info) {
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
            whileHere(ResidentSandboxes.this::keepOnlyFiles);
        }

        @Override
        public void died() {
            whileHere(ResidentSandboxes.this::release);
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
