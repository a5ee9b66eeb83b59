package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.Blobs;
import dev.belljar.store.Intake;
import dev.belljar.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One run's use of a project: what went in, what came out, and the commit of the difference. For one thread. */
public final class Checkout implements AutoCloseable {
    /** Puts a file in a sandbox. */
    public interface Stager {
        /** Returns the content's SHA-256. */
        String stage(String path, long size, boolean executable, Optional<String> sha256, InputStream content)
                throws IOException;
    }

    private final Store store;
    private final Home home;
    private final ProjectLimits limits;
    private final Committer committer;
    private final Intake intake;
    private final Warnings warnings = new Warnings();
    private final Map<ProjectPath, Content> mirrored = new HashMap<>();
    private final Map<ProjectPath, Content> changed = new TreeMap<>();
    private final Map<ProjectPath, Content> newModes = new LinkedHashMap<>();

    /** Removed by the run, or left out of the commit. */
    private final Set<ProjectPath> gone = new HashSet<>();

    private Blobs.@Nullable Reading committed;

    Checkout(Store store, Home home, ProjectLimits limits, Committer committer) {
        this.store = store;
        this.home = home;
        this.limits = limits;
        this.committer = committer;
        this.intake = store.blobs().intake();
    }

    public ProjectLimits limits() {
        return limits;
    }

    public Warnings warnings() {
        return warnings;
    }

    /**
     * Hands the chosen files to the stager, as they were at one moment.
     *
     * @throws IOException only from the stager
     */
    public void mirror(Selection selection, Stager stager) throws IOException {
        if (selection.entries().isEmpty()) {
            return;
        }
        try (var visit = home.visit();
                var reading = store.blobs().reading()) {
            var mirror = new Mirror(limits, warnings);
            visit.look(tree -> mirror.choose(tree, selection));
            for (var file : mirror.files()) {
                SeekableByteChannel channel;
                try {
                    channel = visit.open(file, reading);
                } catch (IOException e) {
                    Obstacle.of(e).warn(warnings, file.path(), Mirror.LEFT_OUT);
                    continue;
                }
                try (var content = new WholeContent(file.path(), channel, file.size())) {
                    String sha256 = stager.stage(
                            file.path().toString(), file.size(), file.executable(), file.sha256(), content);
                    mirrored.put(file.path(), new Content(sha256, file.size(), file.executable()));
                }
            }
        }
    }

    /**
     * Takes a file that the run created or changed. Its path has been checked to stay inside.
     *
     * @throws IOException only from the stream
     */
    public void changed(String name, boolean executable, InputStream content) throws IOException {
        var path = ProjectPath.of(name);
        var obstacle =
                path.excess().map(excess -> Obstacle.forbidden("it " + excess)).or(() -> home.writeObstacle(path));
        if (obstacle.isPresent()) {
            leftOut(path, obstacle.get());
            return;
        }
        intake.add(content, limits.fileSize())
                .ifPresentOrElse(
                        blob -> changed.put(path, new Content(blob.sha256(), blob.size(), executable)),
                        () -> leftOut(path, Obstacle.tooLarge(limits)));
    }

    /** @param why a clause */
    public void leftOut(String name, String why) {
        leftOut(ProjectPath.of(name), Obstacle.forbidden(why));
    }

    public void modeChanged(String name, boolean executable) {
        var path = ProjectPath.of(name);
        var old = mirrored.get(path);
        if (old != null) {
            newModes.put(path, new Content(old.sha256(), old.size(), executable));
        }
    }

    public void removed(String name) {
        gone.add(ProjectPath.of(name));
        warnings.about(name, "was removed in the sandbox only; the project keeps it.", "file_delete removes a file.");
    }

    /** Forgets all that the run did. */
    public void discard() {
        changed.clear();
        newModes.clear();
        gone.clear();
    }

    /** Records the run and makes its files versions, together. */
    public List<ChangedFile> commit(RunFacts run) {
        if (changed.isEmpty() && newModes.isEmpty()) {
            try {
                committer.record(run, intake);
            } catch (BelljarException e) {
                warnings.add("The run changed no file, and is missing from run_list. " + e.getMessage());
            }
            return List.of();
        }
        committed = store.blobs().reading();
        var files = commitFiles(run);
        newModes.values().removeIf(content -> !content.executable());
        if (!newModes.isEmpty()) {
            try (var visit = home.visit()) {
                visit.makeExecutable(newModes.keySet(), warnings);
            } catch (BelljarException e) {
                warnings.add("Files that the run made executable are not so in the folder. " + e.getMessage());
            }
        }
        return files;
    }

    /** Warns of each entry that matches nothing that the run left. Call it after the commit. */
    public void expect(Selection outputs) {
        if (outputs.entries().isEmpty()) {
            return;
        }
        var left = new HashSet<>(mirrored.keySet());
        left.removeAll(gone);
        left.addAll(changed.keySet());
        var withFolders = ProjectPath.withFolders(left);
        int globs = 0;
        for (var entry : outputs.entries()) {
            boolean there = withFolders.contains(entry.literal())
                    || (entry.isWild()
                            && ++globs <= Selection.MAX_GLOBS
                            && left.stream().anyMatch(entry.matcher()::matches));
            if (!there) {
                warnings.about(entry.literal(), "is named in output_files, but the run left no such file.");
            }
        }
    }

    /** After the commit, whether the run left a file at the path, and the project has it. */
    public boolean isInProject(String name) {
        var path = ProjectPath.of(name);
        return changed.containsKey(path) || (mirrored.containsKey(path) && !gone.contains(path));
    }

    /** The content of a file that the commit returned. */
    public SeekableByteChannel open(ChangedFile file) {
        if (committed == null || file.sha256() == null) {
            throw new IllegalStateException("No content was committed for " + Text.quote(file.path()));
        }
        return committed.open(file.sha256());
    }

    @Override
    public void close() {
        try (intake) {
            if (committed != null) {
                committed.close();
            }
        }
    }

    private void leftOut(ProjectPath path, Obstacle why) {
        changed.remove(path);
        gone.add(path);
        why.warn(warnings, path, "was not stored");
    }

    private List<ChangedFile> commitFiles(RunFacts run) {
        var paths = List.copyOf(changed.keySet());
        try {
            return committer.commit(paths, intake, warnings, commit -> {
                var files = new ArrayList<ChangedFile>();
                paths.forEach(path -> put(commit, path, run).ifPresent(files::add));
                commit.setExecutable(newModes);
                commit.record(run);
                return files;
            });
        } catch (BelljarException e) {
            throw e.code() == ErrorCode.INTERNAL
                    ? e
                    : new BelljarException(
                            e.code(),
                            "The program ran and ended with code " + run.exitCode()
                                    + ", but its files could not be kept. " + e.getMessage(),
                            e);
        }
    }

    private Optional<ChangedFile> put(Commit commit, ProjectPath path, RunFacts run) {
        var obstacle = commit.obstacle(path);
        if (obstacle.isPresent()) {
            leftOut(path, obstacle.get());
            return Optional.empty();
        }
        var current = commit.current(path);
        var given = Optional.ofNullable(mirrored.get(path));
        // Only a run that was given a stored file can mean to clear its bit; in a real folder, a file keeps its mode.
        boolean staysExecutable = (given.isEmpty() || home instanceof FolderHome)
                && current.map(Content::executable).orElse(false);
        var content = Optional.ofNullable(changed.get(path)).orElseThrow().orExecutable(staysExecutable);
        var currentHash = current.map(Content::sha256);
        if (currentHash.equals(Optional.of(content.sha256()))) {
            if (!current.get().equals(content)) {
                newModes.put(path, content);
            }
            return Optional.empty();
        }
        var file = commit.put(path, Optional.of(content), Optional.of(run.runId()));
        String other = "The other is version " + (file.version() - 1) + ".";
        if (given.isEmpty() && current.isPresent()) {
            warnings.about(
                    path,
                    "was overwritten by a run that had not been given it: it was not mirrored, or it appeared while"
                            + " the run was going. Both are versions, and the run's is current.",
                    other);
        } else if (!given.map(Content::sha256).equals(currentHash)) {
            warnings.about(
                    path,
                    "changed in the project while the run was going. Both are versions, and the run's is current.",
                    other);
        }
        return Optional.of(file);
    }
}
