package dev.belljar.run;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Text;
import dev.belljar.ledger.Order;
import dev.belljar.project.Project;
import dev.belljar.project.Removals;
import dev.belljar.project.Selection;
import dev.belljar.project.WorkingCopy;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.CellOutcome;
import dev.belljar.sandbox.CellReply;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Usage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * A live Python in a sandbox that is kept for one owner, who makes one call at a time. It starts at the first call, and
 * again at the one after it was lost. Each call waits its turn like any run.
 */
public final class Interpreter implements AutoCloseable {
    private static final class Live {
        final Backend backend;
        final Pool.Lease lease;
        final WorkingCopy copy = WorkingCopy.forManyRuns();

        /** What it was last given files of. */
        Optional<ProjectWork> work = Optional.empty();

        Live(Backend backend, Pool.Lease lease) {
            this.backend = backend;
            this.lease = lease;
        }
    }

    private final Runner runner;
    private final Sandboxes sandboxes;
    private final Profile profile;
    private final Consumer<Handle> fence;
    private volatile @Nullable Live live;

    Interpreter(Runner runner, Sandboxes sandboxes, Profile profile, Consumer<Handle> fence) {
        this.fence = fence;
        this.runner = runner;
        this.sandboxes = sandboxes;
        this.profile = profile.asSession();
    }

    /** Whether what earlier calls left is still there. */
    public boolean isLive() {
        var current = live;
        return current != null && current.lease.sandbox().isAlive();
    }

    /**
     * Runs one cell.
     *
     * @param work the project that /work follows before the cell, and that its changes go back to
     * @throws BelljarException if the cell did not run, or the sandbox failed; {@link #isLive} tells which
     */
    public CellResult run(
            Order order, Cell cell, Optional<ProjectWork> work, OutputListener listener, Cancellation cancellation) {
        return runner.admit(order, cell.outputLimit(), listener, cancellation, transcript -> {
            var current = live == null ? start(cell, cancellation) : live;
            try {
                return call(order, current, cell, work, transcript, cancellation);
            } catch (IOException e) {
                if (!(e instanceof StagingException && isLive())) {
                    close();
                }
                throw e;
            }
        });
    }

    /**
     * Puts a call in the record of runs. The result may gain a warning.
     *
     * @param closing what its reply has after the output
     */
    public ProjectResult record(Order order, Optional<Project> project, ProjectResult result, String closing) {
        return runner.record(order, project, result, closing);
    }

    /** The result of a call that needs no sandbox. */
    public RunResult nothing(Cancellation cancellation) {
        var outcome = new Outcome(0, EndedBy.EXIT, Duration.ZERO, Usage.UNKNOWN);
        return Results.of(profile, sandboxes.supply(cancellation).backend(), outcome, Transcript.empty());
    }

    @Override
    public void close() {
        var last = live;
        live = null;
        if (last != null) {
            last.lease.close();
        }
    }

    private Live start(Cell cell, Cancellation cancellation) {
        var supply = sandboxes.supply(cancellation);
        var started = new Live(supply.backend(), sandboxes.take(supply, profile.suiting(cell.code())));
        live = started;
        return started;
    }

    private CellResult call(
            Order order,
            Live current,
            Cell cell,
            Optional<ProjectWork> work,
            Transcript transcript,
            Cancellation cancellation)
            throws IOException {
        var sandbox = current.lease.sandbox();
        var scaler = PictureScaler.withinRun(runner, profile, cancellation);
        boolean undo = cell.action() == Cell.Action.UNDO;
        if (!undo && current.work.isPresent() != work.isPresent()) {
            empty(current, sandbox, scaler);
        }
        current.work = undo ? current.work : work;
        try (var workdir = work.isEmpty() || undo
                ? Workdir.SCRATCH
                : new ProjectWorkdir(work.get(), current.copy, profile, scaler)) {
            workdir.stage(sandbox);
            if (!cancellation.tryBegin()) {
                throw Refusals.cancelled();
            }
            var ended = sandbox.run(cell, transcript, cancellation);
            sandboxes.passed();
            var run = Results.of(profile, current.backend, ended.outcome(), transcript)
                    .warnedOf(closedFiles(ended))
                    .warnedOf(hints(ended, current.backend));
            runner.requireNotStopped(run);
            var result = ended.state() == CellOutcome.State.KEPT
                    ? commit(order, workdir, sandbox, run)
                    : workdir.abandon(run);
            if (ended.state() == CellOutcome.State.LOST) {
                close();
            } else if (!undo && (ended.state() == CellOutcome.State.ROLLED_BACK || workdir.wasDiscarded())) {
                reset(current, sandbox);
            }
            return new CellResult(result, ended.state(), ended.reply());
        }
    }

    /** The cell has changed the session's state by now, so its caller must get a result. */
    private ProjectResult commit(Order order, Workdir workdir, Sandbox sandbox, RunResult run) throws IOException {
        try {
            return workdir.commit(sandbox, run, (handle, _) -> {
                fence.accept(handle);
                order.claim().ifPresent(claim -> claim.commit(handle, Optional.empty()));
            });
        } catch (BelljarException e) {
            return ProjectResult.of(run.warnedOf(List.of(e.getMessage())));
        }
    }

    /** Nothing that was written with no project goes into one, and no file stays after an upgrade that was refused. */
    private void empty(Live current, Sandbox sandbox, PictureScaler scaler) throws IOException {
        if (current.work.isPresent()) {
            var none = new ProjectWork(current.work.get().project(), Selection.NONE, Selection.NONE, Removals.IGNORED);
            try (var workdir = new ProjectWorkdir(none, current.copy, profile, scaler)) {
                workdir.stage(sandbox);
            }
        }
        reset(current, sandbox);
    }

    /** What is missing afterwards is staged again before the next cell. */
    private static void reset(Live current, Sandbox sandbox) throws IOException {
        current.copy.forget(sandbox.reset());
        var _ = sandbox.figures();
    }

    /** A cell's traceback is in its reply, where a program's would be on stderr. */
    private static List<String> hints(CellOutcome ended, Backend backend) {
        return ended.reply()
                .map(CellReply::error)
                .map(error -> Hints.of(Language.PYTHON, error.traceback(), 1, backend))
                .orElse(List.of());
    }

    private static List<String> closedFiles(CellOutcome ended) {
        return ended.closedFiles().stream()
                .map(path -> Text.quote(path)
                        + " was open for writing, and the rollback closed it unflushed. Open it again.")
                .toList();
    }
}
