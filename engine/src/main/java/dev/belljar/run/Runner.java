package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.ledger.Order;
import dev.belljar.ledger.Runs;
import dev.belljar.project.Project;
import dev.belljar.project.WorkingCopy;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** The one lifecycle of a run. */
public final class Runner {
    interface Work<T> {
        T run(Transcript transcript) throws IOException;
    }

    private record Ran(ProjectResult result, Shortage shortage) {}

    private static final ScratchFiles NO_FILES = _ -> {};

    /** How often a patient run looks whether the sandboxes' memory has room for it. */
    private static final Duration CROWDED_PAUSE = Duration.ofMillis(100);

    private final Admission admission;
    private final Sandboxes sandboxes;
    private final Runs runs;
    private volatile boolean stopping;

    public Runner(Admission admission, Sandboxes sandboxes, Runs runs) {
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
    public ProjectResult run(Order order, Job job, OutputListener listener, Cancellation cancellation) {
        return run(order, job, Optional.empty(), NO_FILES, listener, cancellation)
                .result();
    }

    /** The same, on a project's files. Its changes are on disk when this returns; if this throws, there are none. */
    public ProjectResult run(
            Order order, Job job, ProjectWork work, OutputListener listener, Cancellation cancellation) {
        return run(order, job, Optional.of(work), NO_FILES, listener, cancellation)
                .result();
    }

    /** The same, with files that belong to no project, and with nobody listening. */
    public Observed run(Order order, Job job, ScratchFiles files, Cancellation cancellation) {
        var ran = run(order, job, Optional.empty(), files, OutputListener.NONE, cancellation);
        return new Observed(ran.result().run(), ran.shortage());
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
        return new Interpreter(this, sandboxes, profile, fence);
    }

    /** What the image in use has, if that is known yet. */
    public Optional<Inventory> inventory() {
        return sandboxes.inventory();
    }

    /** Does the work on a thread that may block, once it has its turn, and replays its output on this one. */
    <T> T admit(Order order, ByteSize outputLimit, OutputListener listener, Cancellation cancellation, Work<T> work) {
        return admit(turn(order, false, cancellation), outputLimit, listener, cancellation, work);
    }

    private <T> T admit(
            Admission.Permit permit,
            ByteSize outputLimit,
            OutputListener listener,
            Cancellation cancellation,
            Work<T> work) {
        var transcript = new Transcript(outputLimit, !listener.equals(OutputListener.NONE));
        var result = CompletableFuture.supplyAsync(() -> attempt(work, permit, transcript), Threads.BLOCKING);
        try {
            transcript.replay(listener);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cancellation.cancel();
        } catch (RuntimeException e) {
            cancellation.cancel();
            // A session's next call must not begin while this one still has its sandbox.
            var _ = result.handle((_, _) -> transcript).join();
            throw e;
        }
        return Attempt.join(result);
    }

    /** Runs a job of Belljar's own, in a place that the caller holds. It is in nobody's record of runs. */
    Outcome runUnrecorded(Job job, ScratchFiles files, OutputListener listener, Cancellation cancellation) {
        return Attempt.join(CompletableFuture.supplyAsync(
                () -> {
                    try (var lease = sandboxes.take(sandboxes.supply(cancellation), job, false)) {
                        files.stage(lease.sandbox());
                        return lease.sandbox().run(job.program(), listener, cancellation);
                    } catch (IOException e) {
                        throw Refusals.sandboxDied(e);
                    }
                },
                Threads.BLOCKING));
    }

    void requireNotStopped(RunResult run) {
        if (stopping && run.endedBy() == EndedBy.CANCEL) {
            throw Refusals.closed();
        }
    }

    /** Records a call to a session, whose reply only the session can put together. */
    ProjectResult record(Order order, Optional<Project> project, ProjectResult result, String closing) {
        var recording = new Recording(runs, order, Language.PYTHON, project);
        recording.close(closing);
        return recording.finish(result);
    }

    private Ran run(
            Order order,
            Job job,
            Optional<ProjectWork> work,
            ScratchFiles files,
            OutputListener listener,
            Cancellation cancellation) {
        runs.expect(order);
        return admit(
                turn(order, job.patient(), cancellation),
                job.program().outputLimit(),
                listener,
                cancellation,
                transcript -> {
                    if (job.joinsStreams()) {
                        transcript.join();
                    }
                    var supply = sandboxes.supply(cancellation);
                    try (var workdir = work.isEmpty()
                                    ? Workdir.SCRATCH
                                    : new ProjectWorkdir(
                                            work.get(),
                                            WorkingCopy.forOneRun(),
                                            job.profile(),
                                            PictureScaler.withinRun(this, job.profile(), cancellation));
                            var lease = sandboxes.take(
                                    supply, job, admission.floods(order.caller().account()))) {
                        workdir.stage(lease.sandbox());
                        files.stage(lease.sandbox());
                        var inputs = order.receipt().map(_ -> workdir.inputs());
                        inputs.ifPresent(runs::expect);
                        if (!cancellation.tryBegin()) {
                            throw Refusals.cancelled();
                        }
                        var witness = inputs.map(given -> new Witness(order, job, supply.backend(), given));
                        var outcome = lease.sandbox()
                                .run(witness.map(Witness::program).orElse(job.program()), transcript, cancellation);
                        sandboxes.passed();
                        var profile = job.sized();
                        var run = Results.of(profile, supply.backend(), outcome, transcript);
                        var recording = new Recording(runs, order, profile.language(), work.map(ProjectWork::project));
                        recording.note(run, transcript.joined(run), witness);
                        var result = recording.finish(commit(workdir, lease.sandbox(), run, recording));
                        files.collect(lease.sandbox(), result.run());
                        return new Ran(
                                result,
                                Shortage.of(outcome.usage(), profile.limits().memory()));
                    }
                });
    }

    Admission.Permit turn(Order order, boolean patient, Cancellation cancellation) {
        String account = order.caller().account();
        while (!stopping) {
            if (!patient) {
                return admission.acquire(account, cancellation);
            }
            var permit = admission.await(account, cancellation);
            if (!sandboxes.nearCapacity()) {
                return permit;
            }
            permit.close();
            if (cancellation.await(CROWDED_PAUSE)) {
                throw Refusals.cancelled();
            }
        }
        throw Refusals.closed();
    }

    private ProjectResult commit(Workdir workdir, Sandbox sandbox, RunResult run, Recording recording)
            throws IOException {
        try {
            requireNotStopped(run);
            return run.endedBy() == EndedBy.EXIT || run.endedBy() == EndedBy.SIGNAL
                    ? workdir.commit(sandbox, run, recording::write)
                    : workdir.abandon(run);
        } catch (BelljarException e) {
            throw recording.refuse(run, e);
        }
    }

    private <T> T attempt(Work<T> work, Admission.Permit permit, Transcript transcript) {
        try (permit) {
            return work.run(transcript);
        } catch (StagingException e) {
            throw e.isOutOfRoom() ? Refusals.noRoom(e) : sandboxes.failed(Refusals.sandboxDied(e));
        } catch (IOException e) {
            throw sandboxes.failed(Refusals.sandboxDied(e));
        } finally {
            transcript.end();
        }
    }
}
