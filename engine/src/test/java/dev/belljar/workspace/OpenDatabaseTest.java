package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real program on the host has app.db open in the project's folder. */
class OpenDatabaseTest {
    private static final String CONNECT = "import sqlite3; db = sqlite3.connect('app.db', isolation_level=None)\n";
    private static final String SUM = "db.execute('select sum(x) from t').fetchone()[0]";
    private static final String QUERY = CONNECT + "print(" + SUM + ")\n";
    private static final String INSERT = "db.execute('insert into t values (100)')\n";
    private static final String FILES = "stat -c '%n %i %s %y' app.db*";

    @TempDir
    Path folder;

    @TempDir
    Path elsewhere;

    private Shell shell;
    private Process program;
    private Writer commands;
    private BufferedReader answers;

    @BeforeEach
    void start(@TempDir Path data) throws IOException {
        shell = new Shell(data, folder);
        program = new ProcessBuilder("python3", "-uc", "import sys\nfor line in sys.stdin: exec(line); print()")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        commands = program.outputWriter(UTF_8);
        answers = program.inputReader(UTF_8);
    }

    @AfterEach
    void stop() throws InterruptedException {
        program.destroyForcibly().waitFor();
        shell.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "delete", "persist"})
    void aQuerySeesEveryCommitAndChangesNothing(String journal) throws Exception {
        create(journal);
        String before = shell.host(FILES);
        var narrow = Map.of("language", "python", "code", QUERY, "input_files", List.of("*.db"));
        var named = Map.of("language", "python", "code", QUERY, "input_files", List.of("app.db"));
        for (var reply : List.of(
                shell.python(QUERY),
                shell.python(QUERY + "import os, sys; sys.stdout.flush(); os._exit(0)"),
                shell.call(ToolNames.CODE_EXECUTE, narrow),
                shell.call(ToolNames.CODE_EXECUTE, named),
                shell.cell(QUERY),
                shell.cell("print(" + SUM + ")"))) {
            assertQuiet(reply, "1");
        }
        assertThat(shell.host(FILES)).isEqualTo(before);
        assertThat(sumOfVersion(Map.of("path", "app.db"))).isEqualTo(1);

        host("db.execute('insert into t values (2)'); db.close()");
        assertThat(sumOf(folder.resolve("app.db"))).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "delete"})
    void aChangeIsSetAsideAsAWholeDatabaseThatCanBeAppliedLater(String journal) throws Exception {
        create(journal);
        shell.host("echo 100 > imported.csv");
        String before = shell.host(FILES);
        var runs = new ArrayList<String>();
        for (var reply : List.of(
                shell.python(CONNECT + INSERT),
                shell.python(CONNECT + INSERT + "import os; os._exit(0)"),
                shell.cell(CONNECT + INSERT))) {
            assertThat(Shell.paths(reply)).isEmpty();
            assertThat(Shell.warnings(reply))
                    .singleElement()
                    .asString()
                    .contains("\"app.db\"", "has the database open", "run_redo");
            runs.add(reply.get("run_id").asText());
        }
        shell.run("python3 -c \"" + CONNECT + INSERT + "\"; rm imported.csv");
        assertThat(Shell.warnings(shell.run("rm app.db*")))
                .singleElement()
                .asString()
                .contains("not removed");
        assertThat(shell.host(FILES)).isEqualTo(before);
        assertThat(folder.resolve("imported.csv")).exists();

        host("db.execute('insert into t values (2)'); db.close()");
        assertThat(sumOf(folder.resolve("app.db"))).isEqualTo(3);
        for (String run : runs) {
            shell.call("run_redo", Map.of("run_id", run, "force", true));
            assertThat(sumOf(folder.resolve("app.db"))).isEqualTo(101);
            shell.call("run_undo", Map.of("run_id", run));
            assertThat(sumOf(folder.resolve("app.db"))).isEqualTo(3);
        }
    }

    @Test
    void noToolWritesItOrItsSideFilesEvenUnderAReader() throws Exception {
        shell.python(CONNECT + "db.executescript('pragma journal_mode=wal; create table t(x)'); db.close()");
        shell.python(CONNECT + INSERT + "db.close()");
        host("import sqlite3; db = sqlite3.connect('file:app.db?mode=ro', uri=True); " + SUM);
        String before = shell.host(FILES);
        for (String path : List.of("app.db", "app.db-wal", "app.db-shm", "app.db-journal")) {
            assertRefused(
                    () -> shell.call("file_write", Map.of("path", path, "content", "x")), ErrorCode.CONFLICT, "open");
            assertRefused(() -> shell.call("file_delete", Map.of("path", path)), ErrorCode.CONFLICT, "open");
        }
        assertRefused(
                () -> shell.call("file_version_restore", Map.of("path", "app.db", "version", 1)),
                ErrorCode.CONFLICT,
                "open");
        assertRefused(shell::undo, ErrorCode.CONFLICT, "open");
        assertThat(shell.host(FILES)).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "; db.close()"})
    void aProgramThatOpensItDuringTheRunLosesNoCommit(String ending) throws Exception {
        create("wal");
        host("db.close()");
        String code = CONNECT + INSERT + "import os, time; os.write(1, b'!'); time.sleep(0.5); os._exit(0)";
        var meanwhile = new ToolCall(
                Caller.LOCAL,
                (_, _) -> host(CONNECT.strip() + "; db.execute('insert into t values (2)')" + ending),
                new Cancellation());
        var reply = shell.jar()
                .engine()
                .tools()
                .call(
                        ToolNames.CODE_EXECUTE,
                        Json.MAPPER.valueToTree(Map.of("language", "python", "code", code)),
                        meanwhile)
                .toJson();
        assertThat(Shell.warnings(reply)).singleElement().asString().contains("set aside");
        host("db.close()");
        assertThat(sumOf(folder.resolve("app.db"))).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "delete"})
    void aTransactionThatIsUnderWayIsNotSeenThoughItHasReachedTheDisk(String journal) throws Exception {
        create(journal);
        host("db.execute('insert into t select 1 from (with recursive n(i) as (select 1 union select i + 1 from n"
                + " limit 19999) select i from n)')");
        host("db.executescript('pragma cache_size=2; begin; update t set x = 1000000')");
        assertQuiet(shell.python(QUERY), "20000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"wal", "delete"})
    void everyRunSeesAWholeDatabaseWhileTheProgramKeepsWriting(String journal) throws Exception {
        create(journal);
        // Each transaction touches pages far apart, and leaves the sum as it is.
        host("db.executescript('pragma synchronous=off; pragma wal_autocheckpoint=200; alter table t add pad');"
                + " db.executemany('insert into t values (0, zeroblob(3000))', [()] * 300)");
        commands.write("import random, time; [(db.executescript(f'begin; update t set x = x + 1 where rowid ="
                + " {random.randint(1, 300)}; update t set x = x - 1 where rowid = {random.randint(1, 300)}; commit'),"
                + " time.sleep(0.002)) for _ in range(99999)]\n");
        commands.flush();
        for (int round = 0; round < 15; round++) {
            assertQuiet(
                    shell.python(CONNECT + "print(" + SUM + ", *db.execute('pragma integrity_check'))"), "1 ('ok',)");
        }
        assertThat(program.isAlive()).isTrue();
    }

    @Test
    void aSessionKeepsItsConnectionUntilTheDatabaseChangesAndIsThenTold() throws Exception {
        create("wal");
        shell.cell(QUERY);
        assertThat(Shell.warnings(shell.cell(INSERT)))
                .singleElement()
                .asString()
                .contains("set aside");

        host("db.execute('insert into t values (2)')");
        var reply = shell.cell(QUERY);
        assertThat(reply.get("stdout").asText()).isEqualTo("3\n");
        assertThat(Shell.warnings(reply)).singleElement().asString().contains("closed", "app.db");
    }

    @Test
    void theLogOfAProgramThatDiedGoesWithItsDatabase() throws Exception {
        create("wal");
        program.destroyForcibly().waitFor();
        assertRefused(
                () -> shell.call("file_write", Map.of("path", "app.db", "content", "")), ErrorCode.CONFLICT, "journal");
        var named = Map.of("language", "python", "code", CONNECT + INSERT + "db.close()", "input_files", "app.db");
        assertThat(Shell.warnings(shell.call(ToolNames.CODE_EXECUTE, named))).isEmpty();
        assertThat(folder.toFile().list()).containsExactly("app.db");
        assertThat(sumOf(folder.resolve("app.db"))).isEqualTo(101);
    }

    @Test
    void aStoredDatabaseIsNotOverwrittenUnderItsLog() {
        String code =
                CONNECT + "db.executescript('pragma journal_mode=wal; create table t(x)'); import os; os._exit(0)";
        shell.call(ToolNames.CODE_EXECUTE, Map.of("language", "python", "code", code, "project", "stored"));
        assertRefused(
                () -> shell.call("file_write", Map.of("path", "app.db", "content", "", "project", "stored")),
                ErrorCode.CONFLICT,
                "journal");
    }

    /** If the application lost its locks, the other program would take the log away when it closes the database. */
    @Test
    void anApplicationThatEmbedsTheEngineKeepsItsLocks() throws Exception {
        var file = folder.resolve("app.db");
        try (var application = Jdbi.open("jdbc:sqlite:" + file)) {
            var _ = application
                    .select("PRAGMA journal_mode = wal")
                    .mapTo(String.class)
                    .one();
            application.execute("CREATE TABLE t AS SELECT 1 AS x");
            assertQuiet(shell.python(QUERY), "1");
            assertThat(Shell.warnings(shell.python(CONNECT + INSERT))).hasSize(1);
            shell.call("file_list", Map.of());
            shell.call("file_read", Map.of("path", "app.db-shm"));

            host(CONNECT.strip() + "; " + SUM + "; db.close()");
            assertThat(folder.resolve("app.db-wal")).exists();
            application.execute("INSERT INTO t VALUES (2)");
        }
        assertThat(Shell.warnings(shell.python(CONNECT + INSERT + "db.close()")))
                .isEmpty();
        assertThat(sumOf(file)).isEqualTo(103);
    }

    @Test
    @Timeout(20)
    void manyDatabasesAreMirroredQuicklyByAProcessWithManyDescriptors() throws Exception {
        create("delete");
        var descriptors = new ArrayList<FileChannel>();
        try {
            for (int each = 0; each < 2000; each++) {
                descriptors.add(FileChannel.open(Path.of("/dev/null")));
                Files.copy(folder.resolve("app.db"), folder.resolve(each + ".db"));
            }
            assertQuiet(shell.run("ls | wc -l"), "2001");
        } finally {
            for (var descriptor : descriptors) {
                descriptor.close();
            }
        }
    }

    private void create(String journal) {
        host(CONNECT.strip() + "; db.executescript('pragma journal_mode=" + journal
                + "; create table t(x); insert into t values (1)')");
    }

    private void host(String statements) {
        try {
            commands.write(statements + "\n");
            commands.flush();
            assertThat(answers.readLine()).isEmpty();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private static void assertQuiet(JsonNode reply, String printed) {
        assertThat(reply.get("stdout").asText()).as(reply::toString).isEqualTo(printed + "\n");
        assertThat(Shell.paths(reply)).isEmpty();
        assertThat(Shell.warnings(reply)).isEmpty();
    }

    private int sumOfVersion(Map<String, ?> which) throws IOException {
        byte[] bytes = Base64.getDecoder()
                .decode(shell.call("file_read", which).get("content").asText());
        return sumOf(Files.write(Files.createTempFile(elsewhere, "", ".db"), bytes));
    }

    private static int sumOf(Path database) {
        try (var handle = Jdbi.open("jdbc:sqlite:" + database)) {
            return handle.select("SELECT SUM(x) FROM t").mapTo(Integer.class).one();
        }
    }
}
