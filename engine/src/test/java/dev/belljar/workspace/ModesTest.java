package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Permission bits, from a real folder through a sandbox and back. */
class ModesTest {
    private static final String TREE = "echo $(find . -mindepth 1 -printf '%P=%m\\n' | LC_ALL=C sort)";

    private static Shell shell;

    @BeforeAll
    static void open(@TempDir Path data, @TempDir Path folder) {
        shell = new Shell(data, folder);
    }

    @AfterAll
    static void close() {
        shell.close();
    }

    @BeforeEach
    void empty() throws Exception {
        shell.host("find . -mindepth 1 -delete");
        shell.jar().engine().projects().open(Caller.LOCAL, Projects.DEFAULT).erase();
        Thread.sleep(2);
    }

    @Test
    void whatIsMovedCopiedOrMadePrivateIsPrivateAndAnUndoKeepsItSo() throws Exception {
        shell.host("mkdir -m 700 vault; echo 1 > vault/note; echo 2 > id.pem; chmod 600 id.pem");
        var run = shell.run("mkdir keys; mv id.pem keys; cp keys/id.pem copy; mv vault safe; mkdir -m 750 new;"
                + " echo 3 > new/a; chmod 6775 new/a; umask 077; echo 4 > fresh");
        assertThat(Shell.warnings(run)).isEmpty();
        assertThat(shell.host(TREE))
                .isEqualTo("copy=600 fresh=600 keys/id.pem=600 keys=755 new/a=775 new=750 safe/note=644 safe=700");

        shell.undo();
        assertThat(shell.host(TREE)).isEqualTo("id.pem=600 vault/note=644 vault=700");
    }

    @Test
    void aChmodAloneIsAVersionThatIsNotListedAndCanBeUndoneOnce() throws Exception {
        shell.host("mkdir site; echo 1 > site/a; echo 2 > b; chmod 600 b");
        var run = shell.run("chmod -R go= site; chmod 664 b");
        assertThat(Shell.paths(run)).isEmpty();
        assertThat(shell.host(TREE)).isEqualTo("b=664 site/a=600 site=700");
        assertThat(shell.call("file_versions", Map.of("path", "b")).get("versions"))
                .hasSize(2);
        assertThat(Shell.paths(shell.call("file_list", Map.of("include_deleted", true))))
                .containsExactly("b", "site/a");
        assertRefused(() -> shell.call("file_versions", Map.of("path", "site")), ErrorCode.NOT_FOUND);

        shell.undo();
        assertThat(shell.host(TREE)).isEqualTo("b=600 site/a=644 site=755");
        assertRefused(shell::undo, ErrorCode.CONFLICT, "already");
    }

    @Test
    void aFileThatIsWrittenAnewKeepsItsModeUnlessTheCodeChoseOne() throws Exception {
        shell.host("for f in renamed same opened unseen tool; do echo old > $f; done; chmod 600 *; chmod 750 tool");
        shell.run("echo new > t; mv t renamed; echo old > t; mv t same; echo new > t; mv t tool;"
                + " echo new >> opened; chmod 644 opened");
        shell.call("execute_shell_command", Map.of("command", "echo new > unseen", "input_files", List.of()));
        assertThat(shell.host(TREE)).isEqualTo("opened=644 renamed=600 same=600 tool=750 unseen=600");
    }

    @Test
    void aPrivateFileThatIsRenamedOverAnOpenOneStaysPrivate() throws Exception {
        shell.host("for f in made same moved; do echo old > $f; done; chmod 664 *; echo key > key; chmod 640 key");
        shell.run("umask 077; echo new > t; mv t made; echo old > t; mv t same; mv key moved");
        assertThat(shell.host(TREE)).isEqualTo("made=600 moved=640 same=600");
    }

    @Test
    void aNewFileTakesNoModeFromARemovedOneWithTheSameContent() throws Exception {
        shell.host("touch lock; chmod 666 lock");
        shell.run("rm lock; touch new");
        assertThat(shell.host(TREE)).isEqualTo("new=644");
    }

    @Test
    void aFolderThatTheRunWasNotGivenGetsNoMoreOpen() throws Exception {
        shell.host("mkdir -m 700 empty other; mkdir open");
        shell.call(
                ToolNames.SHELL,
                Map.of(
                        "command",
                        "mkdir empty; mkdir -m 777 other; mkdir -m 700 open; touch {empty,other,open}/a",
                        "input_files",
                        List.of()));
        assertThat(shell.host("stat -c %a empty other open")).isEqualTo("700\n700\n700");
    }

    @Test
    void anUndoLeavesAModeThatTheUserSetAndBringsBackOneFromBeforeTheRun() throws Exception {
        shell.run("echo 1 | tee before after");
        shell.host("chmod 600 before");
        shell.run("echo 2 | tee before after; chmod 644 before");
        shell.host("chmod 600 after");
        shell.undo();
        assertThat(shell.host("cat *; " + TREE)).isEqualTo("1\n1\nafter=600 before=600");
    }

    @Test
    void aPrivateFolderThatAFileReplacedComesBackPrivate() throws Exception {
        shell.host("mkdir -m 700 d; echo 1 > d/a");
        shell.run("rm -r d; echo 2 > d");
        shell.undo();
        assertThat(shell.host(TREE)).isEqualTo("d/a=644 d=700");
    }

    @Test
    void aStoredProjectKeepsModesFromCallToCall() {
        assertThat(stored("mkdir -m 700 d; echo 1 > d/a; echo 2 > b; chmod 400 d/a; chmod 751 b"))
                .isEmpty();
        assertThat(stored(TREE + "; chmod 750 d; chmod -x b")).isEqualTo("b=751 d/a=400 d=700");
        assertThat(stored(TREE)).isEqualTo("b=640 d/a=400 d=750");
        shell.call("run_undo", Map.of("project", "stored"));
        assertThat(stored(TREE + "; rm -rf d")).isEqualTo("b=751 d/a=400 d=700");
        stored("mkdir d; touch d/a");
        assertThat(stored(TREE)).isEqualTo("b=751 d/a=644 d=755");
    }

    @Test
    void aSessionFollowsModesWithoutLosingItsOpenFiles() throws Exception {
        shell.cell("import os; os.mkdir('late', 0o700); log = open('log', 'w', buffering=1); print(1, file=log)");
        shell.host("chmod 600 log");
        var reply = shell.cell("print(2, file=log); open('late/a', 'w').close(); oct(os.stat('log').st_mode)");
        assertThat(reply.get("result").asText()).isEqualTo("'0o100600'");
        assertThat(shell.host("cat log; " + TREE)).isEqualTo("1\n2\nlate/a=644 late=700 log=600");
    }

    private static String stored(String command) {
        return shell.call("execute_shell_command", Map.of("command", command, "project", "stored"))
                .get("output")
                .asText()
                .strip();
    }
}
