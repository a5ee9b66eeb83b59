package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.Json;
import dev.belljar.record.RunFilter;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Postgres;
import dev.belljar.upkeep.Findings;
import dev.belljar.upkeep.Fsck;
import dev.belljar.upkeep.Restore;
import dev.belljar.workspace.versions.ProjectKey;
import dev.belljar.workspace.versions.RunRecord;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A data directory and its backup, as the last release of database format 9 wrote them. The project "notes" had two
 * runs and a deletion. In a real folder, id.pem (600) and tool (750) were deleted, and a run replaced secret (600).
 */
public class Format9Test implements Findings {
    private static final List<String> TABLES = List.of("projects", "versions", "files", "project_runs", "runs");

    @TempDir
    Path scratch;

    private final List<String> damage = new ArrayList<>();
    private Path data;

    @BeforeEach
    void unpack() throws IOException {
        data = unpack("format-9.zip", scratch);
    }

    /** Returns the data directory in it. */
    public static Path unpack(String name, Path into) throws IOException {
        try (var zip = FileSystems.newFileSystem(Path.of("src/test/resources/dev/belljar/workspace", name));
                var entries = Files.walk(zip.getPath(""))) {
            for (var entry : entries.skip(1).toList()) {
                var target = into.resolve(entry.toString());
                if (Files.isDirectory(entry)) {
                    Files.createDirectory(target, Disk.PRIVATE_FOLDER);
                } else {
                    Files.write(Files.createFile(target, Disk.PRIVATE_FILE), Files.readAllBytes(entry));
                }
            }
        }
        return into.resolve("data");
    }

    @Test
    void aDataDirectoryOpensWhole() throws IOException {
        assertNotesAreWhole(Desk.stored(data));
        assertThat(Fsck.check(Desk.stored(data), this).damage())
                .as("%s", damage)
                .isZero();
    }

    @Test
    void aBackupIsRestoredWhole() throws IOException {
        var settings = Desk.stored(scratch.resolve("restored"));
        assertThat(Restore.run(settings, scratch.resolve("backup.tar"), false, this)
                        .damage())
                .as("%s", damage)
                .isZero();
        assertNotesAreWhole(settings);
    }

    @Test
    void aFoldersOldVersionsComeBackNoMoreOpenThanTheyWere() throws IOException {
        assertFolderIsWhole(Desk.stored(data), adoptFolder());
    }

    @Test
    @Tag("cluster")
    void theSameRowsInPostgresAreMigratedAlike() throws IOException {
        var folder = adoptFolder();
        var settings = inPostgres();
        assertNotesAreWhole(settings);
        assertFolderIsWhole(settings, folder);
    }

    @Test
    void runsOfEitherTableOrBothAreListedAsBefore() throws IOException {
        unpackRuns();
        assertRunsAreWhole(Desk.stored(data));
    }

    @Test
    @Tag("cluster")
    void runsInPostgresAreMergedAlike() throws IOException {
        unpackRuns();
        assertRunsAreWhole(inPostgres());
    }

    @Test
    void runsKeepTheirOrderThoughTheClockWentBack() throws IOException {
        unpackRuns();
        try (var handle = sqlite()) {
            handle.execute("UPDATE project_runs SET created_at = 5000 - number");
        }
        try (var desk = new Desk(Desk.stored(data), "mixed")) {
            assertThat(desk.project.runs(Optional.empty()).items())
                    .extracting(RunRecord::runId)
                    .isEqualTo(printed("run-list.json").findValuesAsText("run_id"));
        }
    }

    /**
     * Another directory, with what that release printed of it. Of the project "mixed", the first run's record was pruned,
     * and the last was refused its files, so never listed. One more run had no project.
     */
    private void unpackRuns() throws IOException {
        data = unpack("format-9-runs.zip", Files.createDirectory(scratch.resolve("runs")));
    }

    private JsonNode printed(String name) throws IOException {
        return Json.MAPPER.readTree(Files.readString(data.resolveSibling(name)));
    }

    private void assertRunsAreWhole(Settings settings) throws IOException {
        try (var desk = new Desk(settings, "mixed")) {
            var listed = desk.project.runs(Optional.empty()).items();
            var recorded =
                    desk.engine.runs().list(RunFilter.ALL, Optional.empty(), 10).items();
            var then = printed("run-list.json").path("runs");
            then.forEach(run -> ((ObjectNode) run).put("undone", false).put("set_aside", false));
            assertThat(Json.MAPPER.readTree(Json.bytes(listed))).isEqualTo(then);
            assertThat(Json.MAPPER.readTree(Json.bytes(recorded)))
                    .isEqualTo(printed("runs.json").path("runs"));
            assertThat(recorded)
                    .extracting(run -> desk.engine
                            .runs()
                            .show(RunFilter.ALL, run.runId())
                            .content()
                            .stdout())
                    .containsExactly("alone\n", "refused\n", "changed\n", "idle\n");

            listed.forEach(run -> desk.project.undo(Optional.of(run.runId())));
            assertThat(desk.history("a.txt")).containsExactly("old\n", "new\n", "old\n", "-");
            var next = desk.begin().write("b", "").commit();
            assertThat(desk.project.runs(Optional.empty()).items().getFirst().runId())
                    .isEqualTo(next.id);
        }
        assertThat(Fsck.check(settings, this).damage()).as("%s", damage).isZero();
    }

    private Settings inPostgres() throws IOException {
        String database = Postgres.shared().newDatabase();
        try (var old = sqlite();
                var postgres = Postgres.shared().connect(database)) {
            postgres.execute("CREATE TABLE migrations (version INTEGER NOT NULL PRIMARY KEY)");
            for (int number = 1; number <= 9; number++) {
                String script = Jar.resource("store/migrations/" + number + ".sql");
                postgres.createScript(script.replace(" TEXT", " TEXT COLLATE \"C\""))
                        .executeAsSeparateStatements();
                postgres.execute("INSERT INTO migrations VALUES (?)", number);
            }
            TABLES.forEach(table -> copy(table, old, postgres));
            copy("storage_use", old, postgres);
            copy("ledger_totals", old, postgres);
        }
        var replica = scratch.resolve("replica");
        var settings = Desk.stored(replica).with(StorageOptions.DATABASE, database);
        try (var desk = new Desk(settings, "other");
                var blobs = Files.walk(data.resolve(DataDirectory.BLOBS))) {
            // Only an empty folder of blobs can become a new database's.
            desk.write("first", "");
            for (var blob : blobs.filter(Files::isRegularFile).toList()) {
                var target = replica.resolve(data.relativize(blob));
                Files.createDirectories(target.getParent());
                Files.move(blob, target);
            }
        }
        return settings;
    }

    private static void assertNotesAreWhole(Settings settings) throws IOException {
        try (var desk = new Desk(settings, "notes")) {
            assertThat(desk.history("a.txt")).containsExactly("one\n", "two\n");
            assertThat(desk.history("gone.txt")).containsExactly("gone\n", "-");
            desk.project.undo(Optional.empty());
            desk.project.restore(at("gone.txt"), 1);
            desk.write("late.sh", "echo later");
            desk.project.restore(at("late.sh"), 1);

            var run = desk.begin().commit();
            assertThat(run.given).containsEntry("a.txt", "one\n");
            assertThat(run.modes)
                    .isEqualTo(Map.of("a.txt", "644", "early.sh", "755", "late.sh", "755", "gone.txt", "644"));
        }
    }

    private static void assertFolderIsWhole(Settings settings, Path folder) throws IOException {
        // Made more private since Belljar last saw it.
        Files.setPosixFilePermissions(
                Files.writeString(folder.resolve("secret"), "secret2\n"), PosixFilePermissions.fromString("r--------"));
        try (var desk = new Desk(settings.with(Options.PROJECT, folder.toString()))) {
            for (String path : List.of("id.pem", "tool", "secret")) {
                assertThat(desk.project.restore(at(path), 1).warnings()).isEmpty();
            }
            var run = desk.begin().commit();
            assertThat(run.given).containsEntry("secret", "secret1\n");
            assertThat(run.modes).isEqualTo(Map.of("id.pem", "600", "tool", "750", "secret", "400"));
        }
    }

    /** A folder's history goes by its path, which is another in each test. */
    private Path adoptFolder() throws IOException {
        var folder = Files.createDirectory(scratch.resolve("folder")).toRealPath();
        var key = ProjectKey.ofFolder(folder.toUri().toString());
        try (var handle = sqlite()) {
            for (String table : TABLES.subList(1, TABLES.size())) {
                handle.execute(
                        "UPDATE %s SET %2$s = ? WHERE %2$s = (SELECT id FROM projects WHERE name = '')"
                                .formatted(table, table.equals("runs") ? "project_id" : "project"),
                        key.id());
            }
            handle.execute("UPDATE projects SET id = ?, folder = ? WHERE name = ''", key.id(), key.folder());
        }
        return folder;
    }

    private Handle sqlite() {
        return Jdbi.open("jdbc:sqlite:" + data.resolve(DataDirectory.DATABASE));
    }

    private static void copy(String table, Handle from, Handle to) {
        for (var row : from.select("SELECT * FROM " + table).mapToMap().list()) {
            to.execute(
                    "INSERT INTO " + table + " SELECT * FROM json_populate_record(NULL::" + table + ", ?::json)",
                    Json.MAPPER.valueToTree(row).toString());
        }
    }

    @Override
    public void damage(String sentences) {
        damage.add(sentences);
    }

    @Override
    public void note(String sentences) {}
}
