package dev.belljar.workspace.versions;

import dev.belljar.workspace.host.FolderScan;
import dev.belljar.workspace.path.ProjectPath;
import java.util.Optional;
import java.util.Set;

/** How far a working copy has followed its project. */
public final class SyncPoint {
    public final FolderScan scan = new FolderScan();
    private Optional<History.Revision> seen = Optional.empty();

    /** Moves to the present, and returns the paths with newer rows. Empty at first, and after an erasure. */
    public Optional<Set<ProjectPath>> advance(History history) {
        var last = seen;
        var now = history.revision();
        seen = Optional.of(now);
        return last.filter(old ->
                        old.first() == now.first() && old.exists() == now.exists() && old.latest() <= now.latest())
                .map(old -> old.equals(now) ? Set.of() : history.changedAfter(old.latest()));
    }
}
