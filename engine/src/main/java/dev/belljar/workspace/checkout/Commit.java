package dev.belljar.workspace.checkout;

import dev.belljar.core.Mode;
import dev.belljar.store.BlobIntake;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.folder.FolderHome;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.FoundOnHost;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.NewRows;
import dev.belljar.workspace.versions.PendingWrite;
import dev.belljar.workspace.versions.ProjectHome;
import dev.belljar.workspace.versions.VersionRow;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** New versions of some paths, decided inside one write transaction. Obstacles are asked for before anything is put. */
public final class Commit {
    private final History history;
    private final ProjectHome home;
    private final ProjectHome.Visit visit;
    private final Map<ProjectPath, FoundOnHost> found;
    private final Set<ProjectPath> paths;
    private final NewRows rows;
    private final Map<ProjectPath, Optional<Node>> decided = new HashMap<>();
    private final Map<ProjectPath, Optional<Node>> implied = new HashMap<>();
    private final Map<ProjectPath, Boolean> emptied = new HashMap<>();
    private final Set<ProjectPath> relisted = new HashSet<>();
    private final Map<ProjectPath, PendingWrite> pending = new HashMap<>();
    private final Warnings warnings;
    private Set<ProjectPath> removing = Set.of();
    private Consumer<Handle> hook = _ -> {};

    /** @param found what a real folder has at and above each of the paths; else nothing */
    public Commit(
            History history,
            ProjectHome home,
            ProjectHome.Visit visit,
            Collection<ProjectPath> paths,
            Map<ProjectPath, FoundOnHost> found,
            Warnings warnings) {
        this.history = history;
        this.home = home;
        this.visit = visit;
        this.found = found;
        this.warnings = warnings;
        this.paths = Set.copyOf(paths);
        this.rows = new NewRows(history, ProjectPath.withFolders(paths));
    }

    public History history() {
        return history;
    }

    NewRows rows() {
        return rows;
    }

    boolean isInFolder() {
        return home instanceof FolderHome;
    }

    /** What a run would find at the path now. */
    public Optional<Node> current(ProjectPath path) {
        var made = decided.get(path);
        if (made != null) {
            return made;
        }
        return isInFolder() ? found(path).current() : rows.stored(path).or(() -> impliedFolder(path));
    }

    public FoundOnHost found(ProjectPath path) {
        return found.getOrDefault(path, FoundOnHost.NOTHING);
    }

    /** Whether a program on the host has changed it since its newest version. */
    boolean wasEditedOutside(ProjectPath path) {
        return isInFolder() && !Node.identity(current(path)).equals(Node.identity(rows.stored(path)));
    }

    /** From now on these count as gone, where they are in the way of another path. A folder goes only if it is emptied. */
    public void willRemove(Set<ProjectPath> doomed) {
        removing = doomed;
        emptied.clear();
    }

    /** What is in the folder and is not going to be removed: some of it, if there is much. */
    public List<ProjectPath> staying(ProjectPath folder) {
        var inside = isInFolder()
                ? found(folder).children().stream()
                        .map(folder::child)
                        .filter(child -> remaining(child).isPresent() || !removing.contains(child))
                : history.beneath(folder, ProjectPath.ROOT, VersionRow.EXISTS, removing.size() + 1).stream()
                        .map(VersionRow::path)
                        .filter(path -> !removing.contains(path));
        return inside.toList();
    }

    /** Why nothing can be done to the path, whatever else is. */
    public Optional<Obstacle> refusal(ProjectPath path) {
        return home.writeObstacle(path)
                .or(() -> found(path).kind() != FoundOnHost.Kind.SHIELDED && home.isProtected(path)
                        ? Optional.of(Obstacle.PROTECTED)
                        : found(path).obstacle());
    }

    /** Why the node cannot be put at the path. A project must stay a tree, or it could never be mirrored again. */
    public Optional<Obstacle> obstacle(ProjectPath path, Node node) {
        return refusal(path).or(() -> {
            for (var above = path.parent(); !above.equals(ProjectPath.ROOT); above = above.parent()) {
                var leaf = remaining(above).filter(each -> !each.isFolder());
                if (leaf.isPresent()) {
                    return Optional.of(leaf.get().isLink() ? Obstacle.beneathLink(above) : Obstacle.beneathFile(above));
                }
            }
            return remaining(path)
                    .filter(old -> old.isFolder() != node.isFolder())
                    .map(old -> old.isFolder() ? Obstacle.IS_FOLDER : Obstacle.beneathFile(path))
                    .or(() -> removalObstacle(path));
        });
    }

    public Optional<Obstacle> removalObstacle(ProjectPath path) {
        return refusal(path).or(() -> hasOtherLog(path) ? Optional.of(Databases.UNFINISHED) : Optional.empty());
    }

    /** Makes an outside edit or removal a version. Returns why it cannot, if so. */
    Optional<Obstacle> adopt(ProjectPath path) {
        var outside = found(path);
        var blocked = outside.obstacle().filter(_ -> outside.current().isEmpty());
        if (blocked.isEmpty() && !outside.isLayered() && wasEditedOutside(path)) {
            adoptFolders(path.parent());
            var _ = rows.append(path, current(path), false, Optional.empty());
        }
        return blocked;
    }

    /**
     * Carries out the removals that were announced, and then puts the nodes.
     *
     * @return the changes to files and links that reach the project's own place, in the order of their paths
     */
    public List<ChangedFile> apply(SortedMap<ProjectPath, Node> nodes, Optional<String> runId) {
        var files = new ArrayList<ChangedFile>();
        var gone = removing.stream()
                .filter(path -> !nodes.containsKey(path)
                        && current(path).isPresent()
                        && remaining(path).isEmpty())
                .sorted()
                .toList();
        gone.reversed().forEach(path -> list(path, Optional.empty(), runId, files));
        nodes.forEach((path, node) -> list(path, Optional.of(node), runId, files));
        files.sort((one, other) -> ProjectPath.compare(one.path(), other.path()));
        return files;
    }

    /** Adds a version, after one for whatever it replaces that is not stored yet. No node removes. */
    public ChangedFile put(ProjectPath path, Optional<Node> node, Optional<String> runId) {
        var old = current(path);
        if (node.isPresent()
                && !path.parent().equals(ProjectPath.ROOT)
                && current(path.parent()).isEmpty()) {
            var usual = Node.folder(Mode.FOLDER, Node.now());
            var _ = put(
                    path.parent(),
                    Optional.of(
                            rows.lastFolderMode(path.parent()).map(usual::with).orElse(usual.withDefault(Mode.FOLDER))),
                    Optional.empty());
        }
        boolean isShielded = found(path).kind() == FoundOnHost.Kind.SHIELDED;
        boolean leadsOut = !isShielded
                && node.filter(link -> link.isLink() && visit.leadsOut(path, link.content()))
                        .isPresent();
        if (!isShielded) {
            adoptAll(path);
        }
        if (isInFolder() && old.isEmpty() && node.filter(Node::isFolder).isPresent()) {
            // What runs once left in a folder of this name, which the user has removed.
            rows.clearLayer(path);
        }
        var next = node.map(each -> each.over(old))
                .map(each -> isInFolder() && !isShielded ? each : each.with(each.mode()));
        boolean hidesNothing =
                node.isEmpty() && runId.isEmpty() && found(path).host().isEmpty();
        var version = rows.append(path, next, (isShielded && !hidesNothing) || leadsOut, runId);
        if (leadsOut) {
            warnings.about(path, "is a link that could lead out of the folder, so only runs see it.");
        } else if (isShielded
                && found(path).host().filter(Node::isLink).isPresent()
                && found(path.parent()).kind() != FoundOnHost.Kind.SHIELDED) {
            warnings.about(path, "is the user's link out of the folder, and stays there. Only runs see the change.");
        }
        decided.put(path, next);
        if (old.isPresent() != next.isPresent()) {
            relisted.add(path.parent());
        }
        owe(version);
        return version.asChange(old.filter(each -> !each.isFolder()).isPresent());
    }

    /** Takes the path out of the layer, so that runs see the real folder's own again. */
    public void uncover(ProjectPath path) {
        var _ = rows.append(path, Optional.empty(), false, Optional.empty());
        decided.put(path, found(path).host());
    }

    /** Gives what is at the path another time, which is no new version. */
    public void retime(ProjectPath path, long modified, Optional<String> runId) {
        var old = current(path).orElseThrow();
        boolean isShielded = found(path).kind() == FoundOnHost.Kind.SHIELDED;
        if (isShielded && !found(path).isLayered()) {
            if (old.isFile()) {
                var _ = put(path, Optional.of(old.at(modified)), runId);
            }
        } else if (old.modified() != modified) {
            adoptAll(path);
            var version = rows.amend(path, old.at(modified));
            runId.ifPresent(id -> rows.noteTime(version, old.modified(), id));
            owe(version);
        }
        decided.put(path, Optional.of(old.at(modified)));
    }

    /** It comes after the quota's check, and before any content is moved. */
    public void afterWriting(Consumer<Handle> more) {
        hook = more;
    }

    List<PendingWrite> pending() {
        return List.copyOf(pending.values());
    }

    /** Writes all that was decided. */
    public void write(String account, ProjectLimits limits, BlobIntake intake) {
        if (!isInFolder()) {
            // As a file system would.
            relisted.stream()
                    .filter(folder -> !folder.equals(ProjectPath.ROOT) && !decided.containsKey(folder))
                    .toList()
                    .forEach(folder -> retime(folder, Node.now(), Optional.empty()));
        }
        var blobs = rows.write(account, limits);
        if (!pending.isEmpty()) {
            var _ = PendingWrite.record(history, pending());
        }
        hook.accept(history.handle());
        intake.publish(history.handle(), blobs);
    }

    private void list(ProjectPath path, Optional<Node> node, Optional<String> runId, List<ChangedFile> files) {
        var leaves = List.of(current(path), node).stream().map(each -> each.filter(it -> !it.isFolder()));
        boolean differs = leaves.map(Node::identity).distinct().count() > 1;
        var change = put(path, node, runId);
        if (differs && found(path).kind() != FoundOnHost.Kind.SHIELDED && !ProjectPath.PACKAGES.holds(path)) {
            files.add(change);
        }
    }

    private Optional<Node> remaining(ProjectPath path) {
        return current(path).filter(node -> !removing.contains(path) || (node.isFolder() && !isEmptied(path)));
    }

    private boolean isEmptied(ProjectPath folder) {
        var known = emptied.get(folder);
        if (known == null) {
            known = staying(folder).isEmpty();
            emptied.put(folder, known);
        }
        return known;
    }

    /** A folder that was never stored is there for the sake of what is in it. */
    private Optional<Node> impliedFolder(ProjectPath path) {
        var known = implied.get(path);
        if (known == null) {
            // The first question spares a query for each file of a new folder.
            boolean mayBe = path.parent().equals(ProjectPath.ROOT)
                    || rows.stored(path.parent()).isPresent()
                    || impliedFolder(path.parent()).isPresent();
            known = mayBe && !path.equals(ProjectPath.ROOT) ? history.impliedFolder(path) : Optional.empty();
            implied.put(path, known);
        }
        return known;
    }

    private void owe(VersionRow version) {
        var outside = found(version.path());
        boolean reaches = !version.sandboxOnly() && version.node().isPresent();
        if (isInFolder()
                && outside.kind() != FoundOnHost.Kind.SHIELDED
                && (reaches || outside.host().isPresent())) {
            pending.put(version.path(), PendingWrite.over(outside.host(), version));
        }
    }

    /** What is about to be replaced must come back with the mode and the time that it has now. */
    private void adoptAll(ProjectPath path) {
        if (decided.containsKey(path) || found(path).isLayered()) {
            return;
        }
        adoptFolders(path.parent());
        var now = current(path).map(node -> node.with(node.mode()));
        var last = rows.stored(path);
        if (!Node.identity(now).equals(Node.identity(last))
                || rows.isInLayer(path)
                || last.filter(node ->
                                node.modeIsExact() && !now.map(Node::mode).equals(Optional.of(node.mode())))
                        .isPresent()) {
            var _ = rows.append(path, now, false, Optional.empty());
        } else if (!now.equals(last)) {
            var _ = rows.amend(path, now.orElseThrow());
        }
    }

    /** So that a file which is brought back gets as private a folder as it had. */
    private void adoptFolders(ProjectPath from) {
        for (var path = from; isInFolder() && !path.equals(ProjectPath.ROOT); path = path.parent()) {
            var folder = found(path).host().filter(Node::isFolder);
            var stored = rows.lastFolderMode(path);
            if (folder.isPresent()
                    && !decided.containsKey(path)
                    && found(path).kind() != FoundOnHost.Kind.SHIELDED
                    && !folder.get()
                            .mode()
                            .and(Mode.FOLDER)
                            .equals(stored.orElse(Mode.FOLDER).and(Mode.FOLDER))) {
                var _ = rows.append(path, folder, false, Optional.empty());
            }
        }
    }

    /** Whether it is a stored database with a write-ahead log that this commit knows nothing of. */
    private boolean hasOtherLog(ProjectPath path) {
        var log = Databases.side(path, Databases.WAL);
        return !isInFolder()
                && !paths.contains(log)
                && rows.stored(path)
                        .filter(file -> file.isFile() && file.size() > 0 && Databases.mayBeOne(file.size()))
                        .isPresent()
                && history.current(log).filter(version -> version.size() > 0).isPresent();
    }
}
