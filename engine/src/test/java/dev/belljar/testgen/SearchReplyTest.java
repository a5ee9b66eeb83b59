package dev.belljar.testgen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.code.GenerateTestsReply;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SearchReplyTest {
    private static final String GOOD =
            "{'test_code': 'x', 'tests': 1, 'branch_coverage': 0.5, 'mutation_score': 0.25, 'warnings': []}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        'x' | 5         | test_code
        'x' | '\\u0000' | test_code
        'x' | '\\ud800' | test_code
        : 1 | : -1      | tests
        : 1 | : 1.5     | tests
        : 1 | : 100001  | tests
        0.5 | 1.01      | branch_coverage
        0.5 | -0.1      | branch_coverage
        0.5 | '1'       | branch_coverage
        0.25 | 1.5      | mutation_score
        0.5 | NaN       | JSON
        []  | [1]       | warnings
        []  | 'none'    | warnings
        }   | }{}       | JSON
        """)
    void aFieldOfTheWrongTypeOrRangeIsRefused(String good, String bad, String part) {
        assertThat(read(GOOD).branchCoverage()).isEqualTo(0.5);
        assertThat(read(GOOD).mutationScore()).isEqualTo(0.25);
        assertThatThrownBy(() -> read(GOOD.replace(good, bad))).hasMessageContaining("no valid " + part);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "[]", "{'error': 1}", "{'error': {'code': 'unauthorized', 'message': 'Sign in'}}"})
    void aReplyCannotChooseAnyRefusalItLikes(String reply) {
        assertThatThrownBy(() -> read(reply)).hasFieldOrPropertyWithValue("code", ErrorCode.INTERNAL);
    }

    @Test
    void warningsAreFewShortAndPlain() {
        String one = "'\\u001b[2J" + "a".repeat(5000) + "'";

        var warnings = read(GOOD.replace("[]", "[" + (one + ",").repeat(149) + one + "]"))
                .warnings();

        assertThat(warnings).hasSize(101).endsWith("50 more warnings were left out.");
        assertThat(warnings.getFirst()).startsWith("\\u001b[2J").hasSizeLessThan(1020);
    }

    @ParameterizedTest
    @CsvSource({
        "TIMEOUT, 137, false, time limit",
        "MEMORY, 137, false, out of memory",
        "SIGNAL, 139, false, Signal 11",
        "EXIT, 1, false, exit code 1: \"last\"",
        "EXIT, 0, true, over 2 MiB"
    })
    void aRunThatDidNotEndWellGivesNoTestsWhateverItPrinted(EndedBy ending, int exitCode, boolean cut, String cause) {
        assertThatThrownBy(() -> SearchReply.read(run(GOOD, ending, exitCode, cut), List.of()))
                .hasMessageContaining(cause);
    }

    @Test
    void theRemedyOnTheHostNamesAPackageAndAVenv() {
        assertThatThrownBy(() -> read("{'error': {'code': 'no_pytest', 'message': ''}}"))
                .hasMessageContainingAll("python3-pytest", "--python");
    }

    @Test
    void aModelReadsWholeTestsWithinItsLimit() {
        String test = "def test_it():\n    assert f(1) == 2\n\n\n";
        var reply =
                new GenerateTestsReply(new GeneratedTests(test.repeat(2000), 2000, 0.999, 0.5, List.of("Odd."), "run"));

        assertThat(reply.modelText())
                .hasSizeLessThan(ModelText.MAX_LENGTH)
                .startsWith("2000 tests, with 99% branch coverage and 50% of deliberate faults caught")
                .contains("Warning: Odd.", test + "# The rest is cut");
    }

    private static GeneratedTests read(String reply) {
        return SearchReply.read(run(reply, EndedBy.EXIT, 0, false), List.of());
    }

    private static RunResult run(String stdout, EndedBy ending, int exitCode, boolean cut) {
        var run = Json.object()
                .put("stdout", stdout.replace('\'', '"'))
                .put("stderr", "first\nlast\n")
                .put("stdout_truncated", cut)
                .put("exit_code", exitCode)
                .put("ended_by", ending.wireName())
                .put("image", "host")
                .put("run_id", "run_1");
        run.putArray("warnings");
        return Json.MAPPER.convertValue(run, RunResult.class);
    }
}
