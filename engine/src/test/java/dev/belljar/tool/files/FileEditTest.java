package dev.belljar.tool.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.workspace.path.ProjectPath;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In the tables, R is a carriage return and N a line feed. */
class FileEditTest {
    private static final ProjectPath PATH = ProjectPath.parse("a");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            aRNbRNcRN    | aNb  | xNyNz | false | xRNyRNzRNcRN
            aRNb         | b    | xNy   | false | aRNxRNy
            aRNbRN       | Nb   | ''    | false | aRN
            aRNbRN       | aN   | ''    | false | bRN
            aNbRNaRN     | a    | xNy   | true  | xNyNbRNxRNyRN
            aNbN         | aRNb | xRNy  | false | xNyN
            aRNbRN       | RN   | N     | true  | aNbN
            aNbN         | N    | RN    | true  | aRNbRN
            aRbR         | b    | x     | false | aRxR
            aRbRcR       | aNb  | xNyNz | false | xRyRzRcR
            aRbR         | R    | N     | true  | aNbN
            aaaaa        | aa   | b     | true  | bba
            ababac       | abac | $0\\1 | false | ab$0\\1
            \uFEFFé😀N   | 😀   | ü     | false | \uFEFFéüN
            """)
    void onlyTheMatchChanges(String before, String old, String replacement, boolean all, String after) {
        assertThat(new TextEdit(lines(old), lines(replacement), all).apply(PATH, bytes(before)))
                .isEqualTo(bytes(after));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x = 1Ny = 1N         | = 1                  | z          | occurs 2 times in "a" (line 1, 2)
            aaa                  | aa                   | z          | occurs 2 times
            aNb                  | c                    | z          | occurs 0 times
            aNdef f():N\tpass    | def f():N    pass    | z          | differs at line 3
            aN\treturn 1         | '    return 1'       | z          | Line 2 has it, with other white space
            total = 22           | sum = 2              | total = 22 | may have been made
            a                    | ''                   | z          | old is empty
            a                    | a                    | a          | nothing to change
            """)
    void aRefusalSaysWhatIsThere(String before, String old, String replacement, String message) {
        assertThatThrownBy(() -> new TextEdit(lines(old), replacement, false).apply(PATH, bytes(before)))
                .hasMessageContaining(message);
    }

    @Test
    void encodingsAreNeverMixed() {
        byte[] latin = "café = 1".getBytes(ISO_8859_1);
        assertThat(new TextEdit("1", "2", false).apply(PATH, latin)).isEqualTo("café = 2".getBytes(ISO_8859_1));
        assertThatThrownBy(() -> new TextEdit("1", "é", false).apply(PATH, latin))
                .hasMessageContaining("not UTF-8");
        assertThatThrownBy(() -> new TextEdit("1", "22", false).apply(PATH, "1".getBytes(UTF_16)))
                .hasMessageContaining("UTF-16");
    }

    @Test
    void aBinaryFileIsRefused() {
        assertThatThrownBy(() -> new TextEdit("IHDR", "x", false).apply(PATH, bytes("\0\0\0RIHDR")))
                .hasMessageContaining("binary");
    }

    @Test
    @Timeout(60)
    void aRepetitiveFileTakesNeitherLongNorMuchMemory() {
        byte[] file = bytes("a".repeat(8 << 20));
        assertThatThrownBy(() -> new TextEdit("a".repeat(500_000) + "b", "c", false).apply(PATH, file))
                .hasMessageContaining("0 times");
        assertThatThrownBy(() -> new TextEdit("a", "b".repeat(500_000), true).apply(PATH, file))
                .hasMessageContaining("8 MiB");
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "stored"})
    void concurrentEditsAllTakeEffect(String project, @TempDir Path scratch) throws Exception {
        var folder = Files.createDirectory(scratch.resolve("folder"));
        var mode = PosixFilePermissions.fromString("rwx------");
        Files.createFile(folder.resolve("a"), PosixFilePermissions.asFileAttribute(mode));
        var settings = Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, scratch.resolve("data").toString())
                .with(Options.PROJECT, folder.toString());
        try (var jar = new Jar(settings);
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            call(jar, "file_write", Map.of("project", project, "path", "a", "content", numbered("old")));
            var edits = IntStream.range(10, 22)
                    .<Callable<ToolReply>>mapToObj(line -> () -> call(
                            jar,
                            "file_edit",
                            Map.of("project", project, "path", "a", "old", line + " old", "new", line + " new")))
                    .toList();
            for (var edit : threads.invokeAll(edits)) {
                assertThat(edit.get().modelText()).startsWith("modified a");
            }
            assertThat(((FileReadReply) call(jar, "file_read", Map.of("project", project, "path", "a"))).content())
                    .isEqualTo(numbered("new"));
            assertThat(Files.getPosixFilePermissions(folder.resolve("a"))).isEqualTo(mode);
        }
    }

    private static String numbered(String word) {
        return IntStream.range(10, 22).mapToObj(line -> line + " " + word).collect(joining("\n"));
    }

    private static ToolReply call(Jar jar, String tool, Map<String, ?> arguments) {
        return jar.engine().tools().call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL));
    }

    private static String lines(String text) {
        return text.replace('R', '\r').replace('N', '\n');
    }

    private static byte[] bytes(String text) {
        return lines(text).getBytes(UTF_8);
    }
}
