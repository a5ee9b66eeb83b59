package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.ledger.Order;
import dev.belljar.project.WorkingCopy;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Threads;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The one lifecycle of a run. */
public final class Runner {
    interface Work<T> {
        T run(Transcript transcript) throws IOException;
    }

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
    public RunResult run(Order order, Job job, OutputListener listener, Cancellation cancellation) {
        return run(job, () -> Workdir.SCRATCH, listener, cancellation).run();
    }

    /** The same, on a project's files. Its changes are on disk when this returns; if this throws, there are none. */
    public ProjectResult run(
            Order order, Job job, ProjectWork work, OutputListener listener, Cancellation cancellation) {
        return run(job, () -> new ProjectWorkdir(work, WorkingCopy.forOneRun(), job.profile()), listener, cancellation);
    }

    /** Nothing starts before its first call. The caller closes it. */
    public Interpreter interpreter(Profile profile) {
        return new Interpreter(this, sandboxes, profile);
    }

    /** What the image in use has, if that is known yet. */
    public Optional<Inventory> inventory() {
        return sandboxes.inventory();
    }

    /** Does the work on a thread that may block, once it has its turn, and replays its output on this one. */
    <T> T admit(ByteSize outputLimit, OutputListener listener, Cancellation cancellation, Work<T> work) {
        var transcript = new Transcript(outputLimit, !listener.equals(OutputListener.NONE));
        var permit = admission.acquire(cancellation);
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

    private ProjectResult run(Job job, Supplier<Workdir> files, OutputListener listener, Cancellation cancellation) {
        return admit(job.program().outputLimit(), listener, cancellation, transcript -> {
            var supply = sandboxes.supply(cancellation);
            try (var workdir = files.get();
                    var lease = sandboxes.take(
                            supply, job.profile().suiting(job.program().code()))) {
                workdir.stage(lease.sandbox());
                if (!cancellation.tryBegin()) {
                    throw Refusals.cancelled();
                }
                var outcome = lease.sandbox().run(job.program(), transcript, cancellation);
                sandboxes.passed();
                var run = Results.of(job.profile(), supply.backend(), outcome, transcript);
                return outcome.endedBy() == EndedBy.EXIT || outcome.endedBy() == EndedBy.SIGNAL
                        ? workdir.commit(lease.sandbox(), run)
                        : workdir.abandon(run);
            }
        });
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
