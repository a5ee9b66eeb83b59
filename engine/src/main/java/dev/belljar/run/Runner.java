package dev.belljar.run;

import dev.belljar.admission.Admission;
import dev.belljar.admission.MemoryLedger;
import dev.belljar.admission.Permit;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.egress.Gateway;
import dev.belljar.record.IdempotencyClaim;
import dev.belljar.record.RunOrder;
import dev.belljar.record.Runs;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.StagedFile;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Threads;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.checkout.Checkout;
import dev.belljar.workspace.checkout.WorkingCopy;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;

/** The one lifecycle of a run, a graded case and a session's call. */
public final class Runner {
    /** The files need more memory than there is room for just now. None has been staged. */
    private static final class NoRoom extends RuntimeException {
        private static final long serialVersionUID = 1;

        final long bytes;

        NoRoom(long bytes) {
            super(null, null, false, false);
            this.bytes = bytes;
        }
    }

    private final Admission admission;
    private final SandboxPools sandboxes;
    private final Runs runs;
    private final Gateway gateway;
    private final ConflictRetries repeats = new ConflictRetries();
    private volatile boolean stopping;

    public Runner(Admission admission, SandboxPools sandboxes, Runs runs, Gateway gateway) {
        this.gateway = gateway;
        this.runs = runs;
        this.admission = admission;
        this.sandboxes = sandboxes;
    }

    /**
     * Waits for its turn, runs the job in a sandbox of its own, and calls the listener on this thread meanwhile.
     * Interrupting the thread cancels the run.
     *
     * @throws BelljarException if there is no room, no back end, or the sandbox failed
     */
    public ProjectResult run(RunOrder order, Job job, OutputListener listener, Cancellation cancellation) {
        return run(
                        order,
                        job,
                        Optional.empty(),
                        fresh(order, equip(order, job), () -> Workdir.NONE),
                        listener,
                        cancellation)
                .result();
    }

    /** The same, on a project's files. Its changes are on disk when this returns; if this throws, there are none. */
    public ProjectResult run(
            RunOrder order, Job job, ProjectWork work, OutputListener listener, Cancellation cancellation) {
        var scaler = PictureScaler.withinRun(this, job.profile(), order, cancellation);
        Supplier<Workdir> alone = () -> new ProjectWorkdir(
                work, new ProjectWorkdir.Contents(WorkingCopy.forOneRun(), Optional.empty()), job, scaler);
        Lease.Source source = supply -> {
            var fitted = equip(order, job).unlessInstalled(work.project()::hasPackages);
            var onCopy = sandboxes.takeOnKeptCopy(supply, fitted.withFiles(), work, scaler);
            return onCopy.isPresent()
                    ? onCopy.get()
                    : fresh(order, fitted, alone).take(supply);
        };
        return run(order, job, Optional.of(work.project()), source, listener, cancellation)
                .result();
    }

    /** The same, with files that belong to no project, and with nobody listening. */
    public MeteredResult run(RunOrder order, Job job, CarriedFiles files, Cancellation cancellation) {
        return run(order, job, Optional.empty(), fresh(order, job, () -> files), OutputListener.NONE, cancellation);
    }

    MeteredResult run(
            RunOrder order,
            Job job,
            Optional<Project> project,
            Lease.Source source,
            OutputListener listener,
            Cancellation cancellation) {
        try {
            return inTurn(order, job, project, source, listener, cancellation);
        } catch (BelljarException e) {
            // Clients repeat such a refusal by themselves.
            throw e.code().retryable() && order.access().hasEgress() && cancellation.hasBegun()
                    ? Refusals.notToBeRepeated(e)
                    : e;
        }
    }

    /** The work is done on a thread that may block, while this one passes the output to the listener. */
    private MeteredResult inTurn(
            RunOrder order,
            Job job,
            Optional<Project> project,
            Lease.Source source,
            OutputListener listener,
            Cancellation cancellation) {
        runs.expect(order);
        var transcript = new Transcript(job.program().outputLimit(), listener, job.joinsStreams());
        var recording = new Recording(runs, order, job.profile().language(), project);
        var permit = turn(order, job.patient(), cancellation);
        return transcript.replayWhile(
                cancellation,
                () -> {
                    var supply = sandboxes.supply(cancellation);
                    var claim = source.claim().orElseGet(() -> memory().claim(order.caller()));
                    var metered = claim.call(cancellation);
                    try (metered;
                            var turn = repeats.turn(
                                    project.map(Project::id).orElse(""),
                                    () -> job.isRepeatable(order.access()) && transcript.isUnheard())) {
                        for (long files = 0; ; ) {
                            claim.reserve(files, job.patient(), cancellation);
                            try (var lease = source.take(supply)) {
                                claim.meter(lease.meter());
                                return call(
                                        order,
                                        job,
                                        supply.backend(),
                                        lease,
                                        metered,
                                        turn,
                                        transcript,
                                        recording,
                                        cancellation);
                            } catch (NoRoom e) {
                                files = e.bytes;
                            } catch (Checkout.Overtaken e) {
                                transcript.restart();
                                turn.await(e.paths(), cancellation);
                            }
                        }
                    } catch (IOException e) {
                        source.failed(e);
                        if (metered.wasEvicted()) {
                            throw Refusals.evicted();
                        }
                        throw e instanceof StagingException staging && staging.isOutOfRoom()
                                ? Refusals.noRoom(staging)
                                : sandboxes.failed(Refusals.sandboxDied(e));
                    }
                },
                permit);
    }

    private MeteredResult call(
            RunOrder order,
            Job job,
            Backend backend,
            Lease lease,
            MemoryLedger.Call metered,
            ConflictRetries.Turn turn,
            Transcript transcript,
            Recording recording,
            Cancellation cancellation)
            throws IOException {
        var workdir = lease.workdir();
        workdir.stage(lease.sandbox(), bytes -> {
            if (!metered.claim().tryReserve(bytes)) {
                throw new NoRoom(bytes);
            }
        });
        if (metered.wasEvicted()) {
            throw Refusals.evicted();
        }
        var inputs = order.receipt().map(_ -> workdir.inputs());
        inputs.ifPresent(runs::expect);
        if (!cancellation.tryBegin()) {
            throw Cancellation.beforeCodeRan();
        }
        var collector = inputs.map(given -> new EvidenceCollector(order, job, backend, given));
        var program = transcript.fit(collector.map(EvidenceCollector::program).orElse(job.program()));
        if (order.access().hasEgress()) {
            order.claim().ifPresent(IdempotencyClaim::spend);
        }
        var visit = gateway.open(lease.sandbox(), order.access());
        Outcome outcome;
        try (visit) {
            outcome = lease.run(program, transcript, metered.stop());
        }
        sandboxes.passed();
        var run = lease.report(
                Results.of(job.sized(), program.code(), backend, visit.access(), outcome, transcript)
                        .warnedOf(visit.warnings()),
                recording);
        recording.note(run, transcript.joined(run), collector, workdir, visit.use());
        if (stopping && run.endedBy() == EndedBy.CANCEL) {
            throw recording.refuse(run, Refusals.closed());
        }
        var shortage = MemoryShortage.of(outcome.usage(), job.sized().limits().memory());
        if (run.endedBy() == EndedBy.CANCEL && metered.wasEvicted()) {
            throw recording.refuse(run, Refusals.evicted());
        } else if (run.endedBy() == EndedBy.MEMORY && shortage == MemoryShortage.SERVER && !metered.isAlone()) {
            throw recording.refuse(run, Refusals.starved());
        }
        ProjectResult result;
        try {
            result = outcome.wasCutShort()
                    ? workdir.abandon(lease.sandbox(), run, recording::write)
                    : workdir.commit(lease.sandbox(), run, turn, recording::write);
        } catch (BelljarException e) {
            // A timeout is a result, and a session's call has changed its state by now.
            if (!outcome.wasCutShort() && !job.profile().isKept()) {
                throw recording.refuse(run, e);
            }
            recording.rolledBack();
            result = ProjectResult.of(run.warnedOf(List.of(e.getMessage())));
        }
        return new MeteredResult(recording.finish(result), shortage);
    }

    /** A run that may reach nothing has no tunnel at all. */
    private Job equip(RunOrder order, Job job) {
        return order.access().isNone() ? job : job.withProfile(gateway.equip(job.profile()));
    }

    private Lease.Source fresh(RunOrder order, Job job, Supplier<Workdir> files) {
        return supply -> {
            var workdir = files.get();
            try {
                boolean floods = admission.queue().floods(order.caller().account());
                return new Lease.Fresh(
                        sandboxes.take(supply, workdir.isUnused() ? job : job.withFiles(), floods), workdir);
            } catch (RuntimeException e) {
                workdir.close();
                throw e;
            }
        };
    }

    /** Returns once a back end is usable, and throws the reason if none is. */
    public void requireBackend(Cancellation cancellation) {
        var _ = sandboxes.supply(cancellation);
    }

    public boolean isStopping() {
        return stopping;
    }

    /** From now on no run starts, and one that is cancelled is refused as retryable, since its caller did not give up. */
    public void beginStop() {
        stopping = true;
    }

    /**
     * Nothing starts before its first call. The caller closes it.
     *
     * @param fence runs within each commit of its files, and throws if there is to be none
     */
    public Interpreter interpreter(Profile profile, Consumer<Handle> fence) {
        return new Interpreter(this, sandboxes, gateway, profile, fence);
    }

    /** Starts a sandbox whose processes run between calls. It takes memory, but no place in the queue. The caller closes it. */
    public LiveSandbox live(LiveSandbox.Plan plan, LiveSandbox.Fate fate) {
        if (stopping) {
            throw Refusals.closed();
        }
        try {
            return LiveSandbox.start(this, sandboxes, runs, plan, fate);
        } catch (IOException e) {
            throw Refusals.noSandbox(e);
        }
    }

    /** What the image in use has, if that is known yet. */
    public Optional<Inventory> inventory() {
        return sandboxes.inventory();
    }

    /** Runs a job of Belljar's own on one file, in a place that the caller holds. It is in nobody's record of runs. */
    Outcome runUnrecorded(
            RunOrder order,
            Job job,
            StagedFile file,
            InputStream content,
            OutputListener listener,
            Cancellation cancellation) {
        return SharedAttempt.join(CompletableFuture.supplyAsync(
                () -> {
                    try (var metered = memory().claim(order.caller()).call(cancellation);
                            var lease = sandboxes.take(sandboxes.supply(cancellation), job.withFiles(), false)) {
                        metered.claim().meter(lease.sandbox()::memoryInUse);
                        var _ = lease.sandbox().stage(file, content);
                        var outcome = lease.sandbox().run(job.program(), listener, metered.stop());
                        if (metered.wasEvicted()) {
                            throw Refusals.evicted();
                        }
                        return outcome;
                    } catch (IOException e) {
                        throw Refusals.sandboxDied(e);
                    }
                },
                Threads.BLOCKING));
    }

    /** Records a session's command that needed no sandbox. */
    ProjectResult record(RunOrder order, Optional<Project> project, ProjectResult result, String closing) {
        var recording = new Recording(runs, order, Language.PYTHON, project);
        recording.inSession(closing, _ -> {});
        return recording.finish(result);
    }

    Permit turn(RunOrder order, boolean patient, Cancellation cancellation) {
        if (stopping) {
            throw Refusals.closed();
        }
        return admission.acquire(order.caller().account(), patient, cancellation);
    }

    Gateway gateway() {
        return gateway;
    }

    MemoryLedger memory() {
        return admission.memory();
    }
}
