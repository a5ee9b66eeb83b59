package dev.belljar.grading;

import static dev.belljar.grading.Batches.grade;
import static dev.belljar.grading.Batches.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.belljar.config.Options;
import dev.belljar.testing.Jar;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which people write test_code, from test-code.toml. */
class TestCodeTest {
    private static final Map<String, String> FILES = Map.of(
            "judge.py", "def go(f):\n    if f(1, 2) != 3: raise AssertionError",
            "test_more.py", "from __main__ import add\ndef test_add(): assert add(1, 2) == 3",
            "judge.js", "module.exports = (f) => require('assert').equal(f(1, 2), 3)");

    private static Jar toolbox;
    private static Jar withoutPytest;

    @BeforeAll
    static void open() {
        toolbox = new Jar(Jar.Kind.FORKED.settings().with(Options.IMAGE, Jar.variable("TEST_TOOLBOX")));
        withoutPytest = new Jar(Jar.Kind.ROOT_FOLDER.settings());
    }

    @AfterAll
    static void close() {
        toolbox.close();
        withoutPytest.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"checking", "libraries"})
    void testsPassTheRightCodeAndFailTheWrong(String group) throws IOException {
        var jar = group.equals("libraries") ? toolbox : withoutPytest;
        var right = grade(jar, jobs(group, "right"));
        var wrong = grade(jar, jobs(group, "wrong"));
        assertSoftly(softly -> {
            right.forEach(result ->
                    softly.assertThat(outcome(result)).as(shown(result)).startsWith("passed"));
            wrong.forEach(result -> softly.assertThat(outcome(result))
                    .as(shown(result))
                    .matches("wrong_answer: A test failed.|runtime_error: It ended with exit code 1."));
        });
    }

    @ParameterizedTest
    @CsvSource({"empty, test_code checked nothing", "uncalled, test_code defines check(candidate) and never calls it"})
    void testsThatCheckNothingAreNoPassAndTheResultSaysWhy(String group, String reason) throws IOException {
        var results = grade(toolbox, jobs(group, "right"));
        assertSoftly(softly -> results.forEach(
                result -> softly.assertThat(outcome(result)).as(shown(result)).startsWith("runtime_error: " + reason)));
    }

    @Test
    void aFrameworkThatIsMissingDoesNotCountAgainstTheProgram() throws IOException {
        var results = grade(
                withoutPytest,
                job("imports", "python", "").put("test_code", "import pytest\ndef test(): assert True"),
                job("has a fixture", "python", "").put("test_code", "def test(tmp_path): assert True"),
                job("jest", "node", "").put("test_code", "test('one', () => expect(1).toBe(1))"));
        assertThat(results)
                .hasSize(3)
                .allSatisfy(result -> assertThat(outcome(result)).startsWith("sandbox_error: The tests need "));
    }

    @Test
    void plainTestsDoNotStartPytest() throws IOException {
        var job = job("plain", "python", "import sys")
                .put("test_code", "def test(): assert not {'pytest', 'unittest'} & sys.modules.keys()");
        assertThat(outcome(grade(toolbox, job).getFirst())).startsWith("passed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        python | import os, mmap   | print(os.fstat(0).st_size, mmap.mmap(0, 0, prot=1).read().decode())
        python | import pytest     | def test(): print(2, open("/dev/stdin").read())
        node   | fs = require("fs") | console.log(fs.fstatSync(0).size, fs.readFileSync("/dev/stdin", "utf8"))
        bash   | :                 | [ a = b ]; printf '%.0s' $?; echo 2 hi
        bash   | :                 | echo $(stat -L -c %s /dev/stdin) $(cat /dev/stdin)
        """)
    void testsMayOnlyDriveCodeWhoseOutputIsComparedAndItsStdinIsItsOwn(String language, String code, String tests)
            throws IOException {
        var job = job("driven", language, code).put("test_code", tests);
        job.putArray("cases").addObject().put("stdin", "hi").put("expected_stdout", "2 hi");
        var result = grade(toolbox, job).getFirst();
        assertThat(outcome(result)).as(shown(result)).startsWith("passed");
    }

    private static Object[] jobs(String group, String code) throws IOException {
        var all = new TomlMapper().readTree(Jar.resource("test-code.toml"));
        List<ObjectNode> jobs = new ArrayList<>();
        for (var language : all.path(group).properties()) {
            for (var tests : language.getValue().properties()) {
                String name = language.getKey();
                var job = job(
                        code + " " + name + ": " + tests.getKey(),
                        name,
                        all.path("code").path(name).path(code).asText());
                // A bare pytest.main() would find them.
                if (tests.getKey().endsWith(" a file") || tests.getKey().startsWith("file ")) {
                    FILES.forEach(job.putObject("files")::put);
                }
                jobs.add(job.set("test_code", tests.getValue()));
            }
        }
        assertThat(jobs).isNotEmpty();
        return jobs.toArray();
    }

    private static String outcome(JsonNode result) {
        return result.path("verdict").asText() + ": " + result.path("reason").asText();
    }

    private static String shown(JsonNode result) {
        return result.path("id") + " " + result.path("stdout") + " " + result.path("stderr");
    }
}
