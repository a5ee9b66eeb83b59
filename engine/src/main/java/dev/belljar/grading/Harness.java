package dev.belljar.grading;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Json;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Language;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * The host's side of the programs under runtimes/grading, which run a job's code and then its tests. One takes both from
 * its stdin, with a secret that is new for each run, and shows that secret on stderr with each word of how the tests go.
 */
final class Harness {
    /** The file that has the case's own stdin, so that a program which rewinds it finds no secret. */
    static final String INPUT = ".test.in";

    enum Ending {
        PASSED,
        FAILED,

        /** The tests ran to their end, and reached no statement that could have failed them. */
        CHECKED_NOTHING,

        /** They define HumanEval's {@code check(candidate)}, and never call it. */
        CHECK_NOT_CALLED,

        NEEDS_PYTEST,
        NEEDS_JEST,

        /** The program crashed, or exited too soon. */
        UNFINISHED
    }

    private static final Map<Language, String> SOURCES = Map.of(
            Language.PYTHON,
            python(),
            Language.NODE,
            file("run_tests.js")
                    .replace(
                            "require(\"./marking.js\")",
                            "((module) => {\n" + file("marking.js") + "return module.exports;\n})({})"),
            Language.BASH,
            file("checks.sh") + file("run_tests.sh"));

    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int SECRET_BYTES = 16;

    private final String secret;

    Harness() {
        byte[] bytes = new byte[SECRET_BYTES];
        RANDOM.nextBytes(bytes);
        secret = HexFormat.of().formatHex(bytes);
    }

    static String source(Language language) {
        return Objects.requireNonNull(SOURCES.get(language));
    }

    /** 52 bytes with the secret and two lengths, the tests, and the code. */
    String stdin(String code, String tests) {
        return String.format(
                        Locale.ROOT, "%s%10d%10d", secret, tests.getBytes(UTF_8).length, code.getBytes(UTF_8).length)
                + tests
                + code;
    }

    /** @param printsToBeCompared whether the tests may leave the checking to the expected output */
    Ending ending(String stderr, boolean printsToBeCompared) {
        if (says(stderr, "needs_jest")) {
            return Ending.NEEDS_JEST;
        } else if (says(stderr, "failed") || (!printsToBeCompared && says(stderr, "printed_failure"))) {
            return Ending.FAILED;
        } else if (says(stderr, "needs_pytest")) {
            return Ending.NEEDS_PYTEST;
        } else if (!says(stderr, "passed")) {
            return Ending.UNFINISHED;
        } else if (says(stderr, "check_defined") && !says(stderr, "check_called")) {
            return Ending.CHECK_NOT_CALLED;
        }
        return says(stderr, "checked") ? Ending.PASSED : Ending.CHECKED_NOTHING;
    }

    String withoutMarks(String stderr) {
        return stderr.replaceAll(secret + ":\\w+\n", "");
    }

    private boolean says(String stderr, String word) {
        return stderr.contains(secret + ":" + word + "\n");
    }

    /** JSON's object of strings is a Python dict too. */
    private static String python() {
        var modules = Json.object();
        List.of("marking", "endings", "watchers", "defined", "under_pytest")
                .forEach(name -> modules.put(name, file(name + ".py")));
        return file("run_tests.py") + "main(" + modules + ")\n";
    }

    private static String file(String name) {
        return Runtimes.source("grading/" + name);
    }
}
