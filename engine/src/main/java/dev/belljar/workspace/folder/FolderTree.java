package dev.belljar.workspace.folder;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.workspace.host.FileNames;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileTree;
import dev.belljar.workspace.versions.SyncPoint;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.NoSuchFileException;
import java.util.HashSet;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;

/** Walks a real folder, with its layer over it. */
final class FolderTree implements FileTree {
    /** One walk may look at this many times as many names as a run may have files. */
    private static final int NAMES_PER_FILE = 20;

    private static final int LEAST_NAMES = 10_000;

    /** @param isInBulk whether it has entered a repository or a dependency folder */
    private record Walk(ProjectPath asked, Visitor visitor, boolean isInBulk) {}

    private final FolderVisit visit;
    private final HostFolder folder;
    private final FolderRules rules;
    private final SandboxOnlyLayer layer;
    private final ProjectPath after;
    private final long namesInOneFolder;
    private long namesLeft;

    /** @param after only later paths are shown */
    FolderTree(FolderVisit visit, ProjectPath after) {
        this.visit = visit;
        this.folder = visit.folder();
        this.rules = visit.rules();
        this.layer = visit.layer();
        this.after = after;
        this.namesInOneFolder = Math.max(LEAST_NAMES, 2L * visit.limits().mirrorFiles());
        this.namesLeft =
                Math.max(LEAST_NAMES, (long) NAMES_PER_FILE * visit.limits().mirrorFiles());
    }

    @Override
    public void walk(ProjectPath start, ProjectPath asked, Visitor visitor) {
        var walk = new Walk(asked, visitor, FolderRules.isDependency(start) || GitView.holds(start));
        if (start.equals(ProjectPath.ROOT)) {
            var _ = folder(start, walk, true);
        } else if (rules.hidesFromRuns(start) && !asked.equals(ProjectPath.ROOT)) {
            visitor.skipped(start, Obstacle.OWN);
        } else {
            node(start, walk).ifPresent(node -> {
                if (!node.isFolder()) {
                    var _ = start.compareTo(after) <= 0 || visitor.entry(start, node);
                } else {
                    var _ = visitor.enters(start) ? folder(start, walk, true) : visitor.entry(start, node);
                }
            });
        }
    }

    @Override
    public Optional<Set<ProjectPath>> changedSince(SyncPoint syncPoint, Set<ProjectPath> passedOver) {
        var stored = visit.read(syncPoint::advance);
        var outside = syncPoint.scan.changes(
                folder, path -> !passedOver.contains(path) && !rules.hidesFromRuns(path), 2 * namesInOneFolder);
        outside.ifPresent(paths -> stored.ifPresent(paths::addAll));
        return outside.filter(_ -> stored.isPresent());
    }

    /** Shows a folder and what is in it. Returns whether to go on. */
    private boolean folder(ProjectPath path, Walk outer, boolean isStart) {
        var visitor = outer.visitor();
        boolean asks = !isStart && !outer.isInBulk();
        boolean isBulky = FolderRules.isDependency(path.name()) || path.name().equals(GitView.NAME);
        if (asks && isBulky && !FolderRules.namesItsKind(outer.asked(), path.name())) {
            visitor.bulky(path);
            return true;
        }
        Set<String> listed;
        try {
            listed = names(path, visitor);
        } catch (IOException e) {
            visitor.skipped(path, Obstacle.of(e));
            return true;
        }
        boolean isVenv = listed.contains(FolderRules.VENV_MARK) && !path.equals(ProjectPath.ROOT);
        if (asks && isVenv && !isBulky) {
            visitor.bulky(path);
            return true;
        }
        var walk = new Walk(outer.asked(), visitor, outer.isInBulk() || isBulky || isVenv);
        if (!path.equals(ProjectPath.ROOT)
                && !node(path, walk)
                        .filter(Node::isFolder)
                        .map(node -> visitor.entry(path, node))
                        .orElse(true)) {
            return false;
        }
        var names = new PriorityQueue<>(ProjectPath::compare);
        names.addAll(listed);
        for (String name = names.poll(); name != null; name = names.poll()) {
            if (name.endsWith("/")) {
                if (!folder(path.child(name.substring(0, name.length() - 1)), walk, false)) {
                    return false;
                }
                continue;
            }
            var child = path.child(name);
            var node = isPassed(child) ? Optional.<Node>empty() : node(child, walk);
            if (node.isEmpty()) {
                continue;
            }
            if (node.get().isFolder() && visitor.enters(child)) {
                // Its files sort under this longer name: "a.txt" comes between "a" and "a/b".
                names.add(name + "/");
            } else if (child.compareTo(after) > 0 && !visitor.entry(child, node.get())) {
                return false;
            }
        }
        return true;
    }

    /** Whether an earlier page had it, and all that may lie beneath it. */
    private boolean isPassed(ProjectPath path) {
        return !after.equals(ProjectPath.ROOT) && ProjectPath.compare(path + "0", after.toString()) <= 0;
    }

    /** Empty if there is nothing that this walk may show. */
    private Optional<Node> node(ProjectPath path, Walk walk) {
        if (rules.hidesFromRuns(path)) {
            walk.visitor().unnamed(path);
            return Optional.empty();
        }
        try {
            var excess = path.excess();
            if (excess.isPresent()) {
                throw new Obstacle.Met(Obstacle.forbidden("it " + excess.get()));
            }
            var host = host(path);
            var node = layer.over(path, host);
            boolean isSecret =
                    FolderRules.isSecret(path.name()) && !FolderRules.namesItsKind(walk.asked(), path.name());
            if (node.isPresent()
                    && node.equals(host)
                    && (isSecret || (GitView.holds(path) && !GitView.shows(path, node.get())))) {
                walk.visitor().unnamed(path);
                return Optional.empty();
            }
            return node.equals(host) ? node.map(own -> VenvView.interpreter(path, own, visit)) : node;
        } catch (IOException e) {
            walk.visitor().skipped(path, Obstacle.of(e));
            return Optional.empty();
        }
    }

    private Optional<Node> host(ProjectPath path) throws IOException {
        try {
            return folder.node(path);
        } catch (Obstacle.Met e) {
            // The layer may have a folder where the host has a file or a link.
            if (Obstacle.of(e).isOfShape() && layer.at(path).isPresent()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private Set<String> names(ProjectPath path, Visitor visitor) throws IOException {
        var names = new HashSet<>(layer.names(path));
        try (var entries = folder.enter(path).newDirectoryStream(HostFolder.ITSELF)) {
            for (var entry : entries) {
                if (--namesLeft < 0 || names.size() >= namesInOneFolder) {
                    throw new BelljarException(
                            ErrorCode.TOO_LARGE,
                            "The project has too many files and folders to look through; the limit was reached in "
                                    + path.child(".").quoted() + ". Name smaller folders, or single files.");
                }
                String name = FileNames.toText(entry);
                if (name.indexOf('\uFFFD') < 0 || FileNames.toPath(name).equals(entry.getFileName())) {
                    names.add(name);
                } else {
                    visitor.skipped(path.child(name), Obstacle.NOT_UTF_8);
                }
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(e.getMessage(), e);
        } catch (NoSuchFileException | Obstacle.Met e) {
            if (layer.at(path).isEmpty()) {
                throw e;
            }
        }
        return names;
    }
}
