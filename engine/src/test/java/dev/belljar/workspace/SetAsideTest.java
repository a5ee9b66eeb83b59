package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.Toolset;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a run that was killed, or that another change overtook. */
class SetAsideTest {
    @TempDir
    Path data;

    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource("dev.belljar.testing.Jar#backends")
    void aKilledRunsChangesWaitForARedo(Jar.Kind kind) throws Exception {
        try (var shell = new Shell(kind, data, folder)) {
            shell.host("echo old > a; echo 1 > gone");
            var killed = shell.call(
                    ToolNames.SHELL,
                    Map.of("command", "echo new > a; rm gone; mkdir d; ln -s a l; sleep 30", "timeout", 1));
            var id = idOf(killed);
            assertThat(Shell.warnings(killed)).singleElement().asString().contains("killed", "\"gone\"", "run_redo");
            assertThat(shell.host("ls; cat a")).isEqualTo("a\ngone\nold");
            assertThat(state(shell)).isEqualTo("undone false, set aside true");

            assertThat(Shell.paths(shell.call("run_redo", id))).containsExactly("a", "gone", "l");
            assertThat(shell.host("ls; cat l")).isEqualTo("a\nd\nl\nnew");
            assertThat(state(shell)).isEqualTo("undone false, set aside false");
            assertRefused(() -> shell.call("run_redo", id), ErrorCode.CONFLICT, "already");

            shell.undo();
            assertThat(shell.host("ls; cat a")).isEqualTo("a\ngone\nold");
            assertThat(state(shell)).isEqualTo("undone true, set aside false");
        }
    }

    @Test
    void aLaterBuildIsOutOfDateOnceItsSourceIsUndoneOrRedone() {
        try (var shell = Shell.stored(Jar.Kind.FORKED, data)) {
            String make = "[ built -nt source ] || cp source built; cat built";
            shell.run("echo 1 > source");
            var edit = idOf(shell.run("echo 2 > source"));
            assertThat(shell.print(make)).isEqualTo("2");
            shell.call("run_undo", edit);
            assertThat(shell.print(make)).isEqualTo("1");
            shell.call("run_redo", edit);
            assertThat(shell.print(make)).isEqualTo("2");
        }
    }

    @Test
    void aRedoOverLaterChangesNeedsForceAndKeepsThem() throws Exception {
        try (var shell = new Shell(data, folder)) {
            String id = shell.call(
                            ToolNames.PYTHON,
                            Map.of(
                                    "mode",
                                    "full",
                                    "timeout",
                                    1,
                                    "code",
                                    "open('a', 'w').write('run')\nwhile True: pass"))
                    .get("run_id")
                    .asText();
            assertThat(shell.cell("import os; os.listdir()").get("result").asText())
                    .isEqualTo("[]");
            shell.host("printf mine > a");
            assertRefused(() -> shell.call("run_redo", Map.of("run_id", id)), ErrorCode.CONFLICT, "\"a\"", "force");

            var agent = Toolset.of(shell.jar().engine().tools(), List.of(Toolset.AGENT));
            agent.call(
                    "run_undo",
                    Json.object().put("run_id", id).put("redo", true).put("force", true),
                    ToolCall.by(Caller.LOCAL));
            assertThat(shell.host("cat a")).isEqualTo("run");
            assertThat(shell.call("file_read", Map.of("path", "a", "version", 1))
                            .get("content")
                            .asText())
                    .isEqualTo("mine");
        }
    }

    @Test
    void aJournalIsNeverRedoneOntoAnotherDatabase() throws Exception {
        try (var shell = Shell.stored(Jar.Kind.FORKED, data)) {
            String open = "import sqlite3, time; db = sqlite3.connect('d.db', isolation_level=None); ";
            shell.python(open + "db.executescript('pragma journal_mode=wal; create table t(n)'); db.close()");
            String id = shell.call(
                            ToolNames.CODE_EXECUTE,
                            Map.of(
                                    "language",
                                    "python",
                                    "timeout",
                                    1,
                                    "code",
                                    open + "db.execute('insert into t values (1)'); time.sleep(30)"))
                    .get("run_id")
                    .asText();
            shell.python(open + "db.executescript('drop table t; create table u(m)'); db.close()");
            assertRefused(
                    () -> shell.call("run_redo", Map.of("run_id", id, "force", true)), ErrorCode.CONFLICT, "d.db");
            shell.undo();
            shell.call("run_redo", Map.of("run_id", id));
            assertThat(shell.python(open + "print(*db.execute('select * from t'))")
                            .get("stdout")
                            .asText())
                    .isEqualTo("(1,)\n");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void parallelEditsEndAsIfMadeInTurn(boolean isReal) throws Exception {
        try (var shell = isReal ? new Shell(data, folder) : Shell.stored(Jar.Kind.FORKED, data);
                var threads = Executors.newCachedThreadPool()) {
            shell.run("echo 0 > n" + (isReal ? "; " + Shell.PAD : ""));
            Callable<JsonNode> count = () -> shell.run("n=$(($(cat n) + 1)); sleep .05; echo $n | tee n");
            var replies = threads
                    .invokeAll(IntStream.range(0, 12).mapToObj(_ -> count).toList())
                    .stream()
                    .map(each -> each.resultNow())
                    .toList();
            assertThat(replies).flatMap(Shell::warnings).isEmpty();
            assertThat(replies)
                    .map(reply -> reply.get("output").asText())
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.rangeClosed(1, 12).mapToObj(n -> n + "\n").toList());
            assertThat(shell.call("run_list", Map.of()).get("runs")).hasSize(13);
        }
    }

    @Test
    void aRunWhoseOutputWasStreamedIsNotRepeated() {
        try (var shell = Shell.stored(Jar.Kind.FORKED, data)) {
            var meanwhile = new ToolCall(
                    Caller.LOCAL,
                    (_, _) -> shell.call("file_write", Map.of("path", "a", "content", "theirs")),
                    new Cancellation());
            var reply = shell.jar()
                    .engine()
                    .tools()
                    .call(
                            ToolNames.SHELL,
                            Json.object().put("command", "printf !; sleep 1; echo 1 | tee a > b"),
                            meanwhile)
                    .toJson();
            assertThat(Shell.warnings(reply))
                    .singleElement()
                    .asString()
                    .contains("while the run was going", "set aside");
            assertThat(shell.print("cat *")).isEqualTo("theirs");
        }
    }

    private static Map<String, String> idOf(JsonNode reply) {
        return Map.of("run_id", reply.get("run_id").asText());
    }

    private static String state(Shell shell) {
        var run = shell.call("run_list", Map.of()).at("/runs/0");
        return "undone " + run.get("undone") + ", set aside " + run.get("set_aside");
    }
}
