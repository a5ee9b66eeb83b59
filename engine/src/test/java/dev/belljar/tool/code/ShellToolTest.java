package dev.belljar.tool.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a real folder, where a wrong removal costs most. */
class ShellToolTest {
    @TempDir
    Path folder;

    private Jar jar;

    @BeforeEach
    void open(@TempDir Path data) {
        jar = new Jar(Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, data.toString())
                .with(Options.PROJECT, folder.toString())
                .with(Options.MAX_FILE_SIZE, "1KiB")
                .with(Options.CONFIRM, "off"));
    }

    @AfterEach
    void close() {
        jar.close();
    }

    @Test
    void outputHasBothStreamsAsTheyArrived() {
        var reply = shell(
                Map.of("command", "printf 'a\\xe6'; sleep 0.3; echo b >&2; sleep 0.3; printf '\\x9d\\xb1'; exit 4"));
        assertThat(reply.output()).isEqualTo("ab\n東");
        assertThat(reply.work().run().stdout()).isEqualTo("a東");
        assertThat(reply.modelText()).startsWith("Exit code: 4\noutput:\nab\n東");
    }

    @Test
    void quickWritesKeepTheirOrderAndAFloodLosesNone() {
        var reply = shell(Map.of(
                "command",
                "for n in {1..500}; do echo $n >&$((n % 3 % 2 + 1)); done; for n in {501..20000}; do echo $n; done"));
        assertThat(reply.output().lines())
                .containsExactlyElementsOf(IntStream.rangeClosed(1, 20_000)
                        .mapToObj(String::valueOf)
                        .toList());
        assertThat(shell(Map.of(
                                "command",
                                "echo a > /dev/stderr; head -c 900000 /dev/zero | cat; node -p '\"b\".repeat(99999)'"))
                        .output())
                .hasSize(1_000_002);
    }

    @Test
    void aWorkingDirectoryIsANameAndMustExist() throws IOException {
        String name = "-it's $(touch x)\n東";
        Files.createDirectory(folder.resolve(name));
        var reply = shell(Map.of("command", "pwd\necho $LINENO", "working_directory", "/work/" + name));
        assertThat(reply.output()).isEqualTo("/work/" + name + "\n2\n");
        assertThat(reply.work().files()).isEmpty();
        for (String wrong : List.of("missing", "../up", "/tmp")) {
            assertThatThrownBy(() -> shell(Map.of("command", "true", "working_directory", wrong)))
                    .hasMessageContaining(wrong);
        }
    }

    @Test
    void aRemovalCountsOnlyIfTheFileWasGivenAndNothingWasLeftOut() throws IOException {
        for (String name : List.of("a", "b", "unasked", ".bashrc")) {
            Files.writeString(folder.resolve(name), name.repeat(100));
        }
        for (String losing :
                List.of("tar cf all.tar a b; rm a b", "mkdir .vscode; mv a b .vscode", "rm a b; sleep 30")) {
            assertThat(shell(Map.of("command", losing, "timeout", 2)).work().files())
                    .isEmpty();
        }
        var reply = shell(Map.of("command", "rm -f * .bashrc", "input_files", List.of("a", ".bashrc")));
        assertThat(reply.modelText()).contains("deleted a (version 2)", "\".bashrc\" was not removed");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("b", "unasked", ".bashrc");

        jar.engine().tools().call("run_undo", Json.object(), ToolCall.by(Caller.LOCAL));
        assertThat(folder.resolve("a")).hasContent("a".repeat(100));
    }

    @Test
    void aSessionKeepsItsShellAndItsJobsThroughATimeoutUntilItIsClosed() throws IOException {
        var first = inSession("mkdir a; cd a; x=1; echo 2 >b; sleep 99 & job=$!");
        assertThat(first.work().run().warnings()).isEmpty();
        assertThat(folder.resolve("a/b")).hasContent("2");
        Files.writeString(folder.resolve("a/b"), "3");
        assertThat(shell(Map.of("command", "sleep 99; x=2", "session_id", "s", "timeout", 1))
                        .work()
                        .run()
                        .timedOut())
                .isTrue();
        assertThat(inSession("echo $x $PWD $(<b); kill -0 $job && echo alive").output())
                .isEqualTo("1 /work/a 3\nalive\n");
        assertThat(inSession("export y=4; exit 5").work().run().exitCode()).isEqualTo(5);
        assertThat(inSession("echo $y $PWD").output()).isEqualTo("4 /work/a\n");

        var other = jar.engine()
                .tools()
                .call(
                        ToolNames.SHELL,
                        Json.object().put("command", "echo $y").put("session_id", "s"),
                        ToolCall.by(new Caller("local", Optional.of("other"))));
        assertThat(((ShellReply) other).output()).isEqualTo("\n");

        var _ = inSession("%close");
        assertThat(inSession("echo \"[$y]\"").modelText()).contains("[]", "it was closed");
    }

    private ShellReply inSession(String command) {
        return shell(Map.of("command", command, "session_id", "s"));
    }

    private ShellReply shell(Map<String, ?> arguments) {
        return (ShellReply) jar.engine()
                .tools()
                .call(ToolNames.SHELL, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL));
    }
}
