package dev.belljar.testgen;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.TestgenOptions;
import dev.belljar.core.Sha256;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("toolbox")
class TestModelTest {
    private static final String KEY = "made-up-key-4711";
    private static final String DOOR = """
        import hashlib

        def door(word: str) -> str:
            if hashlib.sha256(word.encode()).hexdigest() == "%s":
                return "open"
            return "shut"
        """.formatted(Sha256.of("quince jam"));

    @TempDir
    Path scratch;

    @Test
    void aProposalReachesWhatTheSearchCannotAndBadOnesAreDropped() throws IOException {
        try (var server = new ModelServer();
                var shop = new Workshop(server.in(Workshop.toolbox()).with(TestgenOptions.MODEL_KEY, KEY), scratch)) {
            shop.put("doors.py", DOOR);
            server.answer = ModelServer.raw(500, "Down. Your key is " + KEY);

            var alone = shop.generate("doors.py");

            assertThat(alone.testCode()).contains("\"shut\"").doesNotContain("\"open\"");
            assertThat(alone.branchCoverage()).isLessThan(1);
            assertThat(alone.warnings())
                    .contains("The model answered with HTTP status 500, so these tests come from the search alone.");

            server.answer = ModelServer.saying("""
                Sure! Here are [some] cases:
                ```json
                [{"function": "door", "call": "door("},
                 {"function": "door", "call": "door(no_such_name)"},
                 {"function": "window", "call": "window(1)"},
                 {"function": "door", "call": "__import__('os')._exit(1)"},
                 {"function": "door", "call": "door('quince jam')"}]
                ```""");

            var helped = shop.generate("doors.py");

            assertThat(helped.testCode())
                    .contains("quince jam", "\"open\"")
                    .doesNotContain("no_such_name", "window", "_exit");
            assertThat(helped.branchCoverage()).isEqualTo(1);
            assertThat(shop.pytest(helped.testCode())).isZero();
            assertThat(server.requests.getLast().body()).contains("hashlib.sha256(word.encode())");
            assertThat(shop.description()).contains("source is sent", "127.0.0.1");
        }
    }

    @Test
    void theKeyEntersNoSandbox() throws IOException {
        var folder = Files.createDirectory(scratch.resolve("folder"));
        var keyFile = Files.writeString(folder.resolve("model.key"), KEY);
        Files.writeString(folder.resolve("signs.py"), Workshop.SIGN);
        try (var server = new ModelServer();
                var shop = new Workshop(
                        server.in(Workshop.toolbox())
                                .with(Options.PROJECT, folder.toString())
                                .with(TestgenOptions.MODEL_KEY_FILE, keyFile.toString()),
                        scratch.resolve("data"))) {
            server.answer = ModelServer.saying("[{\"function\": \"sign\", \"call\": \"sign(len('" + KEY + "'))\"}]");

            var made = shop.generate("signs.py");

            assertThat(server.requests.getFirst().authorization()).containsExactly("Bearer " + KEY);
            assertThat(made.warnings()).anyMatch(warning -> warning.contains("proposed no usable call"));
            assertThat(made.toString()).doesNotContain(KEY);
            assertThat(shop.call(ToolNames.CODE_EXECUTE, Map.of("language", "bash", "code", "ls"))
                            .toJson()
                            .path("stdout")
                            .asText())
                    .isEqualTo("signs.py\n");
        }
    }

    @Test
    void anAddressNeedsAModelsName() {
        var settings = Workshop.toolbox().with(TestgenOptions.MODEL_URL, "https://models.invalid/v1");

        assertThatThrownBy(() -> new Workshop(settings, scratch).close()).hasMessageContaining("needs testgen-model");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{\"function\": \"f\", \"call\": \"f({1: '}'})\"}]",
                "See [1]:\n```json\n{\"cases\": [{\"call\": \"f({1: '}'})\", \"function\": \"f\",}]}\n```\nDone {!}",
                "[{'function': 'f', 'call': \"f({1: '}'})\"}, {\"function\": \"f\", \"call\": \"f(cut o",
                "<think>{\"function\": \"g\", \"call\": \"g()\"}</think>{\"function\": \"f\", \"call\": \"f({1: '}'})\"}",
                "{\"function\": \"f\", \"call\": 5} {\"call\": \"f()\"} {\"function\": \"f\", \"call\": \"f({1: '}'})\"}"
            })
    void proposalsAreFoundAmongChatter(String reply) {
        assertThat(Model.proposalsIn(reply)).containsExactly(new SuggestedCase("f", "f({1: '}'})"));
    }

    @Test
    void proposalsAreFewAndShort() {
        String form = "{\"function\": \"f\", \"call\": \"f(%s)\"}";
        String many = IntStream.range(0, 500).mapToObj(form::formatted).collect(joining(","));

        assertThat(Model.proposalsIn(form.formatted("1".repeat(Model.MAX_CALL)) + many))
                .hasSize(Model.MAX_PROPOSALS)
                .startsWith(new SuggestedCase("f", "f(0)"));
    }
}
