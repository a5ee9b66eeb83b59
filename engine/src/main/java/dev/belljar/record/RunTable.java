package dev.belljar.record;

import static dev.belljar.workspace.versions.RunPosition.micros;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Json;
import dev.belljar.workspace.versions.Page;
import dev.belljar.workspace.versions.RunPosition;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;

/** The rows of runs, within a transaction. What is removed here is their details: one that its project lists stays so. */
record RunTable(Handle handle) {
    /** How many rows go at a time, so that no transaction is long. */
    static final int BATCH = 200;

    /** Its share of the indexes. */
    private static final int ROW_OVERHEAD = 512;

    private static final String OLDEST_FIRST = " ORDER BY ended_us, id LIMIT " + BATCH;

    private record Sized(String id, String account, long size) {}

    /** Each keeps the retention of the process that wrote it, so a command with other settings cannot cut that short. */
    void add(List<RunEntry> entries, Duration retention, ByteSize room) {
        var added = new TreeMap<String, Long>();
        var rows = handle.prepareBatch("""
                INSERT INTO runs (id, account, user_id, project, ended_us, expires_at, size, summary, content,
                listed, listed_us, language, exit_code, ended_by)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""");
        for (var entry : entries) {
            var run = entry.summary();
            byte[] summary = Json.bytes(run);
            byte[] content = StoredJson.write(entry.content());
            long size = (long) ROW_OVERHEAD + summary.length + content.length;
            var ended = entry.endedAt();
            rows.add(
                    run.runId(),
                    run.account(),
                    Objects.toString(run.user(), ""),
                    entry.projectId(),
                    micros(ended),
                    ended.plus(retention).toEpochMilli(),
                    size,
                    new String(summary, UTF_8),
                    new String(content, UTF_8),
                    entry.listedAt().isPresent(),
                    micros(entry.listedAt().orElse(ended)),
                    run.language(),
                    run.exitCode(),
                    run.endedBy());
            added.merge(run.account(), size, Long::sum);
        }
        var _ = rows.execute();
        var listed = entries.stream().filter(entry -> entry.listedAt().isPresent());
        for (var some : listed.collect(
                        Collectors.groupingBy(RunEntry::projectId, LinkedHashMap::new, Collectors.toList()))
                .values()) {
            var ids = some.stream().map(RunEntry::id).toList();
            some.getFirst().project().orElseThrow().admitRuns(handle, ids);
        }
        added.forEach((account, size) -> makeWay(account, Total.RUNS.add(handle, account, size) - room.bytes()));
    }

    /** Now, or else just after the project's latest run, so that no clock can put its commits out of order. */
    Instant nextInList(String projectId) {
        long latest = handle.select(
                        "SELECT COALESCE(MAX(listed_us), 0) FROM runs WHERE project = ? AND listed", projectId)
                .mapTo(Long.class)
                .one();
        return Instant.EPOCH.plus(Math.max(micros(Instant.now()), latest + 1), ChronoUnit.MICROS);
    }

    boolean hasVersions(String id) {
        return handle.select("SELECT EXISTS (SELECT 1 FROM versions WHERE run_id = ?)", id)
                .mapTo(Boolean.class)
                .one();
    }

    /** Newest first. */
    Page<RunSummary> page(RunFilter filter, Optional<String> cursor, int size) {
        var after = RunPosition.of(cursor);
        var fetched = handle.select(
                        "SELECT summary FROM runs WHERE size > 0 AND " + filter.condition()
                                + " AND expires_at > ? AND ended_us <= ? AND (ended_us < ? OR id < ?)"
                                + " ORDER BY ended_us DESC, id DESC LIMIT ?",
                        filter.values(System.currentTimeMillis(), after.micros(), after.micros(), after.id(), size + 1))
                .map((row, _) -> StoredJson.read(row.getString(1), RunSummary.class))
                .list();
        return Page.of(fetched, size, run -> new RunPosition(micros(Instant.parse(run.createdAt())), run.runId()));
    }

    /** Without its receipt. */
    Optional<RunDetail> find(RunFilter filter, String id) {
        return handle.select(
                        "SELECT summary, content FROM runs WHERE size > 0 AND " + filter.condition()
                                + " AND id = ? AND expires_at > ?",
                        filter.values(id, System.currentTimeMillis()))
                .map((row, _) -> new RunDetail(
                        StoredJson.read(row.getString(1), RunSummary.class),
                        StoredJson.read(row.getString(2), RunContent.class),
                        null))
                .findOne();
    }

    List<ListedRun> withStates(List<RunSummary> runs) {
        var ids = runs.stream().map(RunSummary::runId).toList();
        var undone = having("undone", ids);
        var setAside = having("set_aside", ids);
        return runs.stream()
                .map(run -> new ListedRun(run, undone.contains(run.runId()), setAside.contains(run.runId())))
                .toList();
    }

    private Set<String> having(String condition, List<String> ids) {
        return ids.isEmpty()
                ? Set.of()
                : handle.createQuery("SELECT id FROM runs WHERE id IN (<ids>) AND " + condition)
                        .bindList("ids", ids)
                        .mapTo(String.class)
                        .set();
    }

    Set<String> existing(List<String> ids) {
        return having("TRUE", ids);
    }

    /** Removes up to a batch, of these accounts, and returns how many. */
    int removeExpired(Predicate<String> accounts) {
        return remove(select("expires_at <= ? ORDER BY expires_at LIMIT " + BATCH, System.currentTimeMillis()).stream()
                .filter(row -> accounts.test(row.account()))
                .toList());
    }

    /** Removes up to so many of a batch, and returns how many. */
    int remove(RunFilter filter, Instant upTo, int most) {
        var rows = select(filter.condition() + " AND ended_us <= ?" + OLDEST_FIRST, filter.values(micros(upTo)));
        return remove(rows.stream().limit(most).toList());
    }

    private void makeWay(String account, long excess) {
        for (long left = excess; left > 0; ) {
            var doomed = new ArrayList<Sized>();
            for (var row : select("account = ?" + OLDEST_FIRST, account)) {
                if (left > 0) {
                    doomed.add(row);
                    left -= row.size();
                }
            }
            if (remove(doomed) == 0) {
                return;
            }
        }
    }

    private List<Sized> select(String condition, Object... values) {
        return handle.select("SELECT id, account, size FROM runs WHERE size > 0 AND " + condition, values)
                .map((row, _) -> new Sized(row.getString(1), row.getString(2), row.getLong(3)))
                .list();
    }

    private int remove(List<Sized> rows) {
        if (!rows.isEmpty()) {
            var ids = rows.stream().map(Sized::id).toList();
            for (String sql : List.of(
                    "DELETE FROM runs WHERE id IN (<ids>) AND NOT listed",
                    "UPDATE runs SET user_id = '', size = 0, summary = '', content = '' WHERE id IN (<ids>)")) {
                handle.createUpdate(sql).bindList("ids", ids).execute();
            }
            rows.stream()
                    .collect(Collectors.groupingBy(Sized::account, Collectors.summingLong(Sized::size)))
                    .forEach((account, size) -> Total.RUNS.add(handle, account, -size));
        }
        return rows.size();
    }
}
