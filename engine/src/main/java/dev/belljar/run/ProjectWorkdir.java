package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.attest.Evidence;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Mode;
import dev.belljar.core.Stat;
import dev.belljar.runtime.Figures;
import dev.belljar.sandbox.Collector;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagedFile;
import dev.belljar.sandbox.StagingException;
import dev.belljar.workspace.checkout.Checkout;
import dev.belljar.workspace.checkout.CommitHook;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ChangedFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A working directory that mirrors a project, and whose changes go back to it. */
final class ProjectWorkdir implements Workdir, Collector {
    /** Room for the mirrored files, as many new ones, and their folders. */
    private static final int ENTRIES_PER_FILE = 4;

    private static final int LEAST_ENTRIES = 10_000;

    /** A program that opens its own file finds it under one of these: see runtimes/belljar_runtime/program_file.py. */
    private static final Set<String> PROGRAM_NAMES = Set.of(".main.py", ".main.sh");

    private record Stager(Sandbox sandbox, LongConsumer needing) implements WorkingCopy.Stager {
        @Override
        public void expect(long bytes) {
            needing.accept(bytes);
        }

        @Override
        public String stage(
                String path, long size, Mode mode, Instant modified, Optional<String> sha256, InputStream content)
                throws IOException {
            return sandbox.stage(new StagedFile(path, size, mode, modified, sha256), content);
        }

        @Override
        public void stage(Stat entry) throws IOException {
            sandbox.stage(entry);
        }

        @Override
        public void unstage(String path) throws IOException {
            sandbox.unstage(path);
        }
    }

    /**
     * What a sandbox has of a project.
     *
     * @param keeper the sandbox that stages and collects, where the code runs in another
     */
    record Contents(WorkingCopy copy, StrayFiles strays, Optional<Sandbox> keeper) {
        Contents(WorkingCopy copy, Optional<Sandbox> keeper) {
            this(copy, new StrayFiles(), keeper);
        }
    }

    private final ProjectWork work;
    private final Contents contents;
    private final Job job;
    private final PictureScaler scaler;
    private final Checkout checkout;
    private final Collector.Caps caps;
    private boolean overTotal;
    private boolean discarded;
    private boolean collected;
    private @Nullable BelljarException failure;

    ProjectWorkdir(ProjectWork work, Contents contents, Job job, PictureScaler scaler) {
        this.work = work;
        this.contents = contents;
        this.job = job;
        this.scaler = scaler;
        this.checkout = work.project().checkout(contents.copy());
        var limits = checkout.limits();
        this.caps = new Collector.Caps(
                ProjectPath.MAX_DEPTH,
                Math.max(LEAST_ENTRIES, ENTRIES_PER_FILE * limits.mirrorFiles()),
                limits.fileSize().bytes(),
                room().size().bytes(),
                limits.mirrorFiles());
    }

    @Override
    public boolean isUnused() {
        return false;
    }

    @Override
    public boolean canChangeProject() {
        return !work.readOnly();
    }

    @Override
    public void stage(Sandbox sandbox, LongConsumer needing) throws IOException {
        var keeper = contents.keeper().orElse(sandbox);
        try {
            checkout.mirror(work.inputs(), new Stager(keeper, needing));
            keeper.settle();
        } catch (StagingException e) {
            contents.copy().forget(e.missing());
            throw e;
        }
    }

    @Override
    public List<Evidence.Input> inputs() {
        return checkout.inputs(Evidence.Input::new);
    }

    @Override
    public ProjectResult commit(
            Sandbox sandbox, RunResult run, ConflictRetries.Turn turn, CommitHook<ProjectResult> hook)
            throws IOException {
        if (work.readOnly()) {
            return ProjectResult.of(warned(run));
        }
        // All before the commit, so that a sandbox's failure always means that nothing was changed.
        var figures = Figures.takeFrom(sandbox);
        contents.strays().warning(sandbox).ifPresent(checkout.warnings()::add);
        collected = collect(sandbox);
        checkout.checkSpelling(job.program().code() + "\n" + run.stderr());
        turn.giveWay(checkout.edited());
        var files = keep(run, () -> checkout.commit(run.runId(), turn::canRepeat, beside(run, hook)));
        checkout.expect(work.outputs());
        var images = new RunPictures(checkout, files, scaler).of(figures);
        return new ProjectResult(warned(run), files, images);
    }

    /** For a sandbox whose callers get no pictures, and which keeps its other folders too. */
    ProjectResult commitFiles(Sandbox sandbox, RunResult run, CommitHook<ProjectResult> hook) throws IOException {
        collected = collect(sandbox);
        var files = keep(run, () -> checkout.commit(run.runId(), () -> false, beside(run, hook)));
        return new ProjectResult(warned(run), files, List.of());
    }

    @Override
    public ProjectResult abandon(Sandbox sandbox, RunResult run, CommitHook<ProjectResult> hook) {
        if (!work.readOnly()) {
            discarded = true;
            try {
                var _ = collect(sandbox);
                var _ = keep(run, () -> {
                    checkout.setAside(run.runId(), "The run was killed", beside(run, hook));
                    return List.of();
                });
            } catch (IOException e) {
                discard("The run was killed with its sandbox");
            }
        }
        return ProjectResult.of(warned(run));
    }

    /** Whether the run ended by itself, and the working copy knows of all that it did. */
    boolean wasCollected() {
        return collected;
    }

    @Override
    public boolean wasDiscarded() {
        return discarded;
    }

    /** A failure of the store waits until the transfer has ended, so that the sandbox stays usable. */
    @Override
    public void changed(Stat file, InputStream content) throws IOException {
        var rest = content;
        boolean isProgram = false;
        if (PROGRAM_NAMES.contains(file.path()) && !checkout.wasGiven(file.path())) {
            byte[] code = job.program().code().getBytes(UTF_8);
            byte[] head = content.readNBytes(code.length + 1);
            isProgram = Arrays.equals(head, code);
            rest = new SequenceInputStream(new ByteArrayInputStream(head), content);
        }
        try {
            if (failure == null && !isProgram) {
                checkout.changed(file, rest);
                return;
            }
        } catch (BelljarException e) {
            failure = e;
        }
        checkout.dropped(file.path());
    }

    @Override
    public void described(Stat entry) {
        checkout.described(entry);
    }

    @Override
    public void removed(String path) {
        checkout.removed(path);
    }

    @Override
    public void skipped(String path, Skip reason) {
        String why = switch (reason) {
            case SPECIAL -> "it is a FIFO, socket or device";
            case TOO_LARGE -> "it is larger than " + checkout.limits().fileSize() + ", the limit of max-file-size";
            case OVER_TOTAL -> "the run's files together are too large";
            case TOO_DEEP -> "it is more than " + caps.depth() + " levels deep, or its path is too long";
            case NOT_UTF8 -> "its name is not UTF-8";
        };
        overTotal |= reason == Skip.OVER_TOTAL;
        checkout.leftOut(path, why, reason != Skip.SPECIAL);
    }

    @Override
    public void close() {
        checkout.close();
    }

    private boolean collect(Sandbox sandbox) throws IOException {
        if (!contents.keeper().orElse(sandbox).collect(caps, this)) {
            discard("The run changed more than " + caps.reports() + " files, or left more than " + caps.entries()
                    + " files and folders (a long path counts as several)");
        } else if (overTotal) {
            discard("Read in full, the run's files are more than " + room().size());
        }
        return !discarded;
    }

    private CommitHook<List<ChangedFile>> beside(RunResult run, CommitHook<ProjectResult> hook) {
        return (handle, made) -> hook.write(handle, new ProjectResult(warned(run), made, List.of()));
    }

    private RunResult warned(RunResult run) {
        return run.warnedOf(checkout.warnings().sentences());
    }

    private List<ChangedFile> keep(RunResult run, Supplier<List<ChangedFile>> storing) {
        try {
            if (failure != null) {
                throw failure;
            }
            return storing.get();
        } catch (BelljarException e) {
            checkout.discard();
            discarded = true;
            throw new BelljarException(
                    e.code(),
                    "The code ran and ended with code " + run.exitCode() + ", but its files could not be kept. "
                            + e.getMessage(),
                    e);
        }
    }

    private void discard(String why) {
        discarded = true;
        checkout.discard();
        checkout.warnings().add(why + ", so none of its files was committed. The project is as it was.");
    }

    private Limits.Scratch room() {
        return job.profile().limits().scratch().stream()
                .filter(scratch -> scratch.path().equals(job.profile().workdir()))
                .findFirst()
                .orElseThrow();
    }
}
