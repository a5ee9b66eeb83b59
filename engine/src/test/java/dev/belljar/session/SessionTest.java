package dev.belljar.session;

import static dev.belljar.session.Notebook.warnings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.code.PythonReply;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ChangedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** One session, through the tool. */
@ParameterizedClass
@MethodSource("dev.belljar.testing.Jar#backends")
class SessionTest {
    @TempDir
    static Path data;

    private static Jar jar;

    @Parameter
    Jar.Kind kind;

    private final Notebook book = new Notebook(jar);

    @BeforeParameterizedClassInvocation
    static void open(Jar.Kind kind) {
        jar = new Jar(kind.settings()
                .with(Options.DATA, data.resolve(kind.name()).toString())
                .with(Options.CONFIRM, "off")
                .with(Options.PROJECT_MEMORY, "192MiB")
                .with(Options.WORK_SIZE, "8MiB")
                .with(Options.QUOTA, "12MiB"));
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void close() {
        jar.close();
    }

    @Test
    void theTextHasItsLinesInOrder() {
        assertThat(book.run("data = [1, 2]").text()).isEqualTo("[Variables: data]");
        assertThat(book.run("print('out')\nn = 3").text()).isEqualTo("out\nResult: 3\n[Variables: data, n]");
        var failed = book.run("print('out')\nm = 1\n1 / 0");
        assertThat(failed.work().run().exitCode()).isEqualTo(1);
        assertThat(failed.text()).startsWith("out\nTraceback").endsWith("by zero\n[Variables: data, m, n]");
        assertThat(book.run("2 ** 10").modelText()).isEqualTo("Result: 1024");
    }

    @Test
    void commandsAreRecordedAndMistakesRunNothing() {
        book.run("x = 1\ny = 2");
        assertThat(book.run("%help").variables()).containsExactly("x", "y");
        for (String mistake : List.of("%pip install x", "%clear\nz = 1", "%history none")) {
            assertThat(book.run(mistake).error().type()).isEqualTo("UsageError");
        }
        assertThat(book.run(" %RESET\n").variables()).isEmpty();
        assertThat(book.run("%history").text().replaceAll("\\[[\\d:]{8}] ", "")).isEqualTo("""
            Last 6 execution(s):
              1. ✓ x = 1\\ny = 2
              2. ✓ %help
              3. ✗ %pip install x
              4. ✗ %clear\\nz = 1
              5. ✗ %history none
              6. ✓ %RESET""");
        for (int call = 0; call < 50; call++) {
            book.run("%help");
        }
        assertThat(book.run("%history 99").text()).startsWith("Last 50 ").doesNotContain("RESET");
    }

    @Test
    void restrictedOutputIsCutByCharacters() {
        assertThat(warnings(book.run("print('😀' * 9999)"))).isEmpty();
        var reply = book.run("print('😀' * 10000)");
        assertThat(reply.work().run().stdout()).isEqualTo("😀".repeat(10_000));
        assertThat(reply.work().run().stdoutTruncated()).isTrue();
        assertThat(warnings(reply)).contains("10,000", "full");
        assertThat(book.full("print('x' * 50000)").work().run().stdout()).hasSize(50_001);
    }

    @Test
    void eachWayOfDyingRollsBackVariablesAndFiles() throws IOException {
        book.write("kept.txt", "old");
        book.full("import os, time\nx = 41");
        String start = "x = 0\nfor name in ('kept.txt', 'half.txt'):\n    with open(name, 'w') as f: f.write('half')\n";
        var cancellation = new Cancellation();
        var cancelling = new ToolCall(Caller.LOCAL, (_, _) -> cancellation.cancel(), cancellation);
        var replies = List.of(
                book.run(start + "time.sleep(30)", "timeout", 1),
                book.run(cancelling, start + "print(1, flush=True); time.sleep(30)"),
                book.run(start + "big = b'x' * (600 << 20)"),
                book.run(start + "os.abort()"),
                book.run(start + "os._exit(0)"));

        assertThat(replies)
                .extracting(
                        reply -> reply.error().type() + " " + reply.work().run().exitCode())
                .containsExactly(
                        "TimeoutError 137",
                        "Cancelled 137",
                        "MemoryError 137",
                        "InterpreterCrashed 1",
                        "InterpreterCrashed 1");
        assertThat(replies).allSatisfy(reply -> {
            assertThat(reply.state()).isEqualTo(State.ROLLED_BACK);
            assertThat(reply.variables()).containsExactly("x");
            assertThat(reply.work().files()).isEmpty();
        });
        assertThat(book.eval("x, os.listdir(), open('kept.txt').read()")).isEqualTo("(41, ['kept.txt'], 'old')");
    }

    @Test
    void whereStateIsLostThatReplySaysSoAndTheNextIsClean() {
        book.full("x = 1");
        var reply = book.run("import os\nos.kill(-1, 9)\nos.abort()");
        assertThat(reply.state()).isEqualTo(State.LOST);
        assertThat(reply.variables()).isEmpty();
        assertThat(reply.text()).contains("state is lost");
        assertThat(book.eval("import os; 'x' in dir()")).isEqualTo("False");
    }

    @Test
    void undoTakesBackVariablesOnceAndNamesTheRunForFiles() throws IOException {
        book.full("items = [1]");
        String runId = book.run("items.append(2); extra = 1\nwith open('a', 'w') as f: f.write('1')")
                .work()
                .run()
                .runId();
        book.run("%vars");
        var undone = book.run("%undo");
        assertThat(undone.text()).contains("run_undo", runId).endsWith("[Variables: items]");
        assertThat(book.run("%undo").text()).contains("nothing to undo");
        assertThat(book.eval("items, open('a').read()")).isEqualTo("([1], '1')");

        book.project().undo(Optional.of(runId));
        assertThat(book.run("open('a')").error().type()).isEqualTo("FileNotFoundError");
    }

    @Test
    void whatACallWroteIsSavedThoughItLeftTheFileOpen() {
        String open = "text = open('text', 'w'); raw = open('raw', 'w+b'); text.write('abc'); raw.write(b'a')";
        assertThat(book.run(open, "mode", "full", "project", book.id()).work().files())
                .extracting(ChangedFile::size)
                .containsExactlyInAnyOrder(3L, 1L);
        assertThat(book.run("text.write('d')").work().files())
                .extracting(ChangedFile::size)
                .containsExactly(4L);
        // The new file takes the descriptor of the old.
        assertThat(book.run("text.close(); text = open('next', 'w'); text.write('12345')")
                        .work()
                        .files())
                .extracting(ChangedFile::size)
                .containsExactly(5L);
    }

    @Test
    void workFollowsTheProjectAndAnOpenFileStaysOpen() throws IOException {
        book.write("in/a", "1");
        book.write("other", "1");
        book.run(
                "import os\nlog = open('log', 'w', buffering=1)",
                "mode",
                "full",
                "project",
                book.id(),
                "input_files",
                "in");
        book.write("in/b", "2");
        book.project().delete(ProjectPath.parse("in/a"));
        var reply = book.run("print(sorted(os.listdir()), os.listdir('in'), file=log)");
        assertThat(reply.work().files()).extracting(ChangedFile::path).containsExactly("log");
        assertThat(warnings(reply)).isEmpty();
        book.run("print('more', file=log)");
        assertThat(book.read("log")).isEqualTo("['in', 'log'] ['b']\nmore\n");

        assertThat(book.run("os.remove('in/b')").work().files())
                .extracting(ChangedFile::path)
                .containsExactly("in/b");
        assertThat(book.eval("os.listdir('in')")).isEqualTo("[]");
        assertThatThrownBy(() -> book.run("1", "project", "another")).hasMessageContaining("cannot be \"another\"");
        assertThatThrownBy(() -> book.run("1", "mode", "restricted")).hasMessageContaining("cannot go back");
    }

    @Test
    void aDatabaseKeepsWhatWasCommittedAcrossCalls() {
        book.full("import sqlite3\nc = sqlite3.connect('a.db'); c.execute('create table t(x)'); c.commit()");
        book.run(
                "c.execute('pragma cache_size = 5'); c.executemany('insert into t values (?)', [('x' * 100,)] * 2000)");
        assertThat(book.run("c.commit()").work().files())
                .extracting(ChangedFile::path)
                .contains("a.db-journal");
        assertThat(book.eval("c.execute('select count(*) from t').fetchone()")).isEqualTo("(2000,)");
    }

    @Test
    void aSessionMayRemoveWhatItCreated() {
        book.full("import os, shutil\nos.mkdir('d'); open('d/a', 'w').close()");
        assertThat(book.run("shutil.rmtree('d')").work().files())
                .extracting(ChangedFile::change)
                .containsExactly(ChangedFile.Change.DELETED);
        assertThat(book.eval("os.listdir()")).isEqualTo("[]");
    }

    @Test
    void aRollbackWarnsOfAMemoryMapAndOfNothingThatWasNotThere() {
        book.full("import mmap, os");
        assertThat(book.run("os.abort()").work().run().warnings()).isEmpty();
        book.run("with open('m', 'w+b') as f: f.truncate(4); m = mmap.mmap(f.fileno(), 4)");
        for (int time = 0; time < 2; time++) {
            assertThat(warnings(book.run("m[0] = 5; os.abort()"))).contains("Map these again: m");
        }
    }

    @Test
    void anUpgradeKeepsVariablesAndARefusedOneChangesNothing() throws IOException {
        book.write("a", "1");
        assertThat(warnings(book.run("def many(): return len(range(200000))", "project", book.id())))
                .contains("no project files");
        assertThatThrownBy(() -> book.run("1", "mode", "full", "input_files", "nowhere"))
                .hasMessageContaining("nowhere");
        assertThat(book.run("many()").error().type()).isEqualTo("LimitExceeded");

        var reply = book.full("many(), open('a').read()");
        assertThat(reply.result()).isEqualTo("(200000, '1')");
        assertThat(warnings(reply)).contains("variables survived");
    }

    @Test
    void filesThatDoNotFitOrCannotBeKeptCostNoVariable() throws IOException {
        book.full("import os\nx = 1");
        book.write("one", "1".repeat(5 << 20));
        book.write("two", "2".repeat(5 << 20));
        assertThatThrownBy(() -> book.run("x = 2")).hasMessageContaining("do not fit");
        var reply = book.run("x += 1\nwith open('new', 'w') as f: f.write('3' * (2500 << 10))", "input_files", "one");
        assertThat(reply.work().files()).isEmpty();
        assertThat(warnings(reply)).contains("could not be kept", "quota");
        assertThat(book.eval("x, os.listdir(), os.path.getsize('one')")).isEqualTo("(2, ['one'], 5242880)");
        book.project().erase();
    }

    @Test
    void aCallAndItsFilesAreRecordedTogetherOrNotAtAll() {
        book.full("x = 1");
        try (var store = Jdbi.open("jdbc:sqlite:" + data.resolve(kind.name()).resolve("belljar.db"))) {
            store.execute("CREATE TRIGGER refuse BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'no'); END");
            PythonReply reply;
            try {
                reply = book.run("with open('new', 'w') as f: f.write('x')");
            } finally {
                store.execute("DROP TRIGGER refuse");
            }
            assertThat(warnings(reply)).contains("could not be kept");
            assertThatThrownBy(() -> book.read("new")).isInstanceOf(BelljarException.class);
            jar.engine().runs().flush();
            assertThat(store.select(
                                    "SELECT count(*) FROM runs WHERE id = ?",
                                    reply.work().run().runId())
                            .mapTo(int.class)
                            .one())
                    .isOne();
        }
    }

    @Test
    void aCallThatIsNotPersistentSeesAndLeavesNoVariable() {
        book.run("x = 1");
        assertThat(book.run("y = 2; x", "persistent", false).error().type()).isEqualTo("NameError");
        assertThat(book.run("%vars").variables()).containsExactly("x");
    }
}
