package dev.belljar.workspace.checkout;

import dev.belljar.core.Sha256;
import dev.belljar.core.Stat;
import dev.belljar.core.Text;
import dev.belljar.store.BlobIntake;
import dev.belljar.store.Blobs;
import dev.belljar.workspace.folder.GitView;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.UnicodeForms;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.ProjectHome;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.SeekableByteChannel;
import java.security.DigestInputStream;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run's use of a project: what goes in, what comes out, and the commit of the difference. For one thread. */
public final class Checkout implements AutoCloseable {
    /** Another call has changed the same files meanwhile. Nothing was stored, and the run is to be repeated. */
    public static final class Overtaken extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final transient Set<ProjectPath> paths;

        public Overtaken(Set<ProjectPath> paths) {
            super(null, null, false, false);
            this.paths = paths;
        }

        /** All that the run edited. */
        public Set<ProjectPath> paths() {
            return paths;
        }
    }

    private final Committer committer;
    private final ProjectHome home;
    private final Blobs blobs;
    private final WorkingCopy copy;
    private final BlobIntake intake;
    private final Warnings warnings = new Warnings();
    private final DatabaseSnapshots snapshots;
    private final Changes changes;
    private Blobs.@Nullable Reading committed;
    private boolean isSetAside;
    private boolean hasStashed;

    public Checkout(Committer committer, WorkingCopy copy) {
        this.committer = committer;
        this.home = committer.home();
        this.blobs = committer.store().blobs();
        this.copy = copy;
        this.intake = blobs.intake();
        this.snapshots = new DatabaseSnapshots(intake, committer.limits());
        this.changes = new Changes(copy, warnings);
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
    public void mirror(PathSelection selection, WorkingCopy.Stager stager) throws IOException {
        try (var visit = home.visit();
                var reading = blobs.reading()) {
            new WorkingCopySync(copy, visit, reading, snapshots, stager, limits())
                    .follow(selection.spelt(visit::knows))
                    .forEach(warnings::add);
        }
    }

    /**
     * Takes a file that the run created or changed. Its path has been checked to stay inside.
     *
     * @throws IOException only from the stream
     */
    public void changed(Stat file, InputStream content) throws IOException {
        var path = ProjectPath.of(file.path());
        var obstacle = obstacle(path);
        hasStashed |= obstacle.isPresent() && GitView.isStash(path);
        if (obstacle.isEmpty()) {
            intake.add(content, limits().fileSize())
                    .map(blob -> Node.file(blob.sha256(), blob.size(), file.mode(), file.modifiedNanos()))
                    .ifPresentOrElse(
                            node -> changes.add(path, node, file.replaced()),
                            () -> changes.leaveOut(path, Obstacle.tooLarge(limits())));
        } else if (GitView.isIndex(path) && copy.file(path).map(Node::size).equals(Optional.of(file.size()))) {
            // Even git status writes it.
            copy.reject(path);
        } else if (GitView.repositoryOf(path).filter(copy::hasFolder).isPresent()) {
            var digest = Sha256.start();
            new DigestInputStream(content, digest).transferTo(OutputStream.nullOutputStream());
            changes.leaveOut(path, obstacle.get(), Sha256.finish(digest));
        } else {
            changes.leaveOut(path, obstacle.get());
        }
    }

    /** Takes a folder or a link, or a file's mode and time. */
    public void described(Stat entry) {
        var path = ProjectPath.of(entry.path());
        var node = switch (entry.kind()) {
            case FILE -> copy.file(path).map(file -> file.with(entry.mode()).at(entry.modifiedNanos()));
            case FOLDER -> Optional.of(Node.folder(entry.mode(), entry.modifiedNanos()));
            case LINK -> Optional.of(Node.link(entry.target(), entry.modifiedNanos()));
        };
        node.ifPresentOrElse(left -> changes.add(path, left, entry.replaced()), () -> copy.reject(path));
    }

    public void removed(String name) {
        changes.remove(ProjectPath.of(name));
    }

    /** A changed file that is not even read, and is to leave the sandbox. */
    public void dropped(String name) {
        copy.reject(ProjectPath.of(name));
    }

    /** Whether the sandbox was given something at the path. */
    public boolean wasGiven(String name) {
        return copy.node(ProjectPath.of(name)).isPresent();
    }

    /**
     * Warns of something that the sandbox did not hand over, for a reason that is a clause.
     *
     * @param hasContent whether a file that was removed may have gone there
     */
    public void leftOut(String name, String why, boolean hasContent) {
        changes.skip(ProjectPath.of(name), Obstacle.forbidden(why), hasContent);
    }

    /** Forgets all that the run did. */
    public void discard() {
        changes.settle(false);
    }

    /** The SHA-256 of each file that the sandbox has of the project, in the order of their paths. */
    public <T> List<T> inputs(BiFunction<String, String, T> ofPathAndHash) {
        return copy.paths().stream()
                .sorted()
                .flatMap(path ->
                        copy.file(path).map(file -> ofPathAndHash.apply(path.toString(), file.content())).stream())
                .toList();
    }

    /** The paths at which the run changed more than a time. */
    public Set<ProjectPath> edited() {
        return changes.edited();
    }

    /**
     * Makes the run's changes versions, which the hook must record it with. If there are none, it is not called. If the
     * project no longer has what they were made on, they are set aside.
     *
     * @param canRepeat if so, and only other calls were in the way, this throws {@link Overtaken}
     */
    public List<ChangedFile> commit(String runId, BooleanSupplier canRepeat, CommitHook<List<ChangedFile>> hook) {
        changes.mergeSideFiles(snapshots, home);
        if (changes.isEmpty()) {
            changes.settle(true);
            return List.of();
        }
        committed = blobs.reading();
        return store(runId, hook, commit -> {
            if (hasStashed && !changes.edited().stream().allMatch(GitView::holds)) {
                // Else the user's uncommitted work would leave the folder, and no later pop could bring it back.
                setAside(commit, runId, "The run left work in git's stash, which ends with the call");
                return List.of();
            }
            var overtaken = changes.overtaken(commit);
            if (overtaken.isEmpty()) {
                return changes.apply(commit, runId);
            }
            if (overtaken.stream().noneMatch(commit::wasEditedOutside) && canRepeat.getAsBoolean()) {
                throw new Overtaken(changes.edited());
            }
            setAside(commit, runId, Warnings.names(overtaken) + " changed in the project while the run was going");
            return List.of();
        });
    }

    /**
     * Stores the run's changes for run_redo. The hook is called only if there are any.
     *
     * @param why the start of a sentence
     */
    public void setAside(String runId, String why, CommitHook<List<ChangedFile>> hook) {
        changes.mergeSideFiles(snapshots, home);
        if (changes.edited().isEmpty()) {
            discard();
            return;
        }
        var _ = store(runId, hook, commit -> {
            setAside(commit, runId, why);
            return List.of();
        });
    }

    /** Warns of each entry that matches nothing that the run left. Call it after the commit. */
    public void expect(PathSelection outputs) {
        int globs = 0;
        for (var entry : outputs.spelt(copy.paths()::contains).entries()) {
            boolean there = copy.hasFolder(entry.literal())
                    || copy.paths().contains(entry.literal())
                    || (entry.isWild()
                            && ++globs <= PathSelection.MAX_GLOBS
                            && copy.paths().stream().anyMatch(entry.matcher()::matches));
            if (!there && !isSetAside) {
                warnings.about(entry.literal(), "is named in output_files, but the run left no such file.");
            }
        }
    }

    /** Warns where the code, or its errors, name a file in the Unicode spelling that it does not have. */
    public void checkSpelling(String text) {
        UnicodeForms.warnings(copy.accented(), copy.paths()::contains, text).forEach(warnings::add);
    }

    /** After the commit, whether the run left a file at the path, and the project has it. */
    public boolean isInProject(String name) {
        return copy.file(ProjectPath.of(name)).isPresent();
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

    private Optional<Obstacle> obstacle(ProjectPath path) {
        return path.excess().map(excess -> Obstacle.forbidden("it " + excess)).or(() -> home.writeObstacle(path));
    }

    private List<ChangedFile> store(
            String runId, CommitHook<List<ChangedFile>> hook, Function<Commit, List<ChangedFile>> decide) {
        var files = committer.commit(changes.paths(), changes.removed(), intake, warnings, commit -> {
            var made = decide.apply(commit);
            commit.afterWriting(handle -> {
                hook.write(handle, made);
                commit.history().runs().noteCommit(runId);
            });
            return made;
        });
        changes.settle(!isSetAside);
        return files;
    }

    private void setAside(Commit commit, String runId, String why) {
        isSetAside = true;
        var paths = changes.setAside(commit, runId);
        warnings.add(why + ", so none of its changes was committed."
                + (paths.isEmpty()
                        ? ""
                        : " Those to " + Warnings.names(paths) + " are set aside: run_redo with run_id " + runId
                                + " applies them."));
    }
}
