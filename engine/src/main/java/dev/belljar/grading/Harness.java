package dev.belljar.grading;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.sandbox.GuestProgram;
import dev.belljar.sandbox.Language;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * The host's side of the programs under runtimes/grading, which run a job's code and then its tests. One takes both from the
 * head of its stdin, with a secret that is new for each run, and shows that secret on stderr to say how the tests ended.
 */
final class Harness {
    enum Ending {
        PASSED,
        FAILED,

        /** The harness has said nothing: the program crashed, or exited too soon. */
        UNFINISHED
    }

    private static final Map<Language, String> SOURCES = Map.of(
            Language.PYTHON, GuestProgram.source("grading/run_tests.py"),
            Language.NODE, GuestProgram.source("grading/run_tests.js"),
            Language.BASH, GuestProgram.source("grading/run_tests.sh"));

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

    /** What goes before the case's own stdin: 52 bytes with the secret and two lengths, the tests, and the code. */
    String preamble(String code, String tests) {
        return String.format(
                        Locale.ROOT, "%s%10d%10d", secret, tests.getBytes(UTF_8).length, code.getBytes(UTF_8).length)
                + tests
                + code;
    }

    Ending ending(String stderr) {
        if (stderr.contains(mark(Ending.FAILED))) {
            return Ending.FAILED;
        }
        return stderr.contains(mark(Ending.PASSED)) ? Ending.PASSED : Ending.UNFINISHED;
    }

    String withoutMarks(String stderr) {
        return stderr.replace(mark(Ending.FAILED), "").replace(mark(Ending.PASSED), "");
    }

    private String mark(Ending ending) {
        return secret + ":" + ending.name().toLowerCase(Locale.ROOT) + "\n";
    }
}
