package dev.belljar.workspace.versions;

import dev.belljar.core.Text;
import dev.belljar.store.disk.DataDirectory;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** Looks over the tables of all projects at once, within one transaction. */
public record VersionsAudit(Handle handle) {
    /** The first format of the database that has projects. */
    public static final int FIRST_FORMAT = 2;

    private static final int AT_ONCE = 100;
    private static final String OWNER = "projects.account, projects.user_id, projects.name, projects.folder";

    /** Content that versions name, with the least and the greatest size that they give it. */
    public record Named(String sha256, long leastSize, long greatestSize) {}

    /** The next few, in the order of their hashes. Empty at the end. */
    public List<Named> contentAfter(String sha256) {
        return handle.select(
                        "SELECT sha256, MIN(size), MAX(size) FROM versions WHERE sha256 > ? GROUP BY sha256"
                                + " ORDER BY sha256 LIMIT ?",
                        sha256,
                        AT_ONCE)
                .map((row, _) -> new Named(row.getString(1), row.getLong(2), row.getLong(3)))
                .list();
    }

    public boolean names(String sha256) {
        return handle.select("SELECT 1 FROM versions WHERE sha256 = ? LIMIT 1", sha256)
                .mapTo(Integer.class)
                .findOne()
                .isPresent();
    }

    /** Describes each version that has this content. */
    public void versionsOf(String sha256, Consumer<String> each) {
        handle.select(
                        "SELECT " + OWNER + ", versions.path, versions.version, files.version FROM versions"
                                + " LEFT JOIN projects ON projects.id = versions.project"
                                + " LEFT JOIN files ON files.project = versions.project AND files.path = versions.path"
                                + " WHERE versions.sha256 = ?",
                        sha256)
                .map((row, _) -> version(row) + (row.getInt(6) == row.getInt(7) ? " (current)" : ""))
                .forEach(each);
    }

    /** Describes each file, deleted or not, whose path has more bytes than this. */
    public void pathsLongerThan(int bytes, Consumer<String> each) {
        handle.select(
                        "SELECT " + OWNER + ", files.path FROM files LEFT JOIN projects ON projects.id = files.project"
                                + " WHERE OCTET_LENGTH(files.path) > ?",
                        bytes)
                .map((row, _) -> Text.quote(row.getString(5)) + " in " + project(row))
                .forEach(each);
    }

    /** Describes each place where the list of current files and the history disagree. */
    public void disagreements(Consumer<String> each) {
        handle.select("SELECT " + OWNER + ", files.path, files.version FROM files" + """
                         LEFT JOIN projects ON projects.id = files.project
                        WHERE NOT EXISTS (
                            SELECT 1 FROM versions WHERE project = files.project AND path = files.path
                            AND version = files.version AND size = files.size
                            AND COALESCE(sha256, '') = COALESCE(files.sha256, ''))""")
                .map((row, _) -> version(row) + " is listed as current, but the history lacks it or has other content")
                .forEach(each);
        handle.select("SELECT " + OWNER + ", versions.path, versions.version FROM versions" + """
                         LEFT JOIN projects ON projects.id = versions.project
                        WHERE versions.version > 0 AND NOT EXISTS (
                            SELECT 1 FROM files WHERE project = versions.project AND path = versions.path
                            AND version >= versions.version)""")
                .map((row, _) -> version(row) + " is in the history, but newer than what is listed as current")
                .forEach(each);
    }

    /** Describes each version whose path or hash would lead out of its folder. */
    public void unsafeRows(Consumer<String> each) {
        for (String table : List.of("versions", "files")) {
            handle.select("SELECT " + OWNER + ", path, version, sha256, size FROM " + table
                            + " LEFT JOIN projects ON projects.id = project")
                    .map((row, _) -> isSafe(row) ? Optional.<String>empty() : Optional.of(version(row)))
                    .forEach(found -> found.ifPresent(
                            version -> each.accept(version + " has a path, hash or size that Belljar never writes")));
        }
    }

    /** Describes each account whose running totals are not what it stores. */
    public List<String> wrongTotals() {
        return handle.select("""
                        SELECT account, SUM(noted_bytes), SUM(noted_records), SUM(bytes), SUM(records) FROM (
                            SELECT account, bytes AS noted_bytes, records AS noted_records, 0 AS bytes, 0 AS records
                            FROM storage_use
                            UNION ALL SELECT account, 0, 0, MAX(size), COUNT(*) FROM versions GROUP BY sha256, account
                            UNION ALL SELECT account, 0, 0, 0, COUNT(*) FROM runs WHERE listed GROUP BY account
                        ) AS parts GROUP BY account
                        HAVING SUM(noted_bytes) <> SUM(bytes) OR SUM(noted_records) <> SUM(records)""")
                .map((row, _) -> "The account " + Text.quote(row.getString(1)) + " is charged for " + row.getLong(2)
                        + " bytes and " + row.getLong(3) + " records, but stores " + row.getLong(4) + " and "
                        + row.getLong(5))
                .list();
    }

    public void recount() {
        Quota.recount(handle, Optional.empty());
    }

    /** The real folders that have a history, as URIs. */
    public List<String> folders() {
        return handle.select("SELECT folder FROM projects WHERE folder <> '' ORDER BY folder LIMIT ?", History.PAGE)
                .mapTo(String.class)
                .list();
    }

    /** Gives up the writes that real folders are still owed. Their versions stay. Returns how many there were. */
    public int abandonPendingWrites() {
        handle.execute("""
                UPDATE versions SET missed_folder = TRUE WHERE (project, path, version) IN (
                    SELECT project, path, version FROM pending_writes JOIN files USING (project, path))""");
        return handle.execute("DELETE FROM pending_writes");
    }

    private static boolean isSafe(ResultSet row) throws SQLException {
        String path = row.getString(5);
        String sha256 = row.getString(7);
        return !path.contains("\0")
                && List.of(path.split("/", -1)).stream().noneMatch(List.of("", ".", "..")::contains)
                && (sha256 == null || DataDirectory.isSha256(sha256))
                && row.getLong(8) >= 0;
    }

    /** From a row that begins with {@link #OWNER}, the path and the version. */
    private static String version(ResultSet row) throws SQLException {
        return "Version " + row.getInt(6) + " of " + Text.quote(row.getString(5)) + " in " + project(row);
    }

    private static String project(ResultSet row) throws SQLException {
        String folder = row.getString(4);
        if (folder == null) {
            return "a project that has no row";
        }
        if (!folder.isEmpty()) {
            return "the folder project " + Text.quote(folder);
        }
        String user = row.getString(2);
        return "the project " + Text.quote(row.getString(3)) + " of the account " + Text.quote(row.getString(1))
                + (user.isEmpty() ? "" : ", user " + Text.quote(user));
    }
}
