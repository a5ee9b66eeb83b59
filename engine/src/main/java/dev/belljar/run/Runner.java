package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The one lifecycle of a run. */
public final class Runner {
    private final Admission admission;
    private final Sandboxes sandboxes;

    public Runner(Admission admission, Sandboxes sandboxes) {
        this.admission = admission;
        this.sandboxes = sandboxes;
    }

    /**
     * Waits for its turn, runs the job in a sandbox of its own, and calls the listener on this thread meanwhile.
     * Interrupting the thread cancels the run.
     *
     * @throws BelljarException if there is no room, no back end, or the sandbox failed
     */
    public RunResult run(Job job, OutputListener listener, Cancellation cancellation) {
        return run(job, () -> Workdir.SCRATCH, listener, cancellation).run();
    }

    /** The same, on a project's files. Its changes are on disk when this returns; if this throws, there are none. */
    public ProjectResult run(Job job, ProjectWork work, OutputListener listener, Cancellation cancellation) {
        return run(job, () -> new ProjectWorkdir(work, job.profile()), listener, cancellation);
    }

    private ProjectResult run(Job job, Supplier<Workdir> files, OutputListener listener, Cancellation cancellation) {
        var transcript = new Transcript(job.program().outputLimit(), !listener.equals(OutputListener.NONE));
        var permit = admission.acquire(cancellation);
        var result = CompletableFuture.supplyAsync(
                () -> lifecycle(job, files, permit, transcript, cancellation), Threads.BLOCKING);
        try {
            transcript.replay(listener);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cancellation.cancel();
        } catch (RuntimeException e) {
            cancellation.cancel();
            throw e;
        }
        return Attempt.join(result);
    }

    /** What the image in use has, if that is known yet. */
    public Optional<Inventory> inventory() {
        return sandboxes.inventory();
    }

    private ProjectResult lifecycle(
            Job job,
            Supplier<Workdir> files,
            Admission.Permit permit,
            Transcript transcript,
            Cancellation cancellation) {
        try (permit) {
            var supply = sandboxes.supply(cancellation);
            try (var workdir = files.get();
                    var lease = sandboxes.take(
                            supply, job.profile().suiting(job.program().code()))) {
                workdir.stage(lease.sandbox());
                if (cancellation.isCancelled()) {
                    throw Refusals.cancelled();
                }
                var outcome = lease.sandbox().run(job.program(), transcript, cancellation);
                sandboxes.passed();
                return workdir.commit(lease.sandbox(), Results.of(job, supply.backend(), outcome, transcript));
            }
        } catch (StagingException e) {
            throw e.isOutOfRoom() ? Refusals.noRoom(e) : sandboxes.failed(Refusals.sandboxDied(e));
        } catch (IOException e) {
            throw sandboxes.failed(Refusals.sandboxDied(e));
        } finally {
            transcript.end();
        }
    }
}
