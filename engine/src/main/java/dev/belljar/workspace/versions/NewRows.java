package dev.belljar.workspace.versions;

import dev.belljar.core.Mode;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import java.sql.Types;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rows that one commit adds to a project's history. Migration 13 explains those with the version 0. */
public final class NewRows {
    private record Row(
            VersionRow version,
            Optional<String> runId,
            @Nullable String base,
            @Nullable Long baseModified,
            boolean missed) {}

    private final History history;
    private final Map<ProjectPath, VersionRow> newest;
    private final List<Row> rows = new ArrayList<>();
    private final List<VersionRow> amended = new ArrayList<>();
    private final Set<ProjectPath> changed = new LinkedHashSet<>();
    private final Instant now = Instant.now();

    /** @param paths all that may be asked for, or get a version */
    public NewRows(History history, Collection<ProjectPath> paths) {
        this.history = history;
        this.newest = history.current(paths);
    }

    public Optional<Node> stored(ProjectPath path) {
        return Optional.ofNullable(newest.get(path)).flatMap(VersionRow::node);
    }

    public boolean isInLayer(ProjectPath path) {
        return Optional.ofNullable(newest.get(path))
                .filter(VersionRow::sandboxOnly)
                .isPresent();
    }

    public Optional<Mode> lastFolderMode(ProjectPath path) {
        return Optional.ofNullable(newest.get(path)).flatMap(VersionRow::folder);
    }

    public VersionRow append(ProjectPath path, Optional<Node> node, boolean sandboxOnly, Optional<String> runId) {
        var folder = node.isPresent() ? node.filter(Node::isFolder).map(Node::mode) : lastFolderMode(path);
        var last = newest.get(path);
        var version = new VersionRow(path, last == null ? 1 : last.number() + 1, node, folder, sandboxOnly, now);
        newest.put(path, version);
        changed.add(path);
        rows.add(new Row(version, runId, null, null, false));
        return version;
    }

    /** Adds a version that a real folder does not get. */
    public VersionRow appendMissed(ProjectPath path, Node node) {
        var version = append(path, Optional.of(node), false, Optional.empty());
        rows.set(rows.size() - 1, new Row(version, Optional.empty(), null, null, true));
        return version;
    }

    /** Gives the newest version another time, or makes its mode exact. */
    public VersionRow amend(ProjectPath path, Node node) {
        var version = Optional.ofNullable(newest.get(path)).orElseThrow().with(node);
        newest.put(path, version);
        changed.add(path);
        amended.add(version);
        return version;
    }

    /** Takes all beneath the folder out of the layer. */
    public void clearLayer(ProjectPath folder) {
        for (var version : history.layer(folder)) {
            if (!version.path().equals(folder) && !changed.contains(version.path())) {
                newest.put(version.path(), version);
                var _ = append(version.path(), Optional.empty(), false, Optional.empty());
            }
        }
    }

    /**
     * Keeps a change for run_redo.
     *
     * @param base the {@link Node#identity} of what the run had at the path
     */
    public void setAside(ProjectPath path, Optional<Node> node, String base, String runId) {
        rows.add(new Row(beside(path, node, runId), Optional.of(runId), base, null, false));
    }

    public void noteTime(VersionRow retimed, long before, String runId) {
        var node = retimed.node().map(each -> each.isFile() ? each.withContent("", 0) : each);
        rows.add(new Row(beside(retimed.path(), node, runId), Optional.of(runId), null, before, false));
    }

    /** Returns the content that the rows name. */
    public List<String> write(String account, ProjectLimits limits) {
        if (rows.isEmpty() && amended.isEmpty()) {
            return List.of();
        }
        var handle = history.handle();
        var key = history.key();
        var versions = rows.stream().map(Row::version).toList();
        long revision = history.nextRevision();
        Quota.charge(
                handle,
                account,
                versions,
                rows.stream().anyMatch(row -> row.runId().isPresent()),
                limits);
        SqlBatches.run(
                handle,
                "INSERT INTO versions (project, " + VersionRow.COLUMNS + ", run_id, account, missed_folder, base,"
                        + " base_modified_ns) VALUES (?, " + VersionRow.PLACES + ", ?, ?, ?, ?, ?)",
                rows,
                (batch, row) -> row.version()
                        .bind(batch, key)
                        .bind(VersionRow.NEXT, row.runId().orElse(null))
                        .bind(VersionRow.NEXT + 1, account)
                        .bind(VersionRow.NEXT + 2, row.missed())
                        .bind(VersionRow.NEXT + 3, row.base())
                        .bindBySqlType(VersionRow.NEXT + 4, row.baseModified(), Types.BIGINT));
        SqlBatches.run(
                handle,
                "UPDATE versions SET mode = ?, mode_is_exact = TRUE, modified_ns = ?"
                        + " WHERE project = ? AND path = ? AND version = ?",
                amended,
                (batch, version) -> batch.bind(
                                0, version.node().orElseThrow().mode().bits())
                        .bind(1, version.node().orElseThrow().modified())
                        .bind(2, key.id())
                        .bind(3, version.path().toString())
                        .bind(4, version.number()));
        SqlBatches.run(
                handle,
                "INSERT INTO files (project, " + VersionRow.COLUMNS + ", revision) VALUES (?, " + VersionRow.PLACES
                        + ", ?)"
                        + " ON CONFLICT (project, path) DO UPDATE SET "
                        + (VersionRow.COLUMNS.substring("path, ".length()) + ", revision")
                                .replaceAll("\\w+", "$0 = excluded.$0"),
                changed,
                (batch, path) -> Optional.ofNullable(newest.get(path))
                        .orElseThrow()
                        .bind(batch, key)
                        .bind(VersionRow.NEXT, revision));
        return versions.stream().flatMap(version -> version.blob().stream()).toList();
    }

    private VersionRow beside(ProjectPath path, Optional<Node> node, String runId) {
        var folder = node.filter(Node::isFolder).map(Node::mode);
        return new VersionRow(ProjectPath.of(runId + "/" + path), 0, node, folder, false, now);
    }
}
