package dev.belljar.run;

import dev.belljar.attest.Evidence;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Mode;
import dev.belljar.project.ChangedFile;
import dev.belljar.project.Checkout;
import dev.belljar.project.ProjectPath;
import dev.belljar.project.Rider;
import dev.belljar.project.WorkingCopy;
import dev.belljar.runtime.Figures;
import dev.belljar.sandbox.Collector;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagedFile;
import dev.belljar.sandbox.StagingException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A working directory that mirrors a project, and whose changes go back to it. */
final class ProjectWorkdir implements Workdir, Collector {
    /** Room for the mirrored files, as many new ones, and their folders. */
    private static final int ENTRIES_PER_FILE = 4;

    private static final int LEAST_ENTRIES = 10_000;

    private record Stager(Sandbox sandbox) implements WorkingCopy.Stager {
        @Override
        public String stage(
                String path, long size, Mode mode, Instant modified, Optional<String> sha256, InputStream content)
                throws IOException {
            return sandbox.stage(new StagedFile(path, size, mode, modified, sha256), content);
        }

        @Override
        public void setMode(String path, Mode mode) throws IOException {
            sandbox.stageMode(path, mode);
        }

        @Override
        public void unstage(String path) throws IOException {
            sandbox.unstage(path);
        }
    }

    private final ProjectWork work;
    private final WorkingCopy copy;
    private final Profile profile;
    private final PictureScaler scaler;
    private final Checkout checkout;
    private final Collector.Caps caps;
    private boolean overTotal;
    private boolean discarded;
    private @Nullable BelljarException failure;

    ProjectWorkdir(ProjectWork work, WorkingCopy copy, Profile profile, PictureScaler scaler) {
        this.work = work;
        this.copy = copy;
        this.profile = profile;
        this.scaler = scaler;
        this.checkout = work.project().checkout(copy, work.removals());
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
    public void stage(Sandbox sandbox) throws IOException {
        try {
            checkout.mirror(work.inputs(), new Stager(sandbox));
            sandbox.settle();
        } catch (StagingException e) {
            copy.forget(e.missing());
            throw e;
        }
    }

    @Override
    public List<Evidence.Input> inputs() {
        return checkout.inputs(Evidence.Input::new);
    }

    @Override
    public ProjectResult commit(Sandbox sandbox, RunResult run, Rider<ProjectResult> rider) throws IOException {
        if (work.readOnly()) {
            return ProjectResult.of(run.warnedOf(checkout.warnings().sentences()));
        }
        if (!sandbox.collect(caps, this)) {
            discard("The run changed more than " + caps.reports() + " files, or left more than " + caps.entries()
                    + " files and folders (a long path counts as several)");
        } else if (overTotal) {
            discard("Read in full, the run's files are more than " + room().size());
        }
        // Before the commit, so that a sandbox's failure always means that nothing was changed.
        return record(run, Figures.takeFrom(sandbox), rider);
    }

    @Override
    public ProjectResult abandon(Sandbox sandbox, RunResult run) {
        if (work.readOnly()) {
            return ProjectResult.of(run.warnedOf(checkout.warnings().sentences()));
        }
        discard("The run was killed");
        return record(run, Figures.NONE, Rider.none());
    }

    @Override
    public boolean wasDiscarded() {
        return discarded;
    }

    /** A failure of the store waits until the transfer has ended, so that the sandbox stays usable. */
    @Override
    public void changed(String path, Mode mode, boolean replaced, InputStream content) throws IOException {
        try {
            if (failure == null) {
                checkout.changed(path, mode, replaced, content);
                return;
            }
        } catch (BelljarException e) {
            failure = e;
        }
        checkout.dropped(path);
    }

    @Override
    public void modeChanged(String path, Mode mode, boolean replaced) {
        checkout.modeChanged(path, mode, replaced);
    }

    @Override
    public void folder(String path, Mode mode) {
        checkout.folder(path, mode);
    }

    @Override
    public void removed(String path) {
        checkout.removed(path);
    }

    @Override
    public void skipped(String path, Skip reason) {
        String why = switch (reason) {
            case NOT_REGULAR -> "it is a link, FIFO, socket or device, and only regular files come back";
            case TOO_LARGE -> "it is larger than " + checkout.limits().fileSize() + ", the limit of max-file-size";
            case OVER_TOTAL -> "the run's files together are too large";
            case TOO_DEEP -> "it is more than " + caps.depth() + " levels deep, or its path is too long";
            case NOT_UTF8 -> "its name is not UTF-8";
        };
        overTotal |= reason == Skip.OVER_TOTAL;
        checkout.leftOut(path, why);
    }

    @Override
    public void close() {
        checkout.close();
    }

    private ProjectResult record(RunResult run, Figures figures, Rider<ProjectResult> rider) {
        List<ChangedFile> files;
        try {
            if (failure != null) {
                throw failure;
            }
            files = checkout.commit(
                    run.runId(),
                    (handle, made) -> rider.write(
                            handle,
                            new ProjectResult(run.warnedOf(checkout.warnings().sentences()), made, List.of())));
        } catch (BelljarException e) {
            checkout.discard();
            discarded = true;
            throw new BelljarException(
                    e.code(),
                    "The code ran and ended with code " + run.exitCode() + ", but its files could not be kept. "
                            + e.getMessage(),
                    e);
        }
        checkout.expect(work.outputs());
        var images = new Gallery(checkout, files, scaler).of(figures);
        return new ProjectResult(run.warnedOf(checkout.warnings().sentences()), files, images);
    }

    private void discard(String why) {
        discarded = true;
        checkout.discard();
        checkout.warnings().add(why + ", so none of its files was committed. The project is as it was.");
    }

    private Limits.Scratch room() {
        return profile.limits().scratch().stream()
                .filter(scratch -> scratch.path().equals(profile.workdir()))
                .findFirst()
                .orElseThrow();
    }
}
