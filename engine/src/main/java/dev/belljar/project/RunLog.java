package dev.belljar.project;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.result.ResultIterable;

/** One project's runs, within a transaction. A run is kept while it has a version, or is among the latest. */
record RunLog(Handle handle, ProjectKey key) {
    static final int LATEST_KEPT = 1000;
    static final String HAS_NO_VERSION = "NOT EXISTS (SELECT 1 FROM versions WHERE run_id = project_runs.id)";

    private static final int PAGE = 100;
    private static final int PATHS_PER_RUN = 1000;
    private static final int PATHS_PER_PAGE = 2000;

    record Run(int number, long createdAt, RunFacts facts, int changed) {
        String id() {
            return facts.runId();
        }
    }

    Optional<Run> find(String id) {
        return select("id = ?", id, 1).findOne();
    }

    Optional<Run> latestThatChangedFiles(int before) {
        return select("changed > 0 AND number < ?", before, 1).findOne();
    }

    List<Version> versions(Run run, int limit) {
        return handle.select(
                        "SELECT " + Version.COLUMNS + " FROM versions WHERE run_id = ? ORDER BY path LIMIT ?",
                        run.id(),
                        limit)
                .map(Version::read)
                .list();
    }

    /** The paths whose versions a real folder never got. */
    Set<ProjectPath> missed(Run run) {
        return handle.select("SELECT path FROM versions WHERE run_id = ? AND missed_folder", run.id())
                .mapTo(String.class)
                .map(ProjectPath::of)
                .set();
    }

    Page<RunRecord> page(int before) {
        var fetched = select("number < ?", before, PAGE + 1).list();
        var records = new ArrayList<RunRecord>();
        for (int paths = 0; records.size() < Math.min(PAGE, fetched.size()) && paths < PATHS_PER_PAGE; ) {
            records.add(record(fetched.get(records.size())));
            paths += records.getLast().paths().size();
        }
        Function<RunRecord, Object> position =
                record -> fetched.get(records.indexOf(record)).number();
        return new Page<>(
                records,
                position,
                records.size() < fetched.size() ? Optional.of(position.apply(records.getLast())) : Optional.empty());
    }

    /** Returns the account of the old run that made way for it, if one did. */
    Optional<String> add(String account, RunFacts facts, int changed, long now) {
        int number = 1
                + handle.select("SELECT COALESCE(MAX(number), 0) FROM project_runs WHERE project = ?", key.id())
                        .mapTo(Integer.class)
                        .one();
        handle.execute(
                "INSERT INTO project_runs (project, number, id, account, created_at, language, exit_code, ended_by,"
                        + " changed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                key.id(),
                number,
                facts.runId(),
                account,
                now,
                facts.language(),
                facts.exitCode(),
                facts.endedBy(),
                changed);
        return handle.select(
                        "DELETE FROM project_runs WHERE project = ? AND number = ? AND " + HAS_NO_VERSION
                                + " RETURNING account",
                        key.id(),
                        number - LATEST_KEPT)
                .mapTo(String.class)
                .findOne();
    }

    private RunRecord record(Run run) {
        var facts = run.facts();
        var versions = run.changed() == 0 ? List.<Version>of() : versions(run, PATHS_PER_RUN);
        return new RunRecord(
                run.id(),
                Instant.ofEpochMilli(run.createdAt()).toString(),
                facts.language(),
                facts.exitCode(),
                facts.endedBy(),
                run.changed(),
                versions.stream().map(version -> version.path().toString()).toList());
    }

    private ResultIterable<Run> select(String condition, Object value, int limit) {
        return handle.select(
                        "SELECT number, created_at, id, language, exit_code, ended_by, changed FROM project_runs"
                                + " WHERE project = ? AND " + condition + " ORDER BY number DESC LIMIT ?",
                        key.id(),
                        value,
                        limit)
                .map((row, _) -> new Run(
                        row.getInt(1),
                        row.getLong(2),
                        new RunFacts(row.getString(3), row.getString(4), row.getInt(5), row.getString(6)),
                        row.getInt(7)));
    }
}
