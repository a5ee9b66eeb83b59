package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A file that is still being written when the code ends is finished, or else named. */
@ParameterizedClass
@MethodSource("dev.belljar.testing.Jar#backends")
class UnfinishedOutputTest {
    private static final String SLOW_WRITER = "(echo 1; sleep .1; echo 2) > rows.txt & sleep .02";
    private static final String STUCK_WRITER = "echo > read.txt; (echo 1; sleep 60) < read.txt > rows.txt & sleep .1";

    @TempDir
    static Path data;

    private static Jar jar;

    @Parameter
    Jar.Kind kind;

    private final String project = UUID.randomUUID().toString();

    @BeforeParameterizedClassInvocation
    static void open(Jar.Kind kind) {
        jar = new Jar(kind.settings()
                .with(Options.DATA, data.resolve(kind.name()).toString())
                .with(Options.CONFIRM, "off"));
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void close() {
        jar.close();
    }

    @Test
    void aWriterThatOutlivesTheShellFinishes() {
        assertThat(bash(SLOW_WRITER).path("warnings")).isEmpty();
        assertThat(bash("cat rows.txt").path("stdout").asText()).isEqualTo("1\n2\n");
    }

    @Test
    void aWriterThatIsKilledIsNamedWithItsFile() {
        assertThat(bash(STUCK_WRITER).path("warnings").toString())
                .contains("was killed", "sleep 60", "incomplete: \\\"rows.txt\\\".");
    }

    @Test
    void aWriterThatOutlivesACellFinishes() {
        assertThat(cell(SLOW_WRITER).path("warnings")).isEmpty();
        assertThat(bash("cat rows.txt").path("stdout").asText()).isEqualTo("1\n2\n");
    }

    @Test
    void aWriterThatIsPausedIsNamedOnce() {
        assertThat(cell(STUCK_WRITER).path("warnings").toString())
                .contains("paused", "sleep 60", "incomplete: \\\"rows.txt\\\".");
        assertThat(cell("true").path("warnings")).isEmpty();
    }

    @Test
    void aCallThatIsNotPersistentFinishesItsFilesAsAProgramDoes() {
        bash("echo \"import gzip; log = gzip.open('module.gz', 'wt')\" > helper.py");
        var reply = onlyCell("""
            import atexit, gzip, helper, sqlite3, threading, time, zipfile
            class Report:
                def __del__(self): save('finalizer')
            def save(name): open(name, 'w').write(name + ' ')
            report = Report(); report.itself = report
            atexit.register(save, 'handler')
            threading.Thread(target=lambda: (time.sleep(.05), save('thread'))).start()
            packed = gzip.open('a.gz', 'wt'); packed.write('gzip '); helper.log.write('module ')
            archive = zipfile.ZipFile('a.zip', 'w'); archive.writestr('a', 'zip')
            db = sqlite3.connect('a.db'); db.executescript('pragma journal_mode=wal; create table t(x)');
            """);
        assertThat(reply.path("warnings")).isEmpty();
        assertThat(reply.path("stderr").asText()).isEmpty();
        assertThat(reply.path("variables").toString()).contains("archive");
        assertThat(bash("cat finalizer handler thread; zcat *.gz && python3 -m zipfile -e a.zip . && cat a; ls a.db*")
                        .path("stdout")
                        .asText())
                .isEqualTo("finalizer handler thread gzip module zipa.db\n");
    }

    @Test
    void aThreadThatOutlivesSuchACallIsWarnedOfAndTheFilesAreKept() {
        var reply = onlyCell("import threading; threading.Timer(600, print).start(); open('a', 'w').write('kept')");
        assertThat(reply.path("warnings").toString()).contains("still running");
        assertThat(bash("cat a").path("stdout").asText()).isEqualTo("kept");
    }

    @Test
    void whatCBuffersIsSavedAfterEachCell() {
        String code = """
            import ctypes
            c = ctypes.CDLL(None); c.fopen.restype = ctypes.c_void_p
            c.fputs(b'buffered', ctypes.c_void_p(c.fopen(b'a', b'w')))
            """;
        call("execute_python", Map.of("code", code, "mode", "full", "project", project, "session_id", project));
        assertThat(bash("cat a").path("stdout").asText()).isEqualTo("buffered");
    }

    private JsonNode onlyCell(String code) {
        return call("execute_python", Map.of("code", code, "mode", "full", "project", project, "persistent", "false"));
    }

    @Test
    void aChildThatHasYetToOpenItsFileFinishesToo() {
        for (String persistent : List.of("true", "false")) {
            String code = "import subprocess; subprocess.Popen('seq 30000 | gzip > n.gz', shell=True); None";
            var reply = call(
                    "execute_python",
                    Map.of(
                            "code",
                            code,
                            "mode",
                            "full",
                            "project",
                            project,
                            "session_id",
                            project,
                            "persistent",
                            persistent));
            assertThat(reply.path("warnings")).isEmpty();
            assertThat(shell("zcat n.gz | tail -1; rm n.gz").path("stdout").asText())
                    .isEqualTo("30000\n");
        }
    }

    @Test
    void aWriterThatBeginsInALaterCallIsNamedThen() {
        cell("(until test -e go; do sleep .01; done; (echo 1; touch begun; sleep 60) > rows.txt) &");
        assertThat(cell("touch go; until test -e begun; do sleep .01; done")
                        .path("warnings")
                        .toString())
                .contains("rows.txt");
    }

    private JsonNode shell(String command) {
        return call("execute_shell_command", Map.of("command", command, "project", project));
    }

    private JsonNode bash(String code) {
        return call("code_execute", Map.of("language", "bash", "code", code, "project", project));
    }

    private JsonNode cell(String command) {
        String code = "import os; os.system('" + command + "')";
        return call("execute_python", Map.of("code", code, "mode", "full", "project", project, "session_id", project));
    }

    private static JsonNode call(String tool, Map<String, String> arguments) {
        return Json.MAPPER.valueToTree(
                jar.engine().tools().call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL)));
    }
}
