package dev.belljar.workspace.folder;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileEntry;
import dev.belljar.workspace.versions.FileTree;
import dev.belljar.workspace.versions.History;
import dev.belljar.workspace.versions.Page;
import dev.belljar.workspace.versions.VersionRow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/** One page of a real folder's files, each with the version that has its content, if one does. It stores nothing. */
final class FolderListing implements FileTree.Visitor {
    /** A page ends early once this much has been hashed. */
    private static final long BYTES_PER_PAGE = 1L << 30;

    private final FolderVisit visit;
    private final ProjectPath under;
    private final ProjectPath after;
    private final TreeMap<ProjectPath, Optional<Node>> fetched = new TreeMap<>();

    FolderListing(FolderVisit visit, ProjectPath under, ProjectPath after) {
        this.visit = visit;
        this.under = under;
        this.after = after;
    }

    Page<FileEntry> page(boolean includeDeleted) {
        new FolderTree(visit, after).walk(under, under, this);
        if (includeDeleted) {
            visit.read(history -> history.files(under, after, true, History.PAGE + 1))
                    .forEach(version -> fetched.putIfAbsent(version.path(), Optional.empty()));
        }
        var paths = List.copyOf(fetched.keySet());
        var stored = visit.read(history -> history.current(paths));
        var entries = new ArrayList<FileEntry>();
        int used = 0;
        for (long bytes = 0; used < Math.min(History.PAGE, paths.size()) && bytes < BYTES_PER_PAGE; used++) {
            var path = paths.get(used);
            var newest = Optional.ofNullable(stored.get(path));
            var file = fetched.getOrDefault(path, Optional.empty());
            if (file.isPresent()) {
                entries.add(present(path, file.get(), newest));
                bytes += entries.getLast().sha256() == null ? 0 : file.get().size();
            } else if (isGone(path)) {
                int version = newest.filter(last -> last.node().isEmpty())
                        .map(VersionRow::number)
                        .orElse(0);
                entries.add(new FileEntry(path.toString(), version, 0, null, true, null));
            }
        }
        return new Page<>(
                entries, FileEntry::path, used < paths.size() ? Optional.of(paths.get(used - 1)) : Optional.empty());
    }

    @Override
    public boolean enters(ProjectPath folder) {
        return true;
    }

    @Override
    public boolean entry(ProjectPath path, Node node) {
        if (!node.isFolder() && !GitView.holds(path)) {
            fetched.put(path, Optional.of(node));
        }
        return fetched.size() <= History.PAGE;
    }

    private FileEntry present(ProjectPath path, Node node, Optional<VersionRow> newest) {
        var sha256 = visit.sha256(path, node);
        int version = newest.filter(last ->
                        sha256.isPresent() && last.leaf().map(Node::sha256).equals(sha256))
                .map(VersionRow::number)
                .orElse(0);
        return new FileEntry(
                path.toString(),
                version,
                node.size(),
                sha256.orElse(null),
                false,
                node.isLink() ? node.content() : null);
    }

    /** The walk also passes over files that are there, such as .env. */
    private boolean isGone(ProjectPath path) {
        try {
            return !visit.rules().hides(path)
                    && visit.folder()
                            .node(path)
                            .filter(node -> !node.isFolder())
                            .isEmpty();
        } catch (IOException e) {
            return e instanceof Obstacle.Met;
        }
    }
}
