package dev.belljar.sandboxfusion;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.testing.Commands;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SandboxFusion's requests on each back end, with an image that has no compiler. */
@Tag("docker")
class RunCodeImageTest {
    @ParameterizedTest
    @CsvSource({"native, TEST_ROOT_FOLDER", "docker, TEST_DOCKER_IMAGE"})
    void filesTravelBothWaysAndCppNamesItsRemedy(String backend, String image, @TempDir Path data) {
        var settings = Settings.defaults()
                .with(Options.DATA, data.toString())
                .with(Options.BACKEND, backend)
                .with(Options.IMAGE, Commands.variable(image))
                .with(Options.DOCKER_HOST, Commands.variable("TEST_DOCKER_HOST"));
        try (var belljar = Belljar.open(settings, Progress.SILENT)) {
            var runCode = new RunCode(belljar, settings);
            var copied = call(
                    runCode,
                    Map.of(
                            "language",
                            "nodejs",
                            "code",
                            "require('fs').writeFileSync('out', require('./lib/word'))",
                            "memory_limit_MB",
                            1024,
                            "files",
                            Map.of("lib/word.js", "module.exports = 'hi'".getBytes(UTF_8)),
                            "fetch_files",
                            List.of("out")));
            assertThat(copied.files().get("out"))
                    .as(copied.toString())
                    .asString(UTF_8)
                    .isEqualTo("hi");

            var cpp = call(runCode, Map.of("language", "cpp", "code", "int main() {}"));
            assertThat(cpp.status()).isEqualTo(RunCodeReply.Status.SANDBOX_ERROR);
            assertThat(cpp.message()).contains("has no g++", "belljar image build toolbox");
        }
    }

    private static RunCodeReply call(RunCode runCode, Map<String, ?> request) {
        var body = Json.parse(Json.bytes(request), "The request");
        return runCode.call(
                body, Caller.LOCAL, new BusyRetry(System.nanoTime(), new Cancellation(), () -> false), () -> {});
    }
}
