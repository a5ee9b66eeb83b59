package dev.belljar.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A large project's files stay in memory between its runs. Nothing else of a run does. */
class KeptCopyTest {
    /** Only a copy that was kept has the same. */
    private static final String IDENTITY = "stat -c %z pad/1";

    private static final String ALL = "find . /tmp /dev/shm -mindepth 1 -not -path '*/.belljar*' -not -name .main.sh"
            + " -printf '%p %y %m %n %s %T@\\n' | LC_ALL=C sort; stat -c %a .; cat a";

    @TempDir
    Path data;

    @TempDir
    Path folder;

    private Shell shell;

    @BeforeEach
    void open() throws Exception {
        shell = new Shell(data, folder);
        shell.host(Shell.PAD + "; echo old > a; mkdir .vscode");
    }

    @AfterEach
    void close() {
        shell.close();
    }

    @Test
    void itIsKeptAndFollowsEveryKindOfEdit() throws Exception {
        String first = shell.print(IDENTITY);
        shell.host("touch -r a stamp; echo new > a; touch -r stamp a; rm stamp pad/2; mv pad/3 moved; chmod 600 pad/4");
        shell.call("file_write", Map.of("path", "d/written", "content", "tool"));
        assertThat(shell.print("cat a d/written; ls moved pad/[23]; stat -c %a pad/4"))
                .isEqualTo("new\ntoolmoved\n600");
        assertThat(shell.print(IDENTITY)).isEqualTo(first);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo half > a; mkdir d; rm pad/1; (while :; do echo x >> busy; done) & sleep 9",
                "mkfifo fifo",
                "ln a .vscode/hard; chmod 700 .",
                "chmod +s pad/1; chmod +t pad",
                "echo x > .vscode/tasks.json; touch $'\\xff' /tmp/.x /dev/shm/x",
                "truncate -s 300M large"
            })
    void whatTheProjectDidNotTakeIsNotInTheNextRun(String command) {
        String before = shell.print(ALL);
        shell.call(ToolNames.SHELL, Map.of("command", command, "timeout", 1));
        assertThat(shell.print(ALL).replaceAll("(?m)( d \\d+ \\d+) .*", "$1"))
                .isEqualTo(before.replaceAll("(?m)( d \\d+ \\d+) .*", "$1"));
    }

    @Test
    void aChangeByWayOfAHardLinkOrAMapIsSeen() throws Exception {
        shell.print("true");
        shell.run("ln pad/1 twin; echo linked > twin; rm twin");
        shell.python("import mmap; file = open('a', 'r+b'); mmap.mmap(file.fileno(), 0)[:3] = b'map'");
        assertThat(shell.host("cat pad/1 a")).isEqualTo("linked\nmap");
    }

    @Test
    void noOtherProjectUserOrAccountGetsItAndAnErasureEndsIt() {
        try (var stored = Shell.stored(Jar.Kind.FORKED, data.resolve("stored"))) {
            stored.run(Shell.PAD + "; echo secret > a");
            assertThat(stored.print(IDENTITY)).isEqualTo(stored.print(IDENTITY));
            var other = Map.of("command", "ls -A", "project", "other");
            assertThat(stored.call(ToolNames.SHELL, other).get("stdout").asText())
                    .isEmpty();
            for (var caller : List.of(new Caller("local", Optional.of("u")), new Caller("else", Optional.empty()))) {
                var reply = stored.jar()
                        .engine()
                        .tools()
                        .call(ToolNames.SHELL, Json.object().put("command", "ls -A"), ToolCall.by(caller));
                assertThat(reply.toJson().get("stdout").asText()).isEmpty();
            }
            stored.jar().engine().eraseProject(Caller.LOCAL, Projects.DEFAULT);
            assertThat(stored.print("ls -A")).isEmpty();
        }
    }

    @Test
    void aSecretThatOneRunNamedIsHiddenFromTheNext() throws Exception {
        shell.host("echo key > .env");
        shell.call(ToolNames.SHELL, Map.of("command", "cat .env", "input_files", List.of(".", ".env")));
        shell.run("echo own > .env.local");
        assertThat(shell.print("ls -d .env*")).isEmpty();
    }
}
