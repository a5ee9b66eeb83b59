package dev.belljar.grading;

import static dev.belljar.grading.Batches.grade;
import static dev.belljar.grading.Batches.job;
import static dev.belljar.grading.Batches.request;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.belljar.config.GradingOptions;
import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.record.RunFilter;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GradingTest {
    private static Jar jar;

    @BeforeAll
    static void open(@TempDir Path data) {
        // With no queue, any call that may be answered busy would be.
        jar = new Jar(Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, data.toString())
                .with(Options.CONCURRENCY, "3")
                .with(Options.QUEUE, "0")
                .with(Options.POOL, "1")
                .with(GradingOptions.MAX_JOB_SIZE, "4KiB"));
        jar.engine().keepPool();
    }

    @AfterAll
    static void close() {
        jar.close();
    }

    @Test
    void onlyAProgramWhoseTestsRanToTheirEndPasses() throws IOException {
        assertVerdicts(jar, "");
    }

    @Test
    @Tag("docker")
    void limitsHoldOnDockerToo() throws IOException {
        try (var docker = new Jar(Jar.Kind.DOCKER.settings())) {
            assertVerdicts(docker, "python: (CPU|its own limit|fixed hash seed)|node: tests");
        }
    }

    @ParameterizedTest
    @CsvSource({"stdin, --max-stdin", "expected_stdout, --max-output"})
    void aCaseThatIsTooLargeNamesTheSettingThatWouldAdmitIt(String field, String flag) throws IOException {
        var job = job("large", "bash", "cat");
        job.putArray("cases").addObject().put(field, "x".repeat(2000));
        var settings =
                Jar.Kind.FORKED.settings().with(Options.MAX_STDIN, "1KiB").with(Options.MAX_OUTPUT, "1KiB");
        try (var small = new Jar(settings)) {
            assertThat(grade(small, job).getFirst().at("/error/message").asText())
                    .contains(field, flag);
        }
    }

    @Test
    void aCaseMayHaveMegabytesOfInputAndOfOutput() throws IOException {
        String text = "1234567\n".repeat(3 << 17);
        var job = job("large", "bash", "cat");
        job.putArray("cases").addObject().put("stdin", text).put("expected_stdout", text);
        try (var usual = new Jar(Jar.Kind.FORKED.settings())) {
            assertThat(grade(usual, job).getFirst().path("verdict").asText()).isEqualTo("passed");
        }
    }

    @ParameterizedTest
    @CsvSource({"tokens, -1", "tokens, NaN", "tokens, Infinity", "tokens, true", "tokens, ''", "trimmed, 0.1"})
    void aToleranceThatCannotApplyIsRefusedByName(String compare, String tolerance) throws IOException {
        var result = grade(jar, good().put("compare", compare).put("tolerance", tolerance));
        assertThat(result.getFirst().at("/error/message").asText()).contains("The argument tolerance");
    }

    @Test
    void theFirstFailedCaseDecidesAndEveryCaseRuns() throws IOException {
        var job = job("squares", "python", "print(36 // int(input()), end=' \\n\\n')");
        var cases = job.putArray("cases");
        cases.addObject().put("stdin", 4).put("expected_stdout", "9");
        cases.addObject().put("stdin", "5").put("expected_stdout", "7\n8");
        cases.addObject().put("stdin", "0");
        var result = grade(jar, job).getFirst();
        assertThat(result.path("cases").findValuesAsText("verdict"))
                .containsExactly("passed", "wrong_answer", "runtime_error");
        assertThat(result.path("verdict").asText()).isEqualTo("wrong_answer");
        assertThat(result.path("reason").asText())
                .isEqualTo("Case 2: Its output differs from expected_stdout at line 2.");
        assertThat(result.path("cpu_ms").asLong())
                .isEqualTo(result.path("cases").findValues("cpu_ms").stream()
                        .mapToLong(JsonNode::asLong)
                        .sum());
        assertThat(result.path("peak_memory_bytes").asLong()).isPositive();
        assertThat(result.at("/cases/2/stderr").asText()).contains("ZeroDivisionError");
    }

    @ParameterizedTest
    @CsvSource({
        "EXACT, 'a b|', 'a b|', 0",
        "EXACT, 'a|b|', 'a|b', 2",
        "TRIMMED, 'a b|c', 'a b \t\r|c||', 0",
        "TRIMMED, '', ' ||', 0",
        "TRIMMED, 'a|b', 'a| b', 2",
        "TRIMMED, 'a|b', 'a||b', 2",
        "TRIMMED, 'a', '|a', 1",
        "TOKENS, 'a b c', '| a|\tb  c|', 0",
        "TOKENS, 'a b c', 'a bc', 2",
        "TOKENS, 'a b', 'a b c', 3"
    })
    void outputsAreComparedAsAsked(Compare compare, String expected, String actual, long place) {
        assertThat(compare.firstDifference(expected.replace('|', '\n'), actual.replace('|', '\n'), Optional.empty())
                        .orElse(0))
                .isEqualTo(place);
    }

    @Test
    void aBadLineIsNamedAndTheRestGoOn() throws IOException {
        var results = grade(
                jar,
                "\uFEFF{\"id\": 12345678901234567890, \"language\": \"PY\", \"code\": \"\", \"timeout\": \"5\"}\r",
                " \r",
                "{\"id\": ",
                "[]",
                good().put("extra", 1),
                good().put("memory_mb", 8),
                good().put("cpu_seconds", 0),
                good().put("code", "#".repeat(5000)),
                withFiles("../up"),
                withFiles("a", "a/b"),
                withFiles(".test.sh"),
                good().putNull("id"),
                good(),
                good());
        assertThat(results.getFirst().path("id").toString()).isEqualTo("12345678901234567890");
        assertThat(results.stream()
                        .filter(result -> result.path("verdict").asText().equals("passed")))
                .extracting(result -> result.path("line").asInt())
                .containsExactly(1, 13, 14);
        var causes = List.of(
                "valid JSON",
                "one JSON object",
                "extra",
                "memory_mb",
                "cpu_seconds",
                "--max-job-size",
                "leads out",
                "as a folder",
                "own code",
                "id is required");
        for (int index = 0; index < causes.size(); index++) {
            assertThat(results.get(index + 1).at("/error/message").asText())
                    .startsWith("Line " + (index + 3) + ": ")
                    .contains(causes.get(index));
        }
        assertThat(results.get(3).path("id").asText()).isEqualTo("good");
    }

    @Test
    void codeAndOutputAreKeptOnlyWhenAsked() throws IOException {
        var job = job("kept", "bash", "echo private");
        for (boolean asked : List.of(false, true)) {
            var result = grade(jar, request(asked, asked), job).getFirst();
            var record = jar.engine()
                    .runs()
                    .show(RunFilter.of(Caller.LOCAL), result.path("run_id").asText());
            assertThat(result.toString().contains("private")).isEqualTo(asked);
            assertThat(record.toString().contains("private")).isEqualTo(asked);
        }
    }

    @Test
    void aSandboxThatDiesIsTriedAgain() throws Exception {
        var batch = new FutureTask<>(() -> grade(jar, job("struck", "bash", "sleep 0.7654321")));
        Thread.startVirtualThread(batch);
        Await.until("it sleeps", () -> sleeper().isPresent());
        var supervisor = sleeper().orElseThrow();
        while (!supervisor.info().command().orElse("").contains("python")) {
            supervisor = supervisor.parent().orElseThrow();
        }
        assertThat(supervisor.destroyForcibly()).isTrue();
        assertThat(batch.get().getFirst().path("verdict").asText()).isEqualTo("passed");
    }

    @Test
    void aFailedSandboxNeverCountsAgainstTheProgram() {
        var failed = CaseResult.without(Verdict.SANDBOX_ERROR, "");
        assertThat(CaseResult.ofAll(List.of(CaseResult.without(Verdict.PASSED, ""), failed))
                        .verdict())
                .isEqualTo(Verdict.SANDBOX_ERROR);
        assertThat(CaseResult.ofAll(List.of(failed, CaseResult.without(Verdict.TIMEOUT, "")))
                        .verdict())
                .isEqualTo(Verdict.TIMEOUT);
    }

    @Test
    void anyNumberOfMemoryLimitsLeavesFewProcesses() throws Exception {
        var _ = grade(jar, good());
        long before = ProcessHandle.current().descendants().count();
        var jobs = IntStream.range(0, 60).mapToObj(index -> good().put("memory_mb", 40 + index / 2));
        assertThat(grade(jar, jobs.toArray()))
                .hasSize(60)
                .allMatch(result -> result.path("verdict").asText().equals("passed"));
        // Two for each ready sandbox: of the last four sizes, and of the usual one.
        Await.until(
                "the rest have gone",
                () -> ProcessHandle.current().descendants().count() <= before + 10);
    }

    private static Optional<ProcessHandle> sleeper() {
        return ProcessHandle.current()
                .descendants()
                .filter(process -> process.info().commandLine().orElse("").endsWith("sleep 0.7654321"))
                .findFirst();
    }

    /** Of the jobs whose ids match, or of all. */
    private static void assertVerdicts(Jar on, String ids) throws IOException {
        var jobs = new ArrayList<JsonNode>();
        var verdicts = new ArrayList<String>();
        for (var group :
                new TomlMapper().readTree(Jar.resource("verdicts.toml")).properties()) {
            for (var job : group.getValue().properties()) {
                if (ids.isEmpty() || job.getKey().matches(ids)) {
                    jobs.add(((ObjectNode) job.getValue()).put("id", job.getKey()));
                    verdicts.add(group.getKey());
                }
            }
        }
        assertThat(grade(on, jobs.toArray()))
                .isNotEmpty()
                .zipSatisfy(
                        verdicts,
                        (result, verdict) -> assertThat(result.path("verdict").asText())
                                .as("%s: %s %s", result.path("id"), result.path("reason"), result.path("stderr"))
                                .isEqualTo(verdict));
    }

    private static ObjectNode good() {
        return job("good", "bash", "true");
    }

    private static ObjectNode withFiles(String... paths) {
        var job = good();
        List.of(paths).forEach(path -> job.withObjectProperty("files").put(path, ""));
        return job;
    }
}
