package dev.belljar.workspace.versions;

import dev.belljar.core.Mode;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A committed version that has yet to reach a real folder.
 *
 * @param node what the folder is to have
 * @param old the {@link Node#identity} of what it may replace
 * @param oldModifiedNanos that file's time, which tells it from one that the user has since changed back
 * @param oldMode likewise; empty if it is not known
 * @param prepared whether it is a new file that was once whole under its temporary name
 */
public record PendingWrite(
        VersionRow version,
        Optional<Node> node,
        String old,
        long oldModifiedNanos,
        Optional<Mode> oldMode,
        boolean prepared) {
    public static PendingWrite over(Optional<Node> found, VersionRow version) {
        return new PendingWrite(
                version,
                version.node().filter(_ -> !version.sandboxOnly()),
                Node.identity(found),
                found.map(Node::modified).orElse(0L),
                found.map(Node::mode),
                false);
    }

    public ProjectPath path() {
        return version.path();
    }

    public boolean wasFolder() {
        return old.equals(Node.FOLDER);
    }

    public boolean isFolder() {
        return node.filter(Node::isFolder).isPresent();
    }

    /** The first of the two steps in which a folder and a file change places. */
    public PendingWrite removal() {
        return new PendingWrite(version, Optional.empty(), old, oldModifiedNanos, oldMode, false);
    }

    public PendingWrite creation() {
        return new PendingWrite(version, node, "", 0, Optional.empty(), prepared);
    }

    public static List<PendingWrite> all(History history) {
        return history.handle()
                .select(
                        "SELECT " + VersionRow.COLUMNS + ", old_sha256, old_modified_ns, prepared,"
                                + " (SELECT mode FROM versions old WHERE old.project = versions.project AND old.path = versions.path"
                                + " AND old.version = versions.version - 1 AND old.mode_is_exact)"
                                + " FROM pending_writes JOIN versions USING (project, path)"
                                + " WHERE project = ? AND version = owed_version ORDER BY path",
                        history.key().id())
                .map((row, context) -> {
                    var version = VersionRow.read(row, context);
                    return new PendingWrite(
                            version,
                            version.node().filter(_ -> !version.sandboxOnly()),
                            Objects.toString(row.getString(VersionRow.NEXT), ""),
                            row.getLong(VersionRow.NEXT + 1),
                            row.getObject(VersionRow.NEXT + 3) == null
                                    ? Optional.empty()
                                    : Optional.of(new Mode(row.getInt(VersionRow.NEXT + 3))),
                            row.getBoolean(VersionRow.NEXT + 2));
                })
                .list();
    }

    public static int notePrepared(History history, List<ProjectPath> paths) {
        SqlBatches.run(
                history.handle(),
                "UPDATE pending_writes SET prepared = TRUE WHERE project = ? AND path = ?",
                paths,
                (row, path) -> row.bind(0, history.key().id()).bind(1, path.toString()));
        return paths.size();
    }

    public static int finish(History history, List<VersionRow> missed) {
        SqlBatches.run(
                history.handle(),
                "UPDATE versions SET missed_folder = TRUE WHERE project = ? AND path = ? AND version = ?",
                missed,
                (row, version) -> row.bind(0, history.key().id())
                        .bind(1, version.path().toString())
                        .bind(2, version.number()));
        return record(history, List.of());
    }

    /** Puts these in the place of the project's earlier ones, which have had their turn. */
    public static int record(History history, List<PendingWrite> writes) {
        String project = history.key().id();
        history.handle().execute("DELETE FROM pending_writes WHERE project = ?", project);
        SqlBatches.run(
                history.handle(),
                "INSERT INTO pending_writes (project, path, old_sha256, old_modified_ns, owed_version)"
                        + " VALUES (?, ?, ?, ?, ?)",
                writes,
                (row, write) -> row.bind(0, project)
                        .bind(1, write.path().toString())
                        .bind(2, write.old().isEmpty() ? null : write.old())
                        .bind(3, write.oldModifiedNanos())
                        .bind(4, write.version().number()));
        return writes.size();
    }
}
