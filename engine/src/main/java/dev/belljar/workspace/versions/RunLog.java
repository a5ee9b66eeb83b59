package dev.belljar.workspace.versions;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultIterable;

/**
 * One project's list, within a transaction. Its rows are those of the record of runs, and the ledger writes them. A run
 * stays listed while it has a version, or is among the latest.
 */
public record RunLog(Handle handle, ProjectKey key) {
    static final int LATEST_KEPT = 1000;
    static final String NEWEST_FIRST = " ORDER BY listed_us DESC, id DESC";

    private static final String LISTED = VersionRow.NO_FOLDER + " AND NOT sandbox_only";
    private static final int PAGE = 100;
    private static final int PATHS_PER_RUN = 1000;
    private static final int PATHS_PER_PAGE = 2000;

    public record Run(
            String id,
            long micros,
            String language,
            int exitCode,
            String endedBy,
            int changed,
            int unlisted,
            boolean undone,
            boolean setAside) {
        public RunPosition position() {
            return new RunPosition(micros, id);
        }
    }

    /**
     * A change that was set aside.
     *
     * @param base the {@link Node#identity} of what the change was made on
     */
    public record Aside(ProjectPath path, Optional<Node> node, String base) {
        /** Such a change has no content of its own. */
        public boolean isOfModeAlone() {
            return node.filter(file -> file.isFile() && file.content().isEmpty())
                    .isPresent();
        }
    }

    /** A change of a time alone. */
    public record Retiming(ProjectPath path, long before, long after) {}

    /** Takes runs off their lists, and returns how many. One whose details have gone too has nothing left to keep. */
    static int strike(Handle handle, RowFilter listed) {
        return listed.and("size = 0").delete(handle) + listed.update(handle, "listed = FALSE");
    }

    public Optional<Run> find(String id) {
        return select("id = ?", key.id(), id).findOne();
    }

    public Optional<Run> latestThatChangedFiles(RunPosition before) {
        return earlier("changed > 0", before, 1).findOne();
    }

    /** Whether a later run has changed files, and is not undone. */
    public boolean hasLaterChanges(Run run) {
        return select(
                        "changed > unlisted AND NOT undone AND (listed_us, id) > (?, ?) LIMIT 1",
                        key.id(),
                        run.micros(),
                        run.id())
                .findOne()
                .isPresent();
    }

    /** The latest that it made of each path. A redo makes them again. */
    public List<VersionRow> versions(Run run) {
        var latest = new LinkedHashMap<ProjectPath, VersionRow>();
        handle.select(
                        "SELECT " + VersionRow.COLUMNS
                                + " FROM versions WHERE run_id = ? AND version > 0 ORDER BY path, version",
                        run.id())
                .map(VersionRow::read)
                .forEach(version -> latest.put(version.path(), version));
        return List.copyOf(latest.values());
    }

    public List<Aside> aside(Run run) {
        return beside(run, "base", (version, row) -> new Aside(version.path(), version.node(), row));
    }

    public List<Retiming> times(Run run) {
        return beside(
                run,
                "base_modified_ns",
                (version, before) -> new Retiming(
                        version.path(),
                        Long.parseLong(before),
                        version.node().orElseThrow().modified()));
    }

    /** Once the run's row and its versions are written. */
    public void noteCommit(String id) {
        note(id, "set_aside = EXISTS (SELECT 1 FROM versions WHERE run_id = runs.id AND base IS NOT NULL)");
    }

    public void noteUndo(String id) {
        handle.execute("UPDATE runs SET undone = (changed > 0 OR NOT set_aside) WHERE id = ?", id);
    }

    public void noteRedo(String id) {
        note(id, "undone = FALSE, set_aside = FALSE");
    }

    private void note(String id, String state) {
        String paths = "(SELECT COUNT(DISTINCT path) FROM versions WHERE run_id = runs.id AND version > 0";
        handle.execute(
                "UPDATE runs SET changed = " + paths + "), unlisted = " + paths + " AND NOT (" + LISTED + ")), " + state
                        + " WHERE id = ?",
                id);
    }

    private <T> List<T> beside(Run run, String column, BiFunction<VersionRow, String, T> reader) {
        return handle.select(
                        "SELECT " + VersionRow.COLUMNS + ", " + column + " FROM versions WHERE run_id = ? AND " + column
                                + " IS NOT NULL ORDER BY path",
                        run.id())
                .map((row, context) -> {
                    var version = VersionRow.read(row, context);
                    var path = ProjectPath.of(
                            version.path().toString().substring(run.id().length() + 1));
                    return reader.apply(version.at(path), row.getString(VersionRow.NEXT));
                })
                .list();
    }

    /** The paths whose versions a real folder never got. */
    public Set<ProjectPath> missed(Run run) {
        return handle.select("SELECT path FROM versions WHERE run_id = ? AND missed_folder", run.id())
                .mapTo(String.class)
                .map(ProjectPath::of)
                .set();
    }

    public Page<RunRecord> page(RunPosition before) {
        var fetched = earlier("TRUE", before, PAGE + 1).list();
        var records = new ArrayList<RunRecord>();
        for (int paths = 0; records.size() < Math.min(PAGE, fetched.size()) && paths < PATHS_PER_PAGE; ) {
            records.add(record(fetched.get(records.size())));
            paths += records.getLast().paths().size();
        }
        Function<RunRecord, Object> position =
                record -> fetched.get(records.indexOf(record)).position();
        return new Page<>(
                records,
                position,
                records.size() < fetched.size() ? Optional.of(position.apply(records.getLast())) : Optional.empty());
    }

    /** Charges for runs that have just been listed. As many old ones make way; past the quota, so do the new. */
    public void admit(String account, List<String> ids, int quota) {
        drop(
                "SELECT id FROM runs WHERE project = :of AND listed" + NEWEST_FIRST + " LIMIT " + ids.size()
                        + " OFFSET " + LATEST_KEPT,
                key.id());
        long excess = Quota.addRecords(handle, account, ids.size()) - quota;
        if (excess > 0) {
            drop("<of>", ids.reversed().stream().limit(excess).toList());
        }
        if (excess < ids.size()) {
            key.insert(handle);
        }
    }

    /** Spares those that have a version. */
    private void drop(String ids, Object of) {
        var runs = new RowFilter("runs", "id IN (" + ids + ") AND listed", Map.of("of", of))
                .and("NOT EXISTS (SELECT 1 FROM versions WHERE run_id = runs.id)");
        runs.query(handle, "SELECT account, id" + runs.from())
                .map((row, _) -> Map.entry(row.getString(1), row.getString(2)))
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())))
                .forEach((account, its) -> Quota.addRecords(
                        handle, account, -strike(handle, new RowFilter("runs", "id IN (<ids>)", Map.of("ids", its)))));
    }

    private RunRecord record(Run run) {
        int listed = run.changed() - run.unlisted();
        var paths = listed == 0
                ? List.<String>of()
                : handle.select(
                                "SELECT DISTINCT path FROM versions WHERE run_id = ? AND version > 0 AND " + LISTED
                                        + " ORDER BY path LIMIT ?",
                                run.id(),
                                PATHS_PER_RUN)
                        .mapTo(String.class)
                        .list();
        return new RunRecord(
                run.id(),
                Instant.ofEpochMilli(run.micros() / 1000).toString(),
                run.language(),
                run.exitCode(),
                run.endedBy(),
                listed,
                paths,
                run.undone(),
                run.setAside());
    }

    private ResultIterable<Run> earlier(String condition, RunPosition than, int limit) {
        return select(
                condition + " AND (listed_us, id) < (?, ?)" + NEWEST_FIRST + " LIMIT " + limit,
                key.id(),
                than.micros(),
                than.id());
    }

    private ResultIterable<Run> select(String condition, Object... values) {
        return handle.select(
                        "SELECT id, listed_us, language, exit_code, ended_by, changed, unlisted, undone, set_aside FROM runs"
                                + " WHERE project = ? AND listed AND " + condition,
                        values)
                .map((row, _) -> new Run(
                        row.getString(1),
                        row.getLong(2),
                        row.getString(3),
                        row.getInt(4),
                        row.getString(5),
                        row.getInt(6),
                        row.getInt(7),
                        row.getBoolean(8),
                        row.getBoolean(9)));
    }
}
