package dev.belljar.run;

import dev.belljar.admission.MemoryLedger;
import dev.belljar.config.NetworkOptions.Registry;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Text;
import dev.belljar.egress.Access;
import dev.belljar.egress.Gateway;
import dev.belljar.record.RunOrder;
import dev.belljar.runtime.CellOutcome;
import dev.belljar.runtime.CellReply;
import dev.belljar.runtime.Figures;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Cell;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagingException;
import dev.belljar.sandbox.Usage;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.path.PathSelection;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * A live Python in a sandbox that is kept for one owner, who makes one call at a time. It starts at the first call, and
 * again at the one after it was lost. Each call waits its turn like any run.
 */
public final class Interpreter implements AutoCloseable {
    /** Turns what the sandbox said of a cell into what the session's caller sees. */
    public interface Narrator {
        /** The result, and what the reply has after the output. */
        record Told(RunResult run, String closing) {}

        Told tell(RunResult run, CellOutcome cell);
    }

    private static final class Live {
        final Pool.Lease lease;
        final ProjectWorkdir.Contents contents =
                new ProjectWorkdir.Contents(WorkingCopy.forSession(), Optional.empty());

        /** What it was last given files of. */
        Optional<ProjectWork> work = Optional.empty();

        Live(Pool.Lease lease) {
            this.lease = lease;
        }
    }

    private final Runner runner;
    private final SandboxPools sandboxes;
    private final Gateway gateway;
    private final Profile profile;
    private final Consumer<Handle> fence;
    private volatile @Nullable Live live;
    private volatile MemoryLedger.@Nullable Claim claim;
    private volatile Optional<String> eviction = Optional.empty();

    Interpreter(Runner runner, SandboxPools sandboxes, Gateway gateway, Profile profile, Consumer<Handle> fence) {
        this.gateway = gateway;
        this.fence = fence;
        this.runner = runner;
        this.sandboxes = sandboxes;
        this.profile = Runtimes.session(profile);
    }

    /** Whether what earlier calls left is still there. */
    public boolean isLive() {
        var current = live;
        return current != null && eviction.isEmpty() && current.lease.sandbox().isAlive();
    }

    /** For one that is no longer live, though no call has ended it. */
    public String whyEnded() {
        var last = live;
        return eviction.orElseGet(() -> last != null && last.lease.sandbox().diedOfMemory()
                ? "the server's --total-memory ran out between its calls"
                : "its sandbox ended between calls");
    }

    /**
     * Runs one cell.
     *
     * @param work the project that /work follows before the cell, and that its changes go back to
     * @throws BelljarException if the cell did not run, or the sandbox failed; {@link #isLive} tells which
     */
    public ProjectResult run(
            RunOrder order,
            Program cell,
            Optional<ProjectWork> work,
            Narrator narrator,
            OutputListener listener,
            Cancellation cancellation) {
        var job = new Job(profile, cell);
        var access = cell.cell().orElseThrow().restricted() ? Access.NONE : order.access();
        var scaler = PictureScaler.withinRun(runner, profile, order, cancellation);
        var source = new Lease.Source() {
            @Override
            public Lease take(SandboxPools.Supply supply) throws IOException {
                var current = live;
                if (current == null) {
                    current = new Live(sandboxes.take(supply, forItsLife(job, work), false));
                    live = current;
                }
                return new Call(current, supply.backend(), access, narrator).on(work, job, scaler);
            }

            @Override
            public Optional<MemoryLedger.Claim> claim() {
                if (claim == null) {
                    eviction = Optional.empty();
                    claim = runner.memory().claim(order.caller(), Interpreter.this::evict);
                }
                return Optional.of(claim);
            }

            @Override
            public void failed(IOException cause) {
                if (!(cause instanceof StagingException && isLive())) {
                    close();
                }
            }
        };
        return runner.run(order.within(access), job, work.map(ProjectWork::project), source, listener, cancellation)
                .result();
    }

    /** Its later calls may reach what the first may not, and install other versions of the libraries. */
    private Job forItsLife(Job first, Optional<ProjectWork> work) {
        return first.withProfile(gateway.equip(profile))
                .unlessInstalled(() -> gateway.serves(Registry.PYPI)
                        || work.filter(its -> its.project().hasPackages()).isPresent());
    }

    /**
     * Records a call that needed no sandbox. The result may gain a warning.
     *
     * @param closing what its reply has after the output
     */
    public ProjectResult record(RunOrder order, Optional<Project> project, ProjectResult result, String closing) {
        return runner.record(order, project, result, closing);
    }

    /** The result of a call that needs no sandbox. */
    public RunResult nothing(Cancellation cancellation) {
        var outcome = new Outcome(0, EndedBy.EXIT, Duration.ZERO, Usage.UNKNOWN);
        return Results.of(
                profile,
                "",
                sandboxes.supply(cancellation).backend(),
                Access.NONE,
                outcome,
                new Transcript(new ByteSize(0)));
    }

    @Override
    public void close() {
        var last = live;
        live = null;
        if (last != null) {
            last.lease.close();
        }
        Optional.ofNullable(claim).ifPresent(MemoryLedger.Claim::close);
        claim = null;
    }

    /** On another thread. The owner closes the rest when it finds that it is not live. */
    private void evict(String why) {
        var held = Optional.ofNullable(claim);
        eviction = Optional.of(why);
        Optional.ofNullable(live).ifPresent(last -> last.lease.sandbox().close());
        held.ifPresent(MemoryLedger.Claim::close);
    }

    /** Closing it leaves the sandbox fit for the next call, or else ends it. */
    private final class Call implements Lease {
        private final Live current;
        private final Backend backend;
        private final Access access;
        private final Narrator narrator;
        private Workdir workdir = Workdir.NONE;
        private boolean undo;
        private @Nullable CellOutcome ended;

        Call(Live current, Backend backend, Access access, Narrator narrator) {
            this.access = access;
            this.current = current;
            this.backend = backend;
            this.narrator = narrator;
        }

        /** An undo leaves the files alone. */
        Call on(Optional<ProjectWork> work, Job job, PictureScaler scaler) throws IOException {
            undo = job.program().cell().orElseThrow().action() == Cell.Action.UNDO;
            if (!undo) {
                if (current.work.isPresent() != work.isPresent()) {
                    empty(job, scaler);
                }
                current.work = work;
                work.ifPresent(its -> workdir = new ProjectWorkdir(its, current.contents, job, scaler));
            }
            return this;
        }

        @Override
        public Sandbox sandbox() {
            return current.lease.sandbox();
        }

        @Override
        public Workdir workdir() {
            return workdir;
        }

        @Override
        public Outcome run(Program cell, OutputListener listener, Cancellation cancellation) throws IOException {
            ended = CellOutcome.run(sandbox(), cell, listener, cancellation);
            return ended.outcome();
        }

        @Override
        public RunResult report(RunResult run, Recording recording) {
            var cell = Objects.requireNonNull(ended);
            var closed = cell.closedFiles().stream()
                    .map(path -> Text.quote(path)
                            + " was open for writing, and the rollback closed it unflushed. Open it again.");
            // A cell's traceback is in its reply, where a program's would be on stderr.
            var hints = cell.reply().map(CellReply::error).stream()
                    .flatMap(error -> new Hints(backend.image(), access, true).ofTraceback(error.traceback()).stream());
            var told = narrator.tell(run.warnedOf(Stream.concat(closed, hints).toList()), cell);
            recording.inSession(told.closing(), fence);
            return told.run();
        }

        @Override
        public void close() throws IOException {
            workdir.close();
            if (ended != null && ended.state() == Cell.State.LOST) {
                Interpreter.this.close();
            } else if (ended != null && !undo && (ended.state() == Cell.State.ROLLED_BACK || workdir.wasDiscarded())) {
                reset();
            }
        }

        /** Nothing that was written with no project goes into one, and no file stays after an upgrade that was refused. */
        private void empty(Job job, PictureScaler scaler) throws IOException {
            if (current.work.isPresent()) {
                var none = new ProjectWork(current.work.get().project(), PathSelection.NONE, PathSelection.NONE);
                try (var emptied = new ProjectWorkdir(none, current.contents, job, scaler)) {
                    emptied.stage(sandbox(), _ -> {});
                }
            }
            reset();
        }

        /** What is missing afterwards is staged again before the next cell. */
        private void reset() throws IOException {
            current.contents.copy().forget(sandbox().reset());
            var _ = Figures.takeFrom(sandbox());
        }
    }
}
