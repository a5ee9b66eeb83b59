package dev.belljar.run;

import dev.belljar.admission.MemoryLedger;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Text;
import dev.belljar.egress.Access;
import dev.belljar.egress.NetworkUse;
import dev.belljar.egress.TunnelUse;
import dev.belljar.record.RunOrder;
import dev.belljar.record.Runs;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.GuestFailure;
import dev.belljar.sandbox.GuestSocket;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.OutputListener.Channel;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.SandboxProcess;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Threads;
import dev.belljar.sandbox.Usage;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.path.PathSelection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;

/**
 * A sandbox whose processes run between calls, with its memory's claim, its project and its record. Safe for use by many
 * threads, virtual ones too.
 */
public final class LiveSandbox implements AutoCloseable {
    /** The record of a command holds this much of each stream, since any number of them may be going. */
    private static final ByteSize RECORDED_OUTPUT = ByteSize.kibibytes(16);

    /** Less than this is not worth a line in the record. */
    private static final Duration NOTABLE_CPU = Duration.ofMillis(250);

    private static final int MAX_UNTOLD = 100;
    private static final String BACKGROUND = "sandbox_background";

    /**
     * What to start.
     *
     * @param limits those of a project's sandbox
     * @param root how much it can write outside /work. Without that, only a project's sandbox's folders
     * @param image a built one, in place of the usual
     * @param fileBytes what is about to be put in it
     */
    public record Plan(
            Caller caller,
            Limits limits,
            Optional<ByteSize> memory,
            Optional<ByteSize> root,
            Optional<String> image,
            Optional<Project> project,
            long fileBytes) {}

    /** Hears what becomes of a sandbox by no doing of its owner's, who must then close it. */
    public interface Fate {
        void evicted();

        void died();
    }

    /** Runs a call's code. */
    public interface Code {
        Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException;

        /** Of the run that has just ended. */
        List<String> warnings();
    }

    private final Runner runner;
    private final Runs runs;
    private final Plan plan;
    private final Job job;
    private final Backend backend;
    private final Pool.Lease lease;
    private final Sandbox sandbox;
    private final MemoryLedger.Claim claim;
    private final ProjectWorkdir.Contents contents =
            new ProjectWorkdir.Contents(WorkingCopy.forSession(), Optional.empty());

    /** Held while it is frozen for a moment, so that nothing starts meanwhile. It guards all that follows. */
    private final ReentrantLock gate = new ReentrantLock(true);

    private final List<String> untold = new ArrayList<>();
    private volatile Optional<TunnelUse> visit = Optional.empty();
    private boolean paused;
    private boolean hasRun;
    private Duration cpuRecorded = Duration.ZERO;

    private LiveSandbox(
            Runner runner, Runs runs, Plan plan, Job job, Backend backend, Pool.Lease lease, MemoryLedger.Claim claim) {
        this.runner = runner;
        this.runs = runs;
        this.plan = plan;
        this.job = job;
        this.backend = backend;
        this.lease = lease;
        this.sandbox = lease.sandbox();
        this.claim = claim;
    }

    static LiveSandbox start(Runner runner, SandboxPools usual, Runs runs, Plan plan, Fate fate) throws IOException {
        var sandboxes = plan.image().map(usual::ofImage).orElse(usual);
        var supply = sandboxes.supply(new Cancellation());
        var profile =
                Runtimes.lasting(plan.limits(), plan.root(), supply.backend().hasLayers());
        var nothing = new Program("", "", Optional.empty(), Duration.ZERO, RECORDED_OUTPUT);
        var job = new Job(runner.gateway().equip(profile), nothing).withMemory(plan.memory());
        var claim = runner.memory().claim(plan.caller(), _ -> fate.evicted());
        try {
            claim.reserve(plan.fileBytes(), false, new Cancellation());
            var lease = Threads.offCarrier(() -> sandboxes.take(supply, job, false));
            var live = new LiveSandbox(runner, runs, plan, job, supply.backend(), lease, claim);
            claim.meter(live.sandbox::memoryInUse);
            Runnable forget = plan.image().isPresent() ? usual.count(live.sandbox) : () -> {};
            live.sandbox.attend(() -> {
                forget.run();
                fate.died();
            });
            return live;
        } catch (IOException | RuntimeException e) {
            claim.close();
            throw e;
        }
    }

    public Limits limits() {
        return job.sized().limits();
    }

    public Optional<Project> project() {
        return plan.project();
    }

    public long memoryInUse() {
        return sandbox.memoryInUse();
    }

    public Duration cpuSoFar() throws IOException {
        return sandbox.cpuSoFar();
    }

    public void expireAfter(Duration time) throws IOException {
        sandbox.expireAfter(time);
    }

    /** Its first files are in, so from now on it counts for what it uses. */
    public void releaseReservation() {
        claim.call(new Cancellation()).close();
    }

    /** From now on its processes reach this part of what its account may, and their earlier connections are cut. */
    public void reach(UnaryOperator<Access> narrowing) throws IOException {
        var access = narrowing.apply(runner.gateway().access(plan.caller().account()));
        var _ = gated(() -> {
            if (!visit.map(TunnelUse::access).equals(Optional.of(access))) {
                visit.ifPresent(TunnelUse::close);
                var next = runner.gateway()
                        .openLasting(sandbox, access, plan.caller().account());
                visit.ifPresent(last -> last.followedBy(next));
                visit = Optional.of(next);
            }
            return this;
        });
    }

    public SandboxProcess spawn(Command command) throws IOException {
        return awake(() -> {
            hasRun = true;
            return sandbox.spawn(command);
        });
    }

    public GuestSocket connect(int port) throws IOException {
        return awake(() -> sandbox.connect(port));
    }

    /** The work gets a helper that runs while all else is stopped. */
    public <T> T whileFrozen(Command helper, Use<T> work) throws IOException {
        return frozen(() -> {
            try (var process = sandbox.spawn(helper)) {
                return work.with(process);
            }
        });
    }

    /** Work on a process. */
    public interface Use<T> {
        T with(SandboxProcess process) throws IOException;
    }

    public void pause() throws IOException {
        freeze();
        settle();
    }

    private void freeze() throws IOException {
        var _ = gated(() -> {
            if (!paused) {
                sandbox.freeze();
                paused = true;
            }
            return this;
        });
    }

    public void resume() throws IOException {
        var _ = gated(() -> {
            sandbox.thaw();
            paused = false;
            return this;
        });
    }

    /** Commits what has changed in /work since the last command ended, and then gives it what the project has gained. */
    public void follow() throws IOException {
        if (plan.project().isPresent()) {
            var _ = frozen(() -> {
                commitBackground();
                try (var workdir = workdir(plan.project().get())) {
                    workdir.stage(sandbox, _ -> {});
                } catch (StagingException e) {
                    throw e.isOutOfRoom() ? Refusals.noRoom(e) : Refusals.sandboxDied(e);
                }
                return this;
            });
        }
    }

    /** Before a pause or the end: commits and records what no command has answered for. */
    public void settle() throws IOException {
        var _ = gated(() -> {
            if (plan.project().isPresent()) {
                var _ = frozen(this::commitBackground);
            }
            if (hasRun && sandbox.cpuSoFar().minus(cpuRecorded).compareTo(NOTABLE_CPU) > 0) {
                var _ = begin(BACKGROUND, Language.BASH, "").end(0, EndedBy.EXIT);
            }
            return this;
        });
    }

    /** One command, cell or file operation, for the record. */
    public final class Run implements OutputListener {
        private final RunOrder order;
        private final Language language;
        private final Transcript transcript = new Transcript(RECORDED_OUTPUT);
        private final long began = System.nanoTime();
        private final Optional<TunnelUse> firstVisit = visit;

        private Run(RunOrder order, Language language) {
            this.order = order;
            this.language = language;
        }

        @Override
        public void output(Channel channel, byte[] bytes) {
            transcript.output(channel, bytes);
        }

        /** Records it, with the changes in /work. Returns what its caller must be told of those. */
        public List<String> end(int exitCode, EndedBy endedBy) throws IOException {
            return gated(() -> {
                var _ = record(exitCode, endedBy, true);
                return takeUntold();
            });
        }

        /**
         * The same, but it is recorded only if it changed something. Older warnings, such as that of a socket, wait for
         * the next command, unless they come again for one of these paths of the project.
         */
        public List<String> endIfChanged(Collection<String> paths) throws IOException {
            return gated(() -> {
                var older = takeUntold();
                var _ = record(0, EndedBy.EXIT, false);
                var own = takeUntold().stream()
                        .filter(each -> !older.contains(each)
                                || paths.stream().map(Text::quote).anyMatch(each::contains))
                        .toList();
                untold.addAll(older);
                return own;
            });
        }

        /** For one whose sandbox has gone. */
        public void cutShort() {
            var run = result(137, EndedBy.CANCEL, Optional.empty());
            var _ = recording(run, Workdir.NONE).finish(ProjectResult.of(run));
        }

        private Optional<ProjectResult> record(int exitCode, EndedBy endedBy, boolean always) throws IOException {
            var cpu = sandbox.cpuSoFar();
            var run = result(exitCode, endedBy, Optional.of(cpu.minus(cpuRecorded)));
            var result = ProjectResult.of(run);
            var recording = recording(run, Workdir.NONE);
            if (plan.project().isPresent()) {
                try (var workdir = workdir(plan.project().get())) {
                    recording.note(run, Optional.empty(), Optional.empty(), workdir, network());
                    result = frozen(() -> workdir.commitFiles(sandbox, run, recording::write));
                } catch (BelljarException | GuestFailure e) {
                    recording.rolledBack();
                    result = ProjectResult.of(run.warnedOf(List.of(String.valueOf(e.getMessage()))));
                }
                var warnings = result.run().warnings();
                warnings.stream()
                        .skip(run.warnings().size())
                        .filter(each -> !untold.contains(each))
                        .forEach(untold::add);
                untold.subList(0, Math.max(0, untold.size() - MAX_UNTOLD)).clear();
            }
            if (!always && !recording.isWritten()) {
                return Optional.empty();
            }
            cpuRecorded = cpu;
            return Optional.of(recording.finish(result));
        }

        private RunResult result(int exitCode, EndedBy endedBy, Optional<Duration> cpu) {
            var duration = Duration.ofNanos(System.nanoTime() - began);
            var outcome = new Outcome(exitCode, endedBy, duration, new Usage(cpu, Optional.empty(), 0));
            return Results.of(
                    job.sized(), "", backend, visit.map(TunnelUse::access).orElse(Access.NONE), outcome, transcript);
        }

        private Optional<NetworkUse> network() {
            return firstVisit.or(() -> visit).flatMap(TunnelUse::useSince);
        }

        private Recording recording(RunResult run, Workdir workdir) {
            var recording = new Recording(runs, order, language, plan.project());
            recording.note(run, Optional.empty(), Optional.empty(), workdir, network());
            return recording;
        }
    }

    public Run begin(String tool, Language language, String code) {
        var order = RunOrder.of(plan.caller(), tool).withCode(code);
        runs.expect(order);
        return new Run(order, language);
    }

    /** A tool's call, through the one lifecycle. Its owner makes one at a time, and starts nothing else meanwhile. */
    public ProjectResult call(
            RunOrder order,
            Program program,
            ProjectWork work,
            Code code,
            OutputListener listener,
            Cancellation cancellation) {
        var called = new Job(job.profile(), program, true);
        var scaler = PictureScaler.withinRun(runner, job.profile().withLimits(plan.limits()), order, cancellation);
        var source = new Lease.Source() {
            @Override
            public Optional<MemoryLedger.Claim> claim() {
                return Optional.of(claim);
            }

            @Override
            public Lease take(SandboxPools.Supply supply) throws IOException {
                freeze();
                commitBackground()
                        .filter(result -> !result.files().isEmpty())
                        .ifPresent(result -> untold.add("Since the last call, background work changed "
                                + Text.quote(result.files().getFirst().path())
                                + (result.files().size() > 1 ? " and more" : "")
                                + ". That is in the project, as run_id "
                                + result.run().runId() + "."));
                return new Call(new ProjectWorkdir(work, contents, called, scaler), code);
            }
        };
        return runner.run(order, called, Optional.of(work.project()), source, listener, cancellation)
                .result();
    }

    /** It is frozen until its files are in. */
    private final class Call implements Lease {
        private final Workdir workdir;
        private final Code code;

        Call(Workdir workdir, Code code) {
            this.workdir = workdir;
            this.code = code;
        }

        @Override
        public Sandbox sandbox() {
            return sandbox;
        }

        @Override
        public Workdir workdir() {
            return workdir;
        }

        @Override
        public Outcome run(Program program, OutputListener listener, Cancellation cancellation) throws IOException {
            resume();
            var ended = code.run(program, listener, cancellation);
            return gated(() -> {
                var before = cpuRecorded;
                cpuRecorded = sandbox.cpuSoFar();
                var usage = new Usage(Optional.of(cpuRecorded.minus(before)), Optional.empty(), 0);
                return new Outcome(ended.exitCode(), ended.endedBy(), ended.duration(), usage);
            });
        }

        @Override
        public RunResult report(RunResult run, Recording recording) {
            return run.warnedOf(takeUntold()).warnedOf(code.warnings());
        }

        @Override
        public void close() throws IOException {
            workdir.close();
            resume();
        }
    }

    @Override
    public void close() {
        claim.close();
        Threads.BLOCKING.execute(lease::close);
    }

    private Optional<ProjectResult> commitBackground() throws IOException {
        return hasRun ? begin(BACKGROUND, Language.BASH, "").record(0, EndedBy.EXIT, false) : Optional.empty();
    }

    private List<String> takeUntold() {
        var told = List.copyOf(untold);
        untold.clear();
        return told;
    }

    private ProjectWorkdir workdir(Project project) {
        var scaler = PictureScaler.withinRun(
                runner, job.profile(), RunOrder.of(plan.caller(), BACKGROUND), new Cancellation());
        return new ProjectWorkdir(
                new ProjectWork(project, PathSelection.ALL, PathSelection.NONE), contents, job, scaler);
    }

    private <T> T awake(Threads.Native<T> work) throws IOException {
        return gated(() -> {
            if (paused) {
                throw new IOException("it is paused");
            }
            return work.get();
        });
    }

    private <T> T frozen(Threads.Native<T> work) throws IOException {
        return gated(() -> {
            if (paused) {
                return work.get();
            }
            freeze();
            try {
                return work.get();
            } finally {
                resume();
            }
        });
    }

    private <T> T gated(Threads.Native<T> work) throws IOException {
        gate.lock();
        try {
            return work.get();
        } finally {
            gate.unlock();
        }
    }
}
