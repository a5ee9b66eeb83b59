package dev.belljar.cli.run;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RunCommandTest {
    @AutoClose
    private final Cli cli = new Cli();

    RunCommandTest() throws IOException {}

    @Test
    void passesOnStdinBothStreamsAndTheExitCode() throws Exception {
        Files.writeString(
                cli.scratch().resolve("tool"), "#!/usr/bin/env bash\r\nod -An -tx1\r\necho é >&2\r\nexit 3\r\n");
        assertThat(cli.runWithStdin(new byte[] {0, -1, 10}, "run", "tool"))
                .isEqualTo(new Cli.Result(3, " 00 ff 0a\n", "é\n"));
    }

    @Test
    void streamsInBothDirectionsAndEndsWithoutWaitingForStdin() throws Exception {
        var process = cli.command("run", "-l", "py", "-c", "print('name?'); print('hello', input())")
                .start();
        try (var said = process.inputReader();
                var typed = process.outputWriter()) {
            assertThat(said.readLine()).isEqualTo("name?");
            typed.write("you\n");
            typed.flush();
            assertThat(said.readLine()).isEqualTo("hello you");
            assertThat(process.waitFor()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    @Test
    void aClosedStdinIsAnEmptyOne() throws Exception {
        var command = cli.command("run", "-l", "sh", "-c", "wc -c");
        command.command().addAll(0, List.of("sh", "-c", "exec \"$@\" <&-", "sh"));
        try (var said = command.start().inputReader()) {
            assertThat(said.readLine()).isEqualTo("0");
        }
    }

    @Test
    void howeverManyDescriptorsBelljarInheritsTheCodeGetsNone() throws Exception {
        for (String fork : List.of("on", "off")) {
            // Python, since its worker is a fork with no exec.
            String code = "import os; print([n for n in range(1000) if os.path.lexists(f'/dev/fd/{n}')])";
            var command = cli.with("BELLJAR_FORK", fork).command("run", "-l", "py", "-c", code);
            String crowd = "for n in {10..199}; do eval \"exec $n</dev/null\"; done; exec \"$@\"";
            command.command().addAll(0, List.of("bash", "-c", crowd, "bash"));
            try (var said = command.start().inputReader()) {
                assertThat(said.lines()).as("fork " + fork).containsExactly("[0, 1, 2]");
            }
        }
    }

    @Test
    void anMjsFileIsAModuleWhateverItHolds() throws Exception {
        Files.writeString(cli.scratch().resolve("a.mjs"), "console.log(this) // top level");
        assertThat(cli.run("run", "a.mjs").stdout()).isEqualTo("undefined\n");
    }

    @Test
    void aTimeoutExitsWith124() throws Exception {
        var result = cli.run("run", "-l", "sh", "-c", "echo begun; sleep 60", "--timeout", "1");
        assertThat(result.exitCode()).isEqualTo(124);
        assertThat(result.stdout()).isEqualTo("begun\n");
    }

    @Test
    void streamedOutputIsWholeWhateverAResultWouldKeep() throws Exception {
        var result = cli.run("run", "-l", "sh", "-c", "seq 1000000");
        assertThat(result.stdout()).hasSize(6_888_896).endsWith("\n999999\n1000000\n");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void readsAScriptThatPowerShellSaved() throws Exception {
        Files.writeString(cli.scratch().resolve("A.PY"), "print('é')\r\n", UTF_16);
        assertThat(cli.run("run", "A.PY").stdout()).isEqualTo("é\n");
    }

    @Test
    void itsOwnFailuresExitWith125AndNameTheCause() throws Exception {
        Files.writeString(cli.scratch().resolve("notes.txt"), "hello");
        Files.write(cli.scratch().resolve("latin.py"), new byte[] {'#', (byte) 0xE9});
        assertRefused("does not exist", "run", "absent.py");
        assertRefused("-l python", "run", "notes.txt");
        assertRefused("not UTF-8", "run", "latin.py");
        assertRefused("--colour", "run", "--colour", "red", "latin.py");
        assertRefused("image build toolbox", "run", "-l", "sh", "-c", "true", "--image", "toolbox");
        assertRefused("--memory", "run", "-l", "sh", "-c", "true", "--memory", "lots");
        assertRefused("--docker-runtime", "run", "-l", "sh", "-c", "true", "--docker-runtime", "runsc");
    }

    @Test
    void callPrintsTheResultOrTheRefusalAsJson() throws Exception {
        var failed = cli.run("call", "iliad_code_sandbox", "{\"language\": \"bash\", \"code\": \"echo é; exit 3\"}");
        assertThat(failed.exitCode()).isZero();
        assertThat(failed.json().path("stdout").asText()).isEqualTo("é\n");
        assertThat(failed.json().path("exit_code").asInt()).isEqualTo(3);

        var refused = cli.run("call", "iliad_code_sandbox", "{\"language\": \"bash\"}");
        assertThat(refused.exitCode()).isEqualTo(125);
        assertThat(refused.json().at("/error/code").asText()).isEqualTo("invalid_argument");
    }

    private void assertRefused(String cause, String... arguments) throws Exception {
        var result = cli.run(arguments);
        assertThat(result.exitCode()).isEqualTo(125);
        assertThat(result.stdout()).isEmpty();
        assertThat(result.stderr()).contains(cause);
    }
}
