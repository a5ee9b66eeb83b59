package dev.belljar.workspace;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.workspace.checkout.Commit;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.FoundOnHost;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.RunChanges;
import dev.belljar.workspace.versions.RunLog;
import dev.belljar.workspace.versions.RunPosition;
import dev.belljar.workspace.versions.VersionRow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one run changed, and the versions that take it back or apply it again. All or nothing, either way. */
final class Replay {
    /**
     * One path's way from one state to another.
     *
     * @param from the {@link Node#identity} that it must have; empty where a real folder's own may be anything
     * @param left all that is known of that
     * @param uncovers whether it leaves the layer, in place of getting a node
     */
    private record Step(
            ProjectPath path, Optional<String> from, Optional<Node> left, Optional<Node> to, boolean uncovers) {}

    private final RunLog log;
    private final RunLog.Run run;
    private final List<VersionRow> made;
    private final List<RunLog.Aside> aside;
    private final List<RunLog.Retiming> times;
    private final Map<ProjectPath, VersionRow> earlier = new HashMap<>();

    /** By default, of the latest run that changed files. */
    Replay(History history, Optional<String> runId) {
        this.log = history.runs();
        this.run = runId.isPresent()
                ? log.find(runId.get())
                        .orElseThrow(() -> new BelljarException(
                                ErrorCode.NOT_FOUND,
                                "This project has no run " + Text.quote(runId.get()) + ". run_list shows its runs."))
                : log.latestThatChangedFiles(RunPosition.TOP)
                        .orElseThrow(() ->
                                new BelljarException(ErrorCode.NOT_FOUND, "No run has changed this project's files."));
        this.made = log.versions(run);
        this.aside = run.setAside() ? log.aside(run) : List.of();
        this.times = log.times(run);
        for (var version : made) {
            if (version.number() > 1) {
                history.version(version.path(), version.number() - 1).ifPresent(old -> earlier.put(old.path(), old));
            }
        }
    }

    String runId() {
        return run.id();
    }

    List<ProjectPath> paths() {
        return Stream.of(
                        made.stream().map(VersionRow::path),
                        aside.stream().map(RunLog.Aside::path),
                        times.stream().map(RunLog.Retiming::path))
                .flatMap(paths -> paths)
                .distinct()
                .toList();
    }

    /** The changes to files and links. */
    List<ChangedFile> changes() {
        if (made.isEmpty() && run.changed() > 0) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND, "The versions that " + run.id() + " made have been pruned.");
        }
        return listed().map(version -> version.asChange(wasLeaf(version))).toList();
    }

    RunChanges state() {
        var committed =
                listed().map(version -> entry(version.path(), version.number(), version.node(), wasLeaf(version)));
        var pending = aside.stream()
                .filter(change ->
                        !change.node().map(Node::isFolder).orElse(change.base().equals(Node.FOLDER)))
                .map(change ->
                        entry(change.path(), 0, change.node(), !change.base().isEmpty()));
        return new RunChanges(
                run.undone(), RunChanges.Group.of(committed.toList()), RunChanges.Group.of(pending.toList()));
    }

    private Stream<VersionRow> listed() {
        return made.stream()
                .filter(version -> !version.sandboxOnly() && (version.leaf().isPresent() || wasLeaf(version)));
    }

    private static RunChanges.Entry entry(ProjectPath path, int version, Optional<Node> node, boolean existed) {
        return new RunChanges.Entry(
                path.toString(),
                version,
                node.map(Node::size).orElse(0L),
                node.isEmpty()
                        ? ChangedFile.Change.DELETED
                        : existed ? ChangedFile.Change.MODIFIED : ChangedFile.Change.CREATED,
                node.filter(Node::isLink).map(Node::content).orElse(null));
    }

    /** Whether a file has changed since goes by what it holds, so runs can be undone one by one. */
    List<ChangedFile> undo(Commit commit) {
        // An old run has no versions of the folders that it put in the place of files.
        var folders = ProjectPath.foldersOf(made.stream()
                .filter(version -> version.node().isPresent())
                .map(VersionRow::path)
                .toList());
        var steps = due("undone").stream()
                .map(version -> {
                    var found = commit.found(version.path());
                    boolean leavesLayer = found.kind() == FoundOnHost.Kind.SHIELDED && isFirstInLayer(version);
                    return new Step(
                            version.path(),
                            Optional.of(folders.contains(version.path()) ? Node.FOLDER : Node.identity(version.node())),
                            version.node(),
                            before(version).flatMap(VersionRow::node).filter(_ -> !leavesLayer),
                            leavesLayer && found.host().isPresent());
                })
                .toList();
        var changed = changedSince(steps, commit);
        if (!changed.isEmpty()) {
            throw conflict(
                    "undone",
                    "these files have changed since: " + Warnings.names(changed) + ". "
                            + (isDone(steps, commit)
                                    ? "They are already as they were before it."
                                            + log.latestThatChangedFiles(run.position())
                                                    .map(next -> " To go further back, undo " + next.id() + ".")
                                                    .orElse("")
                                    : "Undo the later runs first, or restore single files with file_version_restore."));
        }
        var pruned = due("undone").stream()
                .filter(version -> version.number() > 1 && before(version).isEmpty())
                .map(VersionRow::path)
                .toList();
        if (!pruned.isEmpty()) {
            throw conflict(
                    "undone", "the earlier versions of these files have been pruned: " + Warnings.names(pruned) + ".");
        }
        return apply(steps, commit, Optional.empty());
    }

    /** @param force whether it overwrites what has changed since, which stays as a version */
    List<ChangedFile> redo(Commit commit, boolean force) {
        if (run.setAside() && aside.isEmpty()) {
            throw conflict("applied", "its changes have been pruned.");
        }
        var steps = new ArrayList<Step>();
        for (var version : run.setAside() && !run.undone() ? List.<VersionRow>of() : due("applied")) {
            var old = before(version).flatMap(VersionRow::node);
            boolean isOwn =
                    isFirstInLayer(version) && !commit.found(version.path()).isLayered();
            steps.add(new Step(
                    version.path(), Optional.of(Node.identity(old)).filter(_ -> !isOwn), old, version.node(), false));
        }
        for (var change : aside) {
            var to = change.node()
                    .flatMap(node -> change.isOfModeAlone()
                            ? commit.current(change.path()).map(file -> file.with(node.mode()))
                            : Optional.of(node));
            steps.add(new Step(change.path(), Optional.of(change.base()), Optional.empty(), to, false));
        }
        var changed = changedSince(steps, commit);
        var misfits = aside.stream()
                .filter(change -> changed.contains(change.path())
                        && change.isOfModeAlone()
                        && aside.stream()
                                .anyMatch(side -> Databases.of(side.path()).equals(Optional.of(change.path()))))
                .map(RunLog.Aside::path)
                .toList();
        if (!misfits.isEmpty()) {
            throw conflict(
                    "applied",
                    "it left a journal of " + Warnings.names(misfits) + ", which fits only the database as it was.");
        }
        if (!force && !changed.isEmpty()) {
            throw conflict(
                    "applied",
                    isDone(steps, commit)
                            ? "its files are already as it left them."
                            : "these files have changed since: " + Warnings.names(changed)
                                    + ". With force, the run's changes"
                                    + " replace them, and they stay as earlier versions.");
        }
        return apply(steps, commit, Optional.of(run.id()));
    }

    private List<VersionRow> due(String verb) {
        if (made.size() < run.changed()) {
            throw conflict(verb, "some of its files have changed since, and their old versions have been pruned.");
        }
        // A file that a real folder never got needs no undoing, and must not hold up the others.
        var missed = log.missed(run);
        return made.stream().filter(version -> !missed.contains(version.path())).toList();
    }

    /** @param runId present for a redo, whose versions are the run's own again */
    private List<ChangedFile> apply(List<Step> steps, Commit commit, Optional<String> runId) {
        var direct = steps.stream().filter(step -> !step.uncovers()).toList();
        commit.willRemove(direct.stream()
                .filter(step -> !commit.current(step.path())
                        .map(Node::isFolder)
                        .equals(step.to().map(Node::isFolder)))
                .map(Step::path)
                .collect(Collectors.toSet()));
        var nodes = new TreeMap<ProjectPath, Node>();
        // What a later run has built from a file must not pass for newer than the content that comes now.
        var now = Optional.of(Node.now()).filter(_ -> log.hasLaterChanges(run));
        for (var step : direct) {
            var path = step.path();
            var current = commit.current(path);
            var to = step.to()
                    .map(node -> keepingLaterMode(step, node, current))
                    .map(node -> now.filter(_ -> current.filter(old ->
                                            old.isFile() && !old.identity().equals(node.identity()))
                                    .isPresent())
                            .map(node::at)
                            .orElse(node));
            (to.isPresent() ? commit.obstacle(path, to.get()) : commit.removalObstacle(path)).ifPresent(obstacle -> {
                throw obstacle.refusal(path);
            });
            to.filter(node -> !node.isFolder()
                            || current.filter(Node::isFolder).isEmpty()
                            || step.from().equals(Optional.of(Node.FOLDER)))
                    .ifPresent(node -> nodes.put(path, node));
        }
        var dueTimes = times.stream()
                .filter(time -> commit.refusal(time.path()).isEmpty()
                        && commit.current(time.path())
                                .filter(node -> node.modified() == (runId.isPresent() ? time.before() : time.after()))
                                .isPresent())
                .toList();
        var files = commit.apply(nodes, runId);
        steps.stream().filter(Step::uncovers).forEach(step -> commit.uncover(step.path()));
        dueTimes.stream()
                .filter(time -> commit.current(time.path()).isPresent())
                .forEach(time ->
                        commit.retime(time.path(), runId.isPresent() ? time.after() : time.before(), Optional.empty()));
        return files;
    }

    /** A mode that someone has set since is not the run's to change. */
    private static Node keepingLaterMode(Step step, Node to, Optional<Node> current) {
        return current.filter(node -> node.kind() == to.kind()
                        && step.left()
                                .filter(left ->
                                        left.kind() == to.kind() && !left.mode().equals(node.mode()))
                                .isPresent())
                .map(node -> to.with(node.mode()))
                .orElse(to);
    }

    private static List<ProjectPath> changedSince(List<Step> steps, Commit commit) {
        return steps.stream()
                .filter(step -> hasChanged(step, commit.current(step.path())))
                .map(Step::path)
                .toList();
    }

    private static boolean hasChanged(Step step, Optional<Node> current) {
        String now = Node.identity(current);
        String from = step.from().orElse(now);
        String to = Node.identity(step.to());
        if (from.equals(to) && from.equals(now)) {
            return step.left().isPresent() && !step.left().map(Node::mode).equals(current.map(Node::mode));
        }
        // Whether a folder is there or not stands in nobody's way.
        return !from.equals(now) && !Set.of("", Node.FOLDER).containsAll(List.of(from, to, now));
    }

    private static boolean isDone(List<Step> steps, Commit commit) {
        return steps.stream()
                .allMatch(step -> step.uncovers()
                        || step.to()
                                .filter(node -> !node.isFolder())
                                .map(Node::identity)
                                .equals(commit.current(step.path())
                                        .filter(node -> !node.isFolder())
                                        .map(Node::identity)));
    }

    private boolean isFirstInLayer(VersionRow version) {
        return version.sandboxOnly()
                && before(version).filter(VersionRow::sandboxOnly).isEmpty();
    }

    /** Empty for a first version, and where the earlier one has been pruned. */
    private Optional<VersionRow> before(VersionRow version) {
        return Optional.ofNullable(earlier.get(version.path()));
    }

    private boolean wasLeaf(VersionRow version) {
        return before(version)
                .map(old -> old.leaf().isPresent())
                .orElse(version.number() > 1 && version.folder().isEmpty());
    }

    private BelljarException conflict(String verb, String why) {
        return new BelljarException(ErrorCode.CONFLICT, "Nothing of " + run.id() + " was " + verb + ", for " + why);
    }
}
