package dev.belljar.workspace.folder;

import static dev.belljar.workspace.Desk.at;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.core.BelljarException;
import dev.belljar.store.Store;
import dev.belljar.workspace.Desk;
import dev.belljar.workspace.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other programs write in the folder while Belljar does. */
class AtomicReplacementTest {
    /** Saves once in each round, and at the worst moment: just as Belljar ends one of its looks at the file. */
    private static final String EDITOR = """
        import ctypes, os, random, select, sys, time
        libc = ctypes.CDLL(None)
        looks = libc.inotify_init1(os.O_NONBLOCK)
        IN_CLOSE_NOWRITE = 0x10
        libc.inotify_add_watch(looks, b'.', IN_CLOSE_NOWRITE)
        def drain():
            try: return os.read(looks, 1 << 16).count(b'a\\0\\0')
            except BlockingIOError: return 0
        while os.read(0, 1):
            text = f'save {random.random()}'
            with open('swap', 'w') as file: file.write(text)
            drain()
            print(text, flush=True)
            left = random.randint(1, 4)
            while left > 0 and select.select([0, looks], [], [])[0] == [looks]:
                left -= drain()
            due = time.perf_counter() + random.random() * 0.0002
            while time.perf_counter() < due: pass
            if sys.argv[1] == 'rename':
                os.rename('swap', 'a')
            else:
                with open('a', 'w') as file: file.write(text)
            os.read(0, 1)
            print('saved', flush=True)
        """;

    @TempDir
    Path data;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"rename", "in place"})
    void everySaveOfAnEditorStaysOrIsAVersion(String saving) throws Exception {
        var file = Files.writeString(folder.resolve("a"), "first");
        var editor = new ProcessBuilder("python3", "-c", EDITOR, saving)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (var desk = new Desk(Desk.folder(data, folder));
                var turns = editor.outputWriter(UTF_8);
                var said = editor.inputReader(UTF_8)) {
            var replaced = new ArrayList<String>();
            for (int round = 0; round < 100; round++) {
                turns.append('(').flush();
                String save = said.readLine();
                change(desk, round);
                turns.append(')').flush();
                assertThat(said.readLine()).isEqualTo("saved");
                if (!Files.exists(file) || !Files.readString(file).equals(save)) {
                    replaced.add(save);
                    Files.writeString(file, "first");
                }
            }
            assertThat(replaced).isSubsetOf(desk.history("a"));
            assertThat(folder.toFile().list()).isSubsetOf("a", "swap");
        }
        assertThat(editor.waitFor()).isZero();
    }

    @Test
    void aFileThatAProgramIsWritingStaysInItsPlace() throws Exception {
        var logger = new ProcessBuilder("bash", "-c", "exec 3>> log; echo one >&3; echo; cat >&3")
                .directory(folder.toFile())
                .start();
        try (var desk = new Desk(Desk.folder(data, folder))) {
            assertThat(logger.getInputStream().read()).isPositive();
            for (var written : List.of(desk.write("log", "other"), desk.project.delete(at("log")))) {
                assertThat(written.warnings()).singleElement().asString().contains("open for writing", "version");
            }
            logger.getOutputStream().write("two\n".getBytes(UTF_8));
        } finally {
            logger.getOutputStream().close();
        }
        assertThat(logger.waitFor()).isZero();
        assertThat(folder.resolve("log")).hasContent("one\ntwo");
    }

    @Test
    void aSaveThatCameOutJustBeforeACrashIsStoredByTheRepair() throws IOException {
        crashAfterTheExchange("the editor's");
        try (var desk = new Desk(Desk.folder(data, folder))) {
            assertThat(folder.toFile().list()).containsExactly("a");
            assertThat(desk.history("a")).containsExactly("new", "the editor's", "new");
        }
    }

    @Test
    void oneThatCannotBeStoredIsLeftInTheFolder() throws IOException {
        crashAfterTheExchange("the editor's");
        new Desk(Desk.folder(data, folder).with(Options.QUOTA, "5")).close();
        assertThat(folder.toFile().listFiles((_, name) -> name.startsWith("belljar-conflict-")))
                .singleElement()
                .satisfies(file -> assertThat(file).hasContent("the editor's"));
    }

    @Test
    void aReplacedOrMovedFileKeepsItsAclAndAttributes() throws Exception {
        // Readable by its owner and user 4321, but not by its group, though the mode says 640.
        String acl = "02000000 01000600ffffffff 02000400e1100000 04000000ffffffff 10000400ffffffff 20000000ffffffff";
        try (var shell = new Shell(data, folder)) {
            shell.host("echo 1 > a; python3 -c \"import os; os.setxattr('a', 'user.tag', b'red');"
                    + " os.setxattr('a', 'system.posix_acl_access', bytes.fromhex('" + acl + "'))\"");
            shell.run("echo 2 >> a");
            shell.run("mv a b");
            assertThat(shell.host("python3 -c \"import os; print(os.getxattr('b', 'user.tag'),"
                            + " os.getxattr('b', 'system.posix_acl_access').hex())\""))
                    .isEqualTo("b'red' " + acl.replace(" ", ""));
        }
    }

    @Test
    void aPrivateFileThatIsMovedOverAnotherGetsNoneOfItsReaders() throws Exception {
        String acl = "02000000 01000600ffffffff 02000400e1100000 04000400ffffffff 10000400ffffffff 20000000ffffffff";
        try (var shell = new Shell(data, folder)) {
            shell.host("umask 027; echo key > key; echo 1 > shared; python3 -c \"import os;"
                    + " os.setxattr('shared', 'system.posix_acl_access', bytes.fromhex('" + acl + "'))\"");
            shell.run("mv key shared");
            assertThat(shell.host("cat shared; python3 -c \"import os; print(os.listxattr('shared'))\""))
                    .startsWith("key")
                    .doesNotContain("posix_acl_access");
        }
    }

    @Test
    void aChangeOfModeReachesNoOtherNameOfTheFile(@TempDir Path outside) throws Exception {
        try (var shell = new Shell(data, folder)) {
            shell.host("umask 077; echo 1 | tee alone linked; ln linked " + outside + "/twin; touch -d @1000 alone");
            shell.run("chmod 644 *");
            assertThat(shell.host("stat -c '%a %Y' alone; stat -c %a linked " + outside + "/twin"))
                    .isEqualTo("644 1000\n644\n600");
        }
    }

    private static void change(Desk desk, int round) throws IOException {
        try {
            var _ = round % 4 == 3 ? desk.project.delete(at("a")) : desk.write("a", "tool " + round);
        } catch (BelljarException e) {
            assertThat(e).hasMessageMatching(".*(keeps writing|no file|No such file).*");
        }
    }

    private void crashAfterTheExchange(String cameOut) throws IOException {
        try (var desk = new Desk(Desk.folder(data, folder))) {
            desk.write("a", "new");
        }
        try (var store = new Store(data)) {
            store.transaction(handle -> handle.execute(
                    "INSERT INTO pending_writes (project, path, old_sha256, old_modified_ns, owed_version)"
                            + " SELECT project, path, 'old', 1, version FROM files"));
        }
        Files.writeString(folder.resolve(FolderRules.displacedName(at("a"))), cameOut);
    }
}
