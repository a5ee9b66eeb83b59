package dev.belljar.project;

import dev.belljar.core.Mode;
import dev.belljar.core.Text;
import dev.belljar.store.Blobs;
import dev.belljar.store.Intake;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One run's use of a project: what goes in, what comes out, and the commit of the difference. For one thread. */
public final class Checkout implements AutoCloseable {
    private final Committer committer;
    private final Home home;
    private final Blobs blobs;
    private final WorkingCopy copy;
    private final Intake intake;
    private final Warnings warnings = new Warnings();
    private final Snapshots snapshots;
    private final Changes changes;
    private Blobs.@Nullable Reading committed;

    Checkout(Committer committer, WorkingCopy copy, Removals removals) {
        this.committer = committer;
        this.home = committer.home();
        this.blobs = committer.store().blobs();
        this.copy = copy;
        this.intake = blobs.intake();
        this.snapshots = new Snapshots(intake, committer.limits());
        this.changes = new Changes(copy, removals, warnings);
    }

    public ProjectLimits limits() {
        return committer.limits();
    }

    public Warnings warnings() {
        return warnings;
    }

    /**
     * Gives the sandbox the chosen files, as they were at one moment.
     *
     * @throws IOException only from the stager
     */
    public void mirror(Selection selection, WorkingCopy.Stager stager) throws IOException {
        try (var visit = home.visit();
                var reading = blobs.reading()) {
            new Mirroring(copy, visit, reading, snapshots, stager, limits())
                    .follow(selection)
                    .forEach(warnings::add);
        }
    }

    /**
     * Takes a file that the run created or changed. Its path has been checked to stay inside.
     *
     * @param replaced whether it is another file than the one that the run was given
     * @throws IOException only from the stream
     */
    public void changed(String name, Mode mode, boolean replaced, InputStream content) throws IOException {
        var path = ProjectPath.of(name);
        var obstacle =
                path.excess().map(excess -> Obstacle.forbidden("it " + excess)).or(() -> home.writeObstacle(path));
        if (obstacle.isPresent()) {
            changes.leaveOut(path, obstacle.get(), true);
            return;
        }
        intake.add(content, limits().fileSize())
                .ifPresentOrElse(
                        blob -> changes.write(path, new Content(blob.sha256(), blob.size(), mode), replaced),
                        () -> changes.leaveOut(path, Obstacle.tooLarge(limits()), true));
    }

    /** A changed file that is not even read, since the run is going to be discarded. */
    public void dropped(String name) {
        copy.reject(ProjectPath.of(name));
    }

    /** Warns of something that the sandbox did not hand over, for a reason that is a clause. */
    public void leftOut(String name, String why) {
        changes.leaveOut(ProjectPath.of(name), Obstacle.forbidden(why), false);
    }

    public void modeChanged(String name, Mode mode, boolean replaced) {
        changes.setMode(ProjectPath.of(name), mode, replaced);
    }

    /** A folder that is new, or has another mode. */
    public void folder(String name, Mode mode) {
        changes.setFolderMode(ProjectPath.of(name), mode);
    }

    public void removed(String name) {
        changes.remove(ProjectPath.of(name));
    }

    /** Forgets all that the run did. */
    public void discard() {
        changes.settle(false);
    }

    /** The SHA-256 of each file that the sandbox has of the project, in the order of their paths. */
    public <T> List<T> inputs(BiFunction<String, String, T> ofPathAndHash) {
        return copy.paths().stream()
                .sorted()
                .map(path -> ofPathAndHash.apply(
                        path.toString(), copy.content(path).orElseThrow().sha256()))
                .toList();
    }

    /** Makes the run's changes versions, which the rider must record it with. If there are none, it is not called. */
    public List<ChangedFile> commit(String runId, Rider<List<ChangedFile>> rider) {
        changes.mergeSideFiles(snapshots, home);
        if (changes.isEmpty()) {
            return List.of();
        }
        committed = blobs.reading();
        var files = committer.commit(changes.paths(), changes.removed(), intake, warnings, commit -> {
            var made = changes.apply(commit, runId);
            commit.afterWriting(handle -> rider.write(handle, made));
            return made;
        });
        changes.settle(true);
        files.stream()
                .filter(file -> file.change() == ChangedFile.Change.CREATED)
                .forEach(file -> copy.noteCreated(ProjectPath.of(file.path())));
        return files;
    }

    /** Warns of each entry that matches nothing that the run left. Call it after the commit. */
    public void expect(Selection outputs) {
        if (outputs.entries().isEmpty()) {
            return;
        }
        var withFolders = ProjectPath.withFolders(copy.paths());
        int globs = 0;
        for (var entry : outputs.entries()) {
            boolean there = withFolders.contains(entry.literal())
                    || (entry.isWild()
                            && ++globs <= Selection.MAX_GLOBS
                            && copy.paths().stream().anyMatch(entry.matcher()::matches));
            if (!there) {
                warnings.about(entry.literal(), "is named in output_files, but the run left no such file.");
            }
        }
    }

    /** After the commit, whether the run left a file at the path, and the project has it. */
    public boolean isInProject(String name) {
        return copy.paths().contains(ProjectPath.of(name));
    }

    /** The content of a file that the commit returned. */
    public SeekableByteChannel open(ChangedFile file) {
        if (committed == null || file.sha256() == null) {
            throw new IllegalStateException("No content was committed for " + Text.quote(file.path()));
        }
        return committed.open(file.sha256());
    }

    /** What was not committed is discarded. */
    @Override
    public void close() {
        discard();
        try (intake;
                snapshots) {
            if (committed != null) {
                committed.close();
            }
        }
    }
}
