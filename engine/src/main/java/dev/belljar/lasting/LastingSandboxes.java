package dev.belljar.lasting;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.core.Text;
import dev.belljar.replica.Owned;
import dev.belljar.replica.OwnedElsewhere;
import dev.belljar.replica.Replicas;
import dev.belljar.run.Runner;
import dev.belljar.store.Store;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.SandboxArchives;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What a caller can do with its sandboxes that last, wherever they are. Safe for use by many threads. */
public final class LastingSandboxes implements AutoCloseable {
    /** The usual image goes by these names, unless a caller has a snapshot of one. */
    private static final Set<String> USUAL_TEMPLATES = Set.of("base", "code-interpreter-v1");

    private static final Duration USUAL_TIMEOUT = Duration.ofMinutes(5);

    private final SandboxArchives archives;
    private final SandboxLimits limits;
    private final Predicate<String> isBuiltImage;
    private final Owners owners;
    private final SandboxRegistry registry;
    private final Snapshots snapshots;
    private final KeyedLock<String> turns = new KeyedLock<>();
    private final ResidentSandboxes resident;

    public LastingSandboxes(
            Runner runner,
            Projects projects,
            Store store,
            Replicas replicas,
            Path data,
            SandboxLimits limits,
            Predicate<String> isBuiltImage) {
        this.archives = projects.archives();
        this.limits = limits;
        this.isBuiltImage = isBuiltImage;
        this.owners = new Owners(replicas, data);
        this.registry = new SandboxRegistry(store, archives, owners);
        this.snapshots = new Snapshots(store, archives);
        this.resident = new ResidentSandboxes(runner, projects, limits, owners, registry, turns);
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
        return resident.find(id).map(sandbox -> sandbox.info).or(() -> registry.find(id));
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
                resident.giveUp(id);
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
        return resident.enter(
                resident.start(info, snapshot.map(Snapshots.Snapshot::archive).orElse("")), key, timeout);
    }

    /** Resumes it if it is paused, and never shortens its deadline. Returns whether it was paused. */
    public boolean connect(Caller caller, String id, Optional<Duration> timeout, boolean withProcesses) {
        var end = SandboxInfo.after(limits.check(timeout.orElse(usualTimeout())));
        return turns.take(id, () -> {
            var info = require(caller, id);
            if (resident.isStopped(info)) {
                resident.resume(info, end, withProcesses || !info.paused());
            } else if (end.isAfter(info.endsAt())) {
                resident.update(resident.running(info), info.runningUntil(end));
            }
            return info.paused();
        });
    }

    /** For a request that has shown its token. It resumes one that has asked for that. */
    public LastingSandbox open(SandboxInfo seen) {
        return resident.find(seen.id())
                .filter(sandbox -> !sandbox.awake().isCancelled())
                .orElseGet(() -> turns.take(seen.id(), () -> {
                    var info = require(seen.caller(), seen.id());
                    var lifecycle = info.spec().lifecycle();
                    if (resident.isStopped(info) && lifecycle.autoResume()) {
                        var timeout = Collections.max(
                                List.of(Duration.ofSeconds(lifecycle.timeoutSeconds()), usualTimeout()));
                        return resident.resume(info, SandboxInfo.after(timeout), true);
                    }
                    return resident.running(info);
                }));
    }

    public void setTimeout(Caller caller, String id, Duration timeout) {
        var end = SandboxInfo.after(limits.check(timeout));
        turns.run(id, () -> {
            var sandbox = resident.running(require(caller, id));
            resident.update(sandbox, sandbox.info.runningUntil(end));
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
            var sandbox = resident.find(id);
            if (sandbox.isEmpty()) {
                var _ = registry.replace(info, changed);
            } else {
                resident.update(sandbox.get(), changed);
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
            resident.pause(resident.running(info), withProcesses, info::pausedWith);
        });
    }

    public void kill(Caller caller, String id) {
        turns.run(id, () -> resident.kill(require(caller, id)));
    }

    /** New sandboxes with its files, all or none. */
    public List<SandboxInfo> fork(Caller caller, String id, int count, Optional<Duration> asked) {
        var timeout = limits.check(asked.orElse(usualTimeout()));
        var forks = new ArrayList<LastingSandbox>();
        var entered = new ArrayList<SandboxInfo>();
        try {
            turns.run(id, () -> {
                var info = require(caller, id);
                long bytes = resident.find(id)
                        .map(source -> source.live.memoryInUse())
                        .orElse(0L);
                while (forks.size() < count) {
                    forks.add(resident.launch(SandboxInfo.fresh(caller, info.spec(), owners.self(), timeout), bytes));
                }
                resident.readFiles(
                        info,
                        archive -> Layers.restore(
                                archive, forks.stream().map(fork -> fork.live).toList()));
            });
            forks.forEach(fork -> entered.add(resident.enter(fork, "", timeout)));
            return entered;
        } catch (RuntimeException e) {
            entered.forEach(info -> turns.run(info.id(), () -> resident.kill(info)));
            forks.stream().skip(entered.size()).forEach(fork -> fork.live.close());
            throw e;
        }
    }

    public Snapshots.Snapshot snapshot(Caller caller, String id, Optional<String> name) {
        String snapshotId = Snapshots.idFor(name);
        return turns.take(id, () -> {
            var info = require(caller, id);
            var snapshot = new Snapshots.Snapshot(snapshotId, id, info.spec(), SandboxInfo.newId(), Instant.now());
            resident.readFiles(
                    info,
                    archive -> archives.write(
                            caller,
                            snapshot.archive(),
                            archive,
                            resident.largestArchive(),
                            handle -> snapshots.put(handle, caller, snapshot)));
            return snapshot;
        });
    }

    public List<SandboxMetrics.Sample> metrics(Caller caller, String id) {
        var sandbox = resident.find(require(caller, id).id());
        sandbox.ifPresent(found -> found.metrics.measure(false));
        return sandbox.map(found -> found.metrics.samples()).orElse(List.of());
    }

    /** Of one that is running here. */
    public Activity activity(Caller caller, String id) {
        return Activity.of(resident.running(require(caller, id)).live);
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
        ids.forEach(id -> turns.run(id, () -> find(id).ifPresent(resident::kill)));
        if (project.isEmpty()) {
            snapshots.erase(caller);
        }
    }

    /** Stores each sandbox's files, so that it can be resumed: until its deadline, unless that would have paused it. */
    @Override
    public void close() {
        resident.close();
    }

    private Duration usualTimeout() {
        return Collections.min(List.of(USUAL_TIMEOUT, limits.maxTimeout()));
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
            resident.kill(info);
            throw new NoSandboxException(id);
        } else if (resident.find(id).isPresent() || info.owner().isEmpty()) {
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
}
