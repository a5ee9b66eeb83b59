package dev.belljar.workspace.folder;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.VersionRow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The versions that runs see over a real folder, and that never reach it: what they wrote in dependency folders, and
 * links that could lead out. Whatever the folder itself has got at a path since then shows through. For one visit.
 */
final class SandboxOnlyLayer {
    private final FolderVisit visit;
    private final boolean isEmpty;
    private final Map<ProjectPath, Optional<VersionRow>> versions = new HashMap<>();
    private final Map<ProjectPath, List<String>> names = new HashMap<>();
    private final Set<ProjectPath> loaded = new HashSet<>();

    SandboxOnlyLayer(FolderVisit visit, boolean isEmpty) {
        this.visit = visit;
        this.isEmpty = isEmpty;
    }

    /** What a run sees at a path, where the folder has this. */
    Optional<Node> over(ProjectPath path, Optional<Node> host) throws IOException {
        var version = at(path);
        if (version.isEmpty()
                || (host.filter(Node::isFolder).isPresent()
                        && version.get().node().filter(Node::isFolder).isPresent())
                || (host.isPresent()
                        && visit.folder()
                                .changedAt(path)
                                .isAfter(version.get().createdAt().plusMillis(1)))) {
            return host;
        }
        return version.get().node();
    }

    /** Of what it has in the folder. */
    List<String> names(ProjectPath folder) {
        if (!isEmpty && !isLoaded(folder)) {
            names.keySet().removeIf(folder::holds);
            for (var version : visit.read(history -> history.layer(folder))) {
                versions.put(version.path(), Optional.of(version));
                if (version.node().isPresent() && !version.path().equals(folder)) {
                    names.computeIfAbsent(version.path().parent(), _ -> new ArrayList<>())
                            .add(version.path().name());
                }
            }
            loaded.add(folder);
        }
        return names.getOrDefault(folder, List.of());
    }

    Optional<VersionRow> at(ProjectPath path) {
        if (isEmpty || (!versions.containsKey(path) && isLoaded(path))) {
            return Optional.empty();
        }
        return versions.computeIfAbsent(
                path, _ -> visit.read(history -> history.current(path)).filter(VersionRow::sandboxOnly));
    }

    private boolean isLoaded(ProjectPath path) {
        return loaded.contains(ProjectPath.ROOT) || loaded.contains(path) || path.isBeneathAny(loaded);
    }
}
