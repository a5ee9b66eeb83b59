package dev.belljar.testgen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.belljar.config.Options;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("toolbox")
class GenerateTestsTest {
    @TempDir
    Path scratch;

    private Workshop shop;

    @BeforeEach
    void open() {
        shop = new Workshop(Workshop.toolbox().with(Options.MAX_MIRROR_SIZE, "64KiB"), scratch.resolve("data"));
    }

    @AfterEach
    void close() {
        shop.close();
    }

    @Test
    void testsPassAtTheRootAndTheProjectIsLeftAsItWas() {
        shop.put("shop/__init__.py", "open('imported.txt', 'w').close()\n");
        shop.put("shop/limits.py", "HEAVY = 20\n");
        String source = """
            from .limits import HEAVY

            def price(weight: int) -> int:
                if weight < HEAVY:
                    return 4
                return 9
            """;
        shop.put("shop/rates.py", source);
        var before = shop.call(ToolNames.FILE_LIST, Map.of()).toJson();

        var made = shop.generate("shop/rates.py");

        assertThat(shop.call(ToolNames.FILE_LIST, Map.of()).toJson()).isEqualTo(before);
        assertThat(made.tests()).isEqualTo(3);
        assertThat(made.branchCoverage()).isEqualTo(1);
        assertThat(made.mutationScore()).isBetween(0.8, 1.0);
        assertThat(shop.pytest(made.testCode())).isZero();
        shop.put("shop/rates.py", source.replace("9", "8"));
        assertThat(shop.pytest(made.testCode())).isEqualTo(1);
    }

    @Test
    void aProjectTooLargeToMirrorGivesItsPythonFiles() {
        shop.put("big.csv", "1".repeat(100_000));
        shop.put("lib/signs.py", Workshop.SIGN);
        shop.put("words.py", "from lib.signs import sign\n\ndef word(n: int) -> str:\n    return sign(n).upper()\n");

        var made = shop.generate("words.py");

        assertThat(made.testCode()).contains("PLUS");
        assertThat(made.warnings()).anyMatch(warning -> warning.contains("only its Python files"));
        assertThat(refusal("words.py", Map.of("input_files", ".")).code()).isEqualTo(ErrorCode.TOO_LARGE);
        shop.put("reads.py", "TABLE = open('big.csv').read()\n" + Workshop.SIGN);
        assertThat(refusal("reads.py", Map.of())).hasMessageContainingAll("big.csv", "only its Python files");
    }

    @Test
    void whatIsNoPythonFileIsRefusedBeforeAnythingRuns() {
        shop.put("notes.txt", "x");
        shop.put("folder.py/inner.py", "x = 1");
        Map.of(
                        "missing.py", ErrorCode.NOT_FOUND,
                        "notes.txt", ErrorCode.INVALID_ARGUMENT,
                        "folder.py", ErrorCode.INVALID_ARGUMENT)
                .forEach((path, code) -> {
                    var call = ToolCall.by(Caller.LOCAL);
                    assertThatThrownBy(() -> shop.generate(path, Map.of(), call))
                            .hasMessageContaining(path)
                            .hasFieldOrPropertyWithValue("code", code);
                    assertThat(call.cancellation().hasBegun()).isFalse();
                });
    }

    @Test
    void theNumberOfTestsAndTheTimeAreBounded() {
        assertThat(refusal("a.py", Map.of("num_tests", 0))).hasMessageContaining("from 1 to 50");
        assertThat(refusal("a.py", Map.of("num_tests", 51))).hasMessageContaining("num_tests");
        assertThat(refusal("a.py", Map.of("timeout", 601))).hasMessageContaining("from 1 to 600");
    }

    @Test
    void anUnknownFunctionAndAMissingModuleAreNamed() {
        shop.put("signs.py", Workshop.SIGN);
        shop.put("needy.py", "import not_installed\n" + Workshop.SIGN);
        // It would stand in for the library's own, if the project came first on the search's path.
        shop.put("json.py", "raise SystemExit(3)\n");

        assertThat(refusal("signs.py", Map.of("function_name", "nope")))
                .hasMessageContaining("nope")
                .hasFieldOrPropertyWithValue("code", ErrorCode.NOT_FOUND);
        assertThat(refusal("needy.py", Map.of()))
                .hasMessageContainingAll("not_installed", "--pip")
                .hasFieldOrPropertyWithValue("code", ErrorCode.INVALID_ARGUMENT);
    }

    @Test
    void cancellingEndsTheSearch() throws Exception {
        shop.put("slow.py", "import time\ntime.sleep(600)\n" + Workshop.SIGN);
        var call = ToolCall.by(Caller.LOCAL);
        var refusal = CompletableFuture.supplyAsync(() -> catchThrowableOfType(
                BelljarException.class, () -> shop.generate("slow.py", Map.of("timeout", 600), call)));
        Await.until("the search began", call.cancellation()::hasBegun);

        call.cancellation().cancel();

        assertThat(refusal.get()).hasMessageContaining("cancelled");
    }

    @Test
    void aSandboxKilledAtTheDeadlineIsAClearError() {
        // Only a search that is itself held up misses its deadline.
        shop.put("stops.py", "import os, signal\nos.kill(-1, signal.SIGSTOP)\n" + Workshop.SIGN);

        assertThat(refusal("stops.py", Map.of("timeout", 3))).hasMessageContainingAll("time limit", "timeout");
    }

    @ParameterizedTest
    @EnumSource(names = {"ROOT_FOLDER", "DOCKER"})
    void anImageWithoutPytestIsNamedWithItsRemedy(Jar.Kind kind) {
        try (var bare = new Workshop(kind.settings(), scratch.resolve("bare"))) {
            bare.put("signs.py", Workshop.SIGN);

            var refusal = catchThrowableOfType(NotConfiguredException.class, () -> bare.generate("signs.py"));

            assertThat(refusal.detail()).contains("has no pytest");
            assertThat(refusal.remediation()).contains(kind == Jar.Kind.DOCKER ? "RUN python3 -m pip" : "root folder");
        }
    }

    @Test
    void dockerMakesTestsToo() throws Exception {
        String packages = "/usr/local/lib/python3.11/dist-packages/";
        String image = "belljar-test-pytest";
        String container = "with-pytest";
        docker("create", "--name", container, Jar.variable("TEST_DOCKER_IMAGE"), "true");
        try {
            for (String name : List.of("pytest", "_pytest", "py.py", "pluggy", "iniconfig", "packaging", "pygments")) {
                docker("cp", Jar.variable("TEST_TOOLBOX") + packages + name, container + ":" + packages);
            }
            docker("commit", container, image);
        } finally {
            docker("rm", container);
        }
        try (var docker = new Workshop(Jar.Kind.DOCKER.settings().with(Options.IMAGE, image), scratch.resolve("d"))) {
            docker.put("signs.py", Workshop.SIGN);

            assertThat(docker.generate("signs.py").testCode()).contains("minus", "plus");
        }
    }

    @Test
    void theDescriptionSaysThatNoModelIsAsked() {
        assertThat(shop.description()).contains("sent nowhere").hasSizeLessThan(2048);
    }

    private BelljarException refusal(String source, Map<String, ?> more) {
        return catchThrowableOfType(BelljarException.class, () -> shop.generate(source, more));
    }

    private static void docker(String... arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of("docker", "--host", Jar.variable("TEST_DOCKER_HOST")));
        command.addAll(List.of(arguments));
        var process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (var output = process.inputReader()) {
            String text = output.readAllAsString().strip();
            assertThat(process.waitFor()).as(text).isZero();
        }
    }
}
