package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileEntry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** From a real sandbox to the project, under small limits. */
@ParameterizedClass
@MethodSource("dev.belljar.testing.Jar#backends")
class ProjectRunTest {
    private static final String GIF = "printf 'GIF89a\\1\\0\\1\\0\\0\\0\\0;'";

    @TempDir
    static Path data;

    private static Jar jar;

    @Parameter
    Jar.Kind kind;

    private final String name = UUID.randomUUID().toString();

    @BeforeParameterizedClassInvocation
    static void open(Jar.Kind kind) {
        jar = new Jar(kind.settings()
                .with(Options.DATA, data.toString())
                .with(Options.PROJECT_MEMORY, "128MiB")
                .with(Options.WORK_SIZE, "64MiB")
                .with(Options.MAX_FILE_SIZE, "40MiB")
                .with(Options.MAX_MIRROR_FILES, "300"));
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void close() {
        jar.close();
    }

    @Test
    void filesAreCommittedAfterAFailureOrASignalOfTheProgramsOwn() {
        assertThat(paths(bash("echo 1 > failed; exit 3"))).containsExactly("failed");
        assertThat(paths(bash("echo 1 > crashed; kill -SEGV $$"))).containsExactly("crashed");
    }

    @Test
    void aRunThatBelljarKilledCommitsNothing() {
        var cancellation = new Cancellation();
        var cancelling = new ToolCall(Caller.LOCAL, (_, _) -> cancellation.cancel(), cancellation);
        var results = List.of(
                call(Map.of("code", "echo 1 > half; sleep 30", "timeout", 1), ToolCall.by(Caller.LOCAL)),
                call(Map.of("code", "echo 1 > half; echo now; sleep 30"), cancelling),
                bash("echo 1 > half; exec python3 -c 'b\"x\" * (400 << 20)'"));

        assertThat(results)
                .extracting(each -> each.get("ended_by").asText())
                .containsExactly("timeout", "cancel", "memory");
        assertThat(results).allSatisfy(each -> assertThat(warnings(each)).contains("\"half\" are set aside"));
        assertThat(stored()).isEmpty();
        assertThat(project().runs(Optional.empty()).items()).hasSize(3);
    }

    @Test
    void whatCannotComeBackIsNamedAndTheRestIsKept() throws IOException {
        write("swapped", 1);
        write("dir/inner", 1);
        write("linked", 1);
        var result = bash("""
            rm -r swapped dir; mkdir swapped; touch swapped/child dir; ln -sf /etc/passwd linked
            truncate -s 1T sparse; touch $'caf\\xe9'
            mkdir closed; echo 1 > closed/file; chmod 0 closed/file closed
            deep=$(printf 'd/%.0s' {1..200}); mkdir -p $deep; touch $deep/bottom d/d/top""");

        assertThat(paths(result)).containsExactly("closed/file", "d/d/top", "linked");
        assertThat(stored()).containsExactly("closed/file", "d/d/top", "dir/inner", "linked", "swapped");
        assertThat(warnings(result))
                .contains(
                        "\"swapped/child\" was not stored",
                        "\"dir\" was not stored",
                        "\"dir/inner\" was not removed",
                        "\"sparse\" was not stored: it is larger than 40 MiB",
                        "\"caf\uFFFD\" was not stored",
                        "128 levels");
    }

    @Test
    void aRunThatIsTooLargeToKeepWholeIsNotKeptInPart() {
        assertThat(warnings(bash("touch {1..301}"))).contains("more than 300 files", "none of its files");
        assertThat(warnings(bash("touch a; mkdir {1..10001}"))).contains("more than 10000 files and folders");
        assertThat(warnings(bash("touch a; truncate -s 39M b c"))).contains("more than 64 MiB", "none of its files");
        assertThat(stored()).isEmpty();
        assertThat(paths(bash("touch {1..300}"))).hasSize(300);
    }

    @Test
    void aFloodOfOneWarningHidesNoOther() throws IOException {
        write("kept", 1);
        var result = bash("mkfifo pipe{1..150}; truncate -s 1T large; rm kept");
        assertThat(result.get("warnings")).hasSize(3);
        assertThat(warnings(result)).contains("129 more", "\"kept\"");
    }

    @Test
    void filesThatDoNotFitInTheSandboxAreRefusedBeforeTheCodeRuns() throws IOException {
        write("one", 35 << 20);
        write("two", 35 << 20);
        assertThatThrownBy(() -> bash("touch ran"))
                .isInstanceOfSatisfying(
                        BelljarException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(ErrorCode.TOO_LARGE))
                .hasMessageContaining("input_files");
        assertThat(stored()).containsExactly("one", "two");
    }

    @Test
    void outputFilesAreLookedForAmongAllThatTheRunLeft() throws IOException {
        write("untouched", 1);
        write("removed", 1);
        var result = call(
                Map.of(
                        "code",
                        "mkdir out; touch out/a.txt; rm removed",
                        "output_files",
                        List.of("untouched", "/work/out/", "out/*.txt", "removed", "*.png")),
                ToolCall.by(Caller.LOCAL));
        assertThat(warnings(result).strip())
                .isEqualTo(
                        "\"removed\" is named in output_files, but the run left no such file. The same holds for \"*.png\".");
    }

    @Test
    void theExecutableBitComesBackWithOrWithoutAnEdit() {
        bash("echo 'echo ran' | tee with without; chmod +x with");
        assertThat(paths(bash("chmod +x without"))).isEmpty();
        assertThat(bash("./with; ./without; chmod -x with").get("stdout").asText())
                .isEqualTo("ran\nran\n");
        assertThat(bash("test -x with").get("exit_code").asInt()).isEqualTo(1);
    }

    @Test
    void savedPicturesComeBackOnceAndAtMostEight() {
        var result = bash("for n in {0..9}; do " + GIF + " > $n.gif; done; echo text > 0-not-one.png");
        assertThat(result.get("images").findValuesAsText("path"))
                .containsExactly("0.gif", "1.gif", "2.gif", "3.gif", "4.gif", "5.gif", "6.gif", "7.gif");
        assertThat(result.get("images").findValuesAsText("mime_type")).containsOnly("image/gif");
        assertThat(warnings(result)).contains("0-not-one.png");
        assertThat(bash("cat *.gif > /dev/null").get("images")).isEmpty();
    }

    private JsonNode bash(String code) {
        return call(Map.of("code", code), ToolCall.by(Caller.LOCAL));
    }

    private JsonNode call(Map<String, ?> given, ToolCall call) {
        var arguments = new HashMap<String, Object>(Map.of("language", "bash", "project", name));
        arguments.putAll(given);
        return jar.engine()
                .tools()
                .call(ToolNames.CODE_EXECUTE, Json.MAPPER.valueToTree(arguments), call)
                .toJson();
    }

    private void write(String path, int size) throws IOException {
        project()
                .write(
                        ProjectPath.parse(path),
                        new ByteArrayInputStream("x".repeat(size).getBytes(UTF_8)));
    }

    private List<String> stored() {
        return project().list(ProjectPath.ROOT, Optional.empty(), true).items().stream()
                .map(FileEntry::path)
                .toList();
    }

    private Project project() {
        return jar.engine().projects().open(Caller.LOCAL, name);
    }

    private static List<String> paths(JsonNode result) {
        return result.get("files").findValuesAsText("path");
    }

    private static String warnings(JsonNode result) {
        return String.join(
                "\n", result.get("warnings").valueStream().map(JsonNode::asText).toList());
    }
}
