package dev.belljar.tool.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.api.ToolSpec;
import dev.belljar.tool.code.ExecuteReply;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the tools add to a project: arguments, parts and texts. */
class FileToolsTest {
    @TempDir
    private Path scratch;

    private Jar jar;

    @BeforeEach
    void open() {
        jar = new Jar(settings());
    }

    @AfterEach
    void close() {
        jar.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\uFEFFa\r\nb\r", "a\0b", "\uFFFD\u2028😀", " \n"})
    void textComesBackExactly(String content) {
        call("file_write", Map.of("path", "/work/a.txt", "content", content, "encoding", "UTF8"));
        var read = read(Map.of("path", "./a.txt"));
        assertThat(read.content()).isEqualTo(content);
        assertThat(read.size()).isEqualTo(content.getBytes(UTF_8).length);
        assertThat(read.nextOffset()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"+/8AAQ==", "+/8A\r\nAQ==\n", "+/8AAQ", "-_8AAQ", "data:image/png;base64,+/8AAQ=="})
    void base64IsReadInEachOfItsForms(String content) {
        call("file_write", Map.of("path", "a", "content", content, "encoding", "Base64"));
        var read = read(Map.of("path", "a"));
        assertThat(read.encoding()).isEqualTo(Encoding.BASE64);
        assertThat(read.content()).isEqualTo("+/8AAQ==");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            file_write   | {'path': 'a', 'content': 'not base64!', 'encoding': 'base64'} | content is not base64
            file_write   | {'path': 'a', 'content': 'YQ==YQ==', 'encoding': 'base64'}    | content is not base64
            file_write   | {'path': 'a', 'content': '', 'encoding': 'latin-1'}           | encoding must be one of
            file_write   | {'path': 'a', 'content': null}                                | content is required
            file_write   | {'path': 'a', 'content': {'b': 1}}                            | content must be a string
            file_write   | {'path': 'a', 'content': '', 'user': 'other'}                 | is unknown
            file_read    | {'path': 'a', 'version': 0}                                   | version must be a whole
            file_read    | {'path': 'a', 'version': 1.5}                                 | version must be a whole
            file_read    | {'path': 'a', 'version': 4294967297}                          | version must be a whole
            file_read    | {'path': 'a', 'offset': -1}                                   | offset must be a whole
            file_read    | {'path': 'a', 'offset': 5}                                    | offset is past the end
            file_read    | {'path': 'a', 'length': 512001}                               | length must be a whole
            file_list    | {'include_deleted': 'perhaps'}                                | must be true or false
            file_list    | {'project': '../other'}                                       | project cannot be called
            code_execute | {'language': 'sh', 'code': '', 'input_files': [['a']]}        | input_files must be a list
            code_execute | {'language': 'sh', 'code': '', 'output_files': [null]}        | output_files must be a list
            code_execute | {'language': 'sh', 'code': '', 'input_files': '../a'}         | input_files was refused
            """)
    void aBadArgumentIsRefusedByNameAndChangesNothing(String tool, String json, String named) throws IOException {
        call("file_write", Map.of("path", "a", "content", "kept"));
        var arguments = Json.MAPPER.readTree(json.replace('\'', '"'));
        assertRefused(() -> call(tool, arguments), ErrorCode.INVALID_ARGUMENT, named);
        assertThat(read(Map.of("path", "a")).version()).isEqualTo(1);
    }

    @Test
    void numbersAndBooleansMayBeStrings() {
        call("file_write", Map.of("path", "a", "content", 12345));
        call("file_delete", Map.of("path", "a"));
        assertThat(read(Map.of("path", "a", "version", " 1.0", "offset", "2")).content())
                .isEqualTo("345");
        assertThat(call("file_list", Map.of("include_deleted", "False", "cursor", ""))
                        .modelText())
                .isEqualTo("No files.");
        assertThat(call("file_list", Map.of("include_deleted", "True")).modelText())
                .isEqualTo("a (deleted, version 2)");
    }

    @Test
    void aListOfPathsMayBeOnePathOrJsonInAString() {
        var paths = Parameter.words("paths", 2, "");
        Function<Object, List<String>> read = value -> paths.reader().apply("paths", Json.MAPPER.valueToTree(value));
        assertThat(read.apply("a, b.csv")).containsExactly("a, b.csv");
        assertThat(read.apply(" [\"a\", \"b\"]")).containsExactly("a", "b");
        assertThat(read.apply("[]")).isEmpty();
        assertThat(read.apply("[ab].csv")).containsExactly("[ab].csv");
        assertThat(read.apply("[12]")).containsExactly("[12]");
        assertRefused(() -> read.apply(List.of("a", "b", "c")), ErrorCode.TOO_LARGE, "paths is 3 items");
    }

    @Test
    void aMebibyteCanBeWrittenAndMoreIsSentToTheRawRoute() {
        var most = Map.of("path", "a", "content", "\0".repeat(1 << 20));
        assertThat(Json.bytes(most))
                .hasSizeLessThan((int) jar.engine().tools().maxRequestSize().bytes());
        assertThat(call("file_write", most).toJson().path("size").asInt()).isEqualTo(1 << 20);
        for (int size : List.of((1 << 20) + 1, 3 << 20)) {
            assertRefused(
                    () -> call("file_write", Map.of("path", "a", "content", "x".repeat(size))),
                    ErrorCode.TOO_LARGE,
                    "PUT /v1/projects/");
        }
    }

    @Test
    void partsOfATextSplitNoCharacter() {
        String text = "a" + "😀".repeat(260_000);
        call("file_write", Map.of("path", "a", "content", text));
        var parts = parts("a");
        assertThat(parts).extracting(FileReadReply::nextOffset).containsExactly(511_997L, 1_023_997L, null);
        assertThat(parts.stream().map(FileReadReply::content).collect(Collectors.joining()))
                .isEqualTo(text);
    }

    @Test
    void partsOfABinaryFileJoinUpExactly() throws IOException {
        byte[] content = new byte[1_024_002];
        new Random(1).nextBytes(content);
        // A part that is text, and then the file ends inside a character.
        Arrays.fill(content, 512_000, content.length, (byte) 'x');
        content[content.length - 1] = (byte) 0xE2;
        write("a", content);
        var joined = new ByteArrayOutputStream();
        parts("a").forEach(part -> joined.writeBytes(part.encoding().decode(part.content())));
        assertThat(joined.toByteArray()).isEqualTo(content);
    }

    @Test
    void aModelThatFollowsTheTextReadsAllOfAFile() {
        String text =
                IntStream.range(0, 9000).mapToObj(line -> line + "é😀😀\n").collect(Collectors.joining());
        call("file_write", Map.of("path", "a", "content", text));
        var form = Pattern.compile(
                "(?s)[^\n]*\n(.*?)(?:\n\\[\\.\\.\\. cut: [^\n]* offset (\\d+) and version 1 \\.\\.\\.])?");
        var seen = new StringBuilder();
        for (String offset = "0"; offset != null; ) {
            String shown = read(Map.of("path", "a", "offset", offset)).modelText();
            var parts = form.matcher(shown);
            assertThat(shown).hasSizeLessThanOrEqualTo(ModelText.MAX_LENGTH);
            assertThat(parts.matches()).isTrue();
            seen.append(parts.group(1));
            offset = parts.group(2);
        }
        assertThat(seen.toString()).isEqualTo(text);
    }

    @Test
    void aModelThatFollowsTheTextSeesEveryFile() throws IOException {
        var folder = Files.createDirectory(scratch.resolve("folder"));
        var names = IntStream.range(1000, 1400)
                .mapToObj(number -> "n".repeat(200) + number)
                .toList();
        for (String name : names) {
            Files.createFile(folder.resolve(name));
        }
        reopen(settings().with(Options.PROJECT, folder.toString()));
        var seen = new ArrayList<String>();
        for (var cursor = Optional.of(""); cursor.isPresent(); ) {
            String shown = call("file_list", Map.of("cursor", cursor.get())).modelText();
            assertThat(shown).hasSizeLessThanOrEqualTo(ModelText.MAX_LENGTH);
            Pattern.compile("(?m)^n+\\d+").matcher(shown).results().forEach(name -> seen.add(name.group()));
            cursor = Pattern.compile("cursor \"(.*)\"")
                    .matcher(shown)
                    .results()
                    .findFirst()
                    .map(found -> found.group(1));
        }
        assertThat(seen).isEqualTo(names);
    }

    @Test
    void aRunsTextKeepsItsFilesAndWarningsBesideAFloodOfOutput() {
        String code = "seq 100000; seq 100000 >&2; touch $'forged\\nWarning: x' {1..900}; exit 3";
        var reply = (ExecuteReply)
                call("code_execute", Map.of("language", "sh", "code", code, "output_files", "absent.txt"));
        assertThat(reply.modelText())
                .hasSizeLessThanOrEqualTo(ModelText.MAX_LENGTH)
                .containsSubsequence(
                        "Exit code: 3", "100000", reply.run().runId(), "created 1 ", "901 files", "absent.txt")
                .contains("forged")
                .doesNotContain("\nWarning: x");
    }

    @Test
    void theDescriptionIsTrueOfTheCallersProjectAndTheOperatorsTools() throws IOException {
        assertThat(description(Caller.LOCAL))
                .contains("one-liners", "Probe", "mkdir -p", "in place is safe")
                .doesNotContain("real folder", "music_generate");
        reopen(settings()
                .with(
                        Options.PROJECT,
                        Files.createDirectory(scratch.resolve("folder")).toString())
                .with(Options.PROJECT_ACCOUNT, "local")
                .with(Options.MEDIA_TOOLS, "music_generate,speech_generate"));
        assertThat(description(Caller.LOCAL))
                .contains("real folder", "use music_generate, speech_generate")
                .doesNotContain("sound_generate", scratch.toString());
        assertThat(description(new Caller("other", Optional.empty()))).doesNotContain("real folder");
    }

    @Test
    void everyToolThatChangesFilesSaysSo() {
        assertThat(jar.engine().tools().specs())
                .filteredOn(spec -> !spec.hints().readOnly() && spec.hints().destructive())
                .extracting(ToolSpec::name)
                .containsExactly(
                        "code_execute",
                        "execute_python",
                        "execute_shell_command",
                        "file_write",
                        "file_edit",
                        "file_delete",
                        "file_version_restore",
                        "run_undo",
                        "run_redo");
    }

    private String description(Caller caller) {
        return jar.engine().tools().specs(caller).stream()
                .filter(spec -> spec.name().equals(ToolNames.CODE_EXECUTE))
                .findFirst()
                .orElseThrow()
                .description();
    }

    private Settings settings() {
        return Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, scratch.resolve("data").toString());
    }

    private void reopen(Settings settings) {
        jar.close();
        jar = new Jar(settings);
    }

    private List<FileReadReply> parts(String path) {
        var parts = new ArrayList<>(List.of(read(Map.of("path", path))));
        while (parts.getLast().nextOffset() != null) {
            parts.add(read(Map.of("path", path, "offset", parts.getLast().nextOffset())));
        }
        return parts;
    }

    private void write(String path, byte[] content) throws IOException {
        jar.engine()
                .projects()
                .open(Caller.LOCAL, Projects.DEFAULT)
                .write(ProjectPath.parse(path), new ByteArrayInputStream(content));
    }

    private FileReadReply read(Map<String, ?> arguments) {
        return (FileReadReply) call("file_read", arguments);
    }

    private ToolReply call(String tool, Object arguments) {
        return jar.engine().tools().call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL));
    }

    private static void assertRefused(ThrowingCallable call, ErrorCode code, String named) {
        assertThatThrownBy(call)
                .hasMessageContaining(named)
                .isInstanceOfSatisfying(
                        BelljarException.class, e -> assertThat(e.code()).isEqualTo(code));
    }
}
