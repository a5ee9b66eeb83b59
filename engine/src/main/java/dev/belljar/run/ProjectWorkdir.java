package dev.belljar.run;

import dev.belljar.project.Checkout;
import dev.belljar.project.ProjectPath;
import dev.belljar.project.RunFacts;
import dev.belljar.sandbox.Collector;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Figures;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagedFile;
import java.io.IOException;
import java.io.InputStream;

/** A working directory that mirrors a project, and whose changes go back to it. */
final class ProjectWorkdir implements Workdir, Collector {
    /** Room for the mirrored files, as many new ones, and their folders. */
    private static final int ENTRIES_PER_FILE = 4;

    private static final int LEAST_ENTRIES = 10_000;

    private final ProjectWork work;
    private final Profile profile;
    private final Checkout checkout;
    private final Collector.Caps caps;
    private boolean overTotal;
    private int changed;

    ProjectWorkdir(ProjectWork work, Profile profile) {
        this.work = work;
        this.profile = profile;
        this.checkout = work.project().checkout();
        var limits = checkout.limits();
        this.caps = new Collector.Caps(
                ProjectPath.MAX_DEPTH,
                Math.max(LEAST_ENTRIES, ENTRIES_PER_FILE * limits.mirrorFiles()),
                limits.fileSize().bytes(),
                room().size().bytes());
    }

    @Override
    public void stage(Sandbox sandbox) throws IOException {
        checkout.mirror(
                work.inputs(),
                (path, size, executable, sha256, content) ->
                        sandbox.stage(new StagedFile(path, size, executable, sha256), content));
    }

    @Override
    public ProjectResult commit(Sandbox sandbox, RunResult run) throws IOException {
        boolean killed = run.endedBy() != EndedBy.EXIT && run.endedBy() != EndedBy.SIGNAL;
        if (killed) {
            discard("The run was killed");
        } else if (!sandbox.collect(caps, this)) {
            discard("The run left more than " + caps.entries() + " files and folders");
        } else if (changed > checkout.limits().mirrorFiles()) {
            discard("The run changed more than " + checkout.limits().mirrorFiles() + " files");
        } else if (overTotal) {
            discard("Read in full, the run's files are more than " + room().size());
        }
        // Before the commit, so that a sandbox's failure always means that nothing was changed.
        var figures = killed ? Figures.NONE : sandbox.figures();
        var files = checkout.commit(new RunFacts(
                run.runId(),
                profile.language().wireName(),
                run.exitCode(),
                run.endedBy().wireName()));
        checkout.expect(work.outputs());
        var images = new Gallery(checkout, files).of(figures);
        return new ProjectResult(run.warnedOf(checkout.warnings().sentences()), files, images);
    }

    @Override
    public void changed(String path, boolean executable, InputStream content) throws IOException {
        if (++changed <= checkout.limits().mirrorFiles()) {
            checkout.changed(path, executable, content);
        }
    }

    @Override
    public void modeChanged(String path, boolean executable) {
        checkout.modeChanged(path, executable);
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

    private void discard(String why) {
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
