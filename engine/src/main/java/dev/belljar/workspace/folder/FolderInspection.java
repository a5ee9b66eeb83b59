package dev.belljar.workspace.folder;

import dev.belljar.core.ErrorCode;
import dev.belljar.store.BlobIntake;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FoundOnHost;
import dev.belljar.workspace.versions.VersionRow;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Finds what a real folder has at the paths of one commit, and takes into the intake whatever the store lacks of it. */
final class FolderInspection {
    private static final int READ_ATTEMPTS = 3;
    private static final Obstacle RESTLESS = new Obstacle(
            ErrorCode.BUSY, "another program keeps writing the folder's file, so that cannot be stored first", "");

    private final FolderVisit visit;
    private final HostFolder folder;
    private final BlobIntake intake;
    private final Map<ProjectPath, FoundOnHost> found = new HashMap<>();

    FolderInspection(FolderVisit visit, BlobIntake intake) {
        this.visit = visit;
        this.folder = visit.folder();
        this.intake = intake;
    }

    Map<ProjectPath, FoundOnHost> of(Collection<ProjectPath> paths, Set<ProjectPath> removing) {
        var own = Set.copyOf(paths);
        var all = new TreeSet<>(ProjectPath.withFolders(paths));
        all.remove(ProjectPath.ROOT);
        var stored = visit.read(history -> history.current(all));
        var layer = visit.layer();
        for (var path : all) {
            try {
                var newest = Optional.ofNullable(stored.get(path));
                found.put(path, inspect(path, newest, layer, own, removing.contains(path)));
            } catch (IOException e) {
                found.put(path, FoundOnHost.blocked(Obstacle.of(e)));
            }
        }
        return found;
    }

    /** By content: an edit can leave a file's size and time as they were. */
    Node take(ProjectPath path, Node file, Optional<Node> stored) throws IOException {
        if (!file.isFile()) {
            return file;
        }
        var same = stored.filter(old -> old.isFile() && old.size() == file.size());
        if (same.isPresent() && same.get().content().equals(folder.sha256(path))) {
            return file.withContent(same.get().content(), file.size());
        }
        var limit = visit.limits().fileSize();
        var tooLarge = new Obstacle.Met(new Obstacle(
                ErrorCode.TOO_LARGE,
                "the folder's file is larger than " + limit
                        + ", the limit of max-file-size, and what cannot be stored first is never replaced",
                ""));
        if (file.size() > limit.bytes()) {
            throw tooLarge;
        }
        try (var content = Channels.newInputStream(folder.open(path))) {
            var blob = intake.add(content, limit).orElseThrow(() -> tooLarge);
            return file.withContent(blob.sha256(), blob.size());
        }
    }

    private FoundOnHost inspect(
            ProjectPath path, Optional<VersionRow> newest, SandboxOnlyLayer layer, Set<ProjectPath> own, boolean mayGo)
            throws IOException {
        if (visit.rules().hides(path)) {
            return FoundOnHost.blocked(Obstacle.OWN);
        }
        var parent = found.get(path.parent());
        if (parent != null && parent.obstacle().isPresent()) {
            return FoundOnHost.blocked(parent.obstacle().get());
        }
        boolean isOnHost =
                parent == null || parent.host().filter(Node::isFolder).isPresent();
        boolean isSeen =
                parent == null || parent.current().filter(Node::isFolder).isPresent();
        var host = isOnHost ? folder.node(path) : Optional.<Node>empty();
        var current = !isSeen
                ? Optional.<Node>empty()
                : newest.filter(VersionRow::sandboxOnly).isPresent() ? layer.over(path, host) : host;
        boolean isShielded = (parent != null && parent.kind() == FoundOnHost.Kind.SHIELDED)
                || FolderRules.isDependency(path.name())
                || host.filter(link -> link.isLink() && visit.leadsOut(path, link.content()))
                        .isPresent()
                || isVenv(path, current, layer, own);
        var result = FoundOnHost.of(host);
        if (own.contains(path) && isOnHost && current.equals(host)) {
            var stored = newest.flatMap(VersionRow::node);
            if (!isShielded) {
                result = inspectHost(path, stored, own);
            } else if (host.filter(Node::isFile).isPresent()) {
                // The folder keeps it, so it need not be stored for the sake of a removal.
                var file = host.get();
                result = FoundOnHost.of(Optional.of(
                        mayGo ? file.withContent(folder.sha256(path), file.size()) : take(path, file, stored)));
            }
        } else {
            result = result.showing(current);
        }
        if (mayGo && current.filter(Node::isFolder).isPresent()) {
            result = result.holding(children(path, host, layer));
        }
        return isShielded ? result.as(FoundOnHost.Kind.SHIELDED) : result;
    }

    private boolean isVenv(ProjectPath path, Optional<Node> current, SandboxOnlyLayer layer, Set<ProjectPath> own)
            throws IOException {
        var mark = path.child(FolderRules.VENV_MARK);
        return own.contains(mark)
                || (current.filter(Node::isFolder).isPresent()
                        && (layer.at(mark).flatMap(VersionRow::node).isPresent() || visit.exists(mark)));
    }

    /** A link that the layer hides is still there, so its folder cannot go. */
    private List<String> children(ProjectPath path, Optional<Node> host, SandboxOnlyLayer layer) throws IOException {
        var names = new TreeSet<>(layer.names(path));
        if (host.filter(Node::isFolder).isPresent()) {
            for (var child : folder.children(path)) {
                if (layer.at(child).isEmpty()
                        || layer.over(child, folder.node(child)).isPresent()) {
                    names.add(child.name());
                }
            }
        }
        return List.copyOf(names);
    }

    private FoundOnHost inspectHost(ProjectPath path, Optional<Node> stored, Set<ProjectPath> own) throws IOException {
        var databases = visit.databases();
        if (databases.isSideOfOpenOne(path)) {
            return FoundOnHost.held(Databases.IN_USE, Optional.empty());
        }
        boolean isDatabase = databases.isOne(path);
        var held = isDatabase ? databases.obstacle(path, own) : Optional.<Obstacle>empty();
        if (held.isPresent()) {
            return FoundOnHost.held(held.get(), takeSnapshot(path));
        }
        for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
            var before = folder.stat(path);
            var node = folder.node(path);
            if (node.filter(Node::isFile).isEmpty()) {
                return FoundOnHost.of(node);
            }
            var file = take(path, node.get(), stored);
            if (HostFolder.isUnchanged(before, folder.stat(path))) {
                return FoundOnHost.of(Optional.of(file))
                        .as(isDatabase ? FoundOnHost.Kind.DATABASE : FoundOnHost.Kind.ORDINARY);
            }
        }
        return FoundOnHost.blocked(RESTLESS);
    }

    private Optional<Node> takeSnapshot(ProjectPath path) {
        try {
            var file = HostFolder.file(folder.requireFile(path));
            var snapshot = visit.databases().snapshot(path, intake);
            if (snapshot.isEmpty()) {
                return Optional.empty();
            }
            try (var content = Channels.newInputStream(snapshot.get())) {
                return intake.add(content, visit.limits().fileSize())
                        .map(blob -> file.withContent(blob.sha256(), blob.size()));
            }
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
