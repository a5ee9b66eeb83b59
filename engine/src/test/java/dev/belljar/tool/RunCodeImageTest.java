package dev.belljar.tool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** SandboxFusion's requests on each back end, with an image that has no compiler. */
@Tag("docker")
class RunCodeImageTest {
    @ParameterizedTest
    @EnumSource(names = {"ROOT_FOLDER", "DOCKER"})
    void filesTravelBothWaysAndCppNamesItsRemedy(Jar.Kind kind) {
        try (var jar = new Jar(kind.settings())) {
            var copied = call(
                    jar,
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

            var cpp = call(jar, Map.of("language", "cpp", "code", "int main() {}"));
            assertThat(cpp.status()).isEqualTo(RunCodeReply.Status.SANDBOX_ERROR);
            assertThat(cpp.message()).contains("has no g++", "belljar image build toolbox");
        }
    }

    private static RunCodeReply call(Jar jar, Map<String, ?> request) {
        var body = Json.parse(Json.bytes(request), "The request");
        return jar.engine()
                .runCode()
                .call(body, Caller.LOCAL, new Hold(System.nanoTime(), new Cancellation(), () -> false), () -> {});
    }
}
