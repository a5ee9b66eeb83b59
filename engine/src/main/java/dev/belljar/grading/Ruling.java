package dev.belljar.grading;

import dev.belljar.run.Observed;
import dev.belljar.run.RunResult;
import dev.belljar.run.Shortage;
import dev.belljar.sandbox.EndedBy;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on one run.
 *
 * @param reason why it did not pass, in words that hold nothing of the program's
 */
record Ruling(Verdict verdict, @Nullable String reason) {
    private static final Ruling PASSED = new Ruling(Verdict.PASSED, null);

    /** @param tests how the job's test code ended, if it has any */
    static Ruling on(Submission job, Submission.Case given, Observed observed, Optional<Harness.Ending> tests) {
        var run = observed.run();
        var ruling = onLimits(job, run)
                .or(() -> onEnding(run, tests))
                .or(() -> given.expectedStdout().flatMap(expected -> onOutput(job.compare(), expected, run.stdout())))
                .orElse(PASSED);
        // The kernel may have taken a child, for want of which the program then failed in any way at all.
        return ruling.equals(PASSED) || observed.shortage() == Shortage.NONE ? ruling : onMemory(job, observed);
    }

    private static Ruling onMemory(Submission job, Observed observed) {
        var limit = job.memory().orElse(job.profile().limits().memory());
        return observed.shortage() == Shortage.SERVER
                ? new Ruling(
                        Verdict.SANDBOX_ERROR, "The server ran out of memory, while the program was within its limit.")
                : new Ruling(Verdict.MEMORY, "It needed more than " + limit + " of memory.");
    }

    private static Optional<Ruling> onLimits(Submission job, RunResult run) {
        if (run.stdoutTruncated() || run.stderrTruncated()) {
            String stream = run.stdoutTruncated() ? "stdout" : "stderr";
            return of(Verdict.OUTPUT_LIMIT, "It wrote more than " + job.outputLimit() + " to " + stream + ".");
        }
        long used = Optional.ofNullable(run.cpuMs()).orElse(run.durationMs());
        var passedLimit = job.cpuLimit().filter(limit -> used >= limit.toMillis());
        if (passedLimit.isPresent()) {
            return of(
                    Verdict.TIMEOUT,
                    "It used more than " + seconds(passedLimit.get()) + " of CPU time."
                            + (run.cpuMs() == null
                                    ? " This back end cannot measure that, so wall-clock time stood in."
                                    : ""));
        }
        return run.endedBy() == EndedBy.TIMEOUT
                ? of(Verdict.TIMEOUT, "It ran for more than " + seconds(job.timeout()) + ".")
                : Optional.empty();
    }

    private static Optional<Ruling> onEnding(RunResult run, Optional<Harness.Ending> tests) {
        var ending = tests.orElse(Harness.Ending.PASSED);
        if (ending == Harness.Ending.FAILED) {
            return of(Verdict.WRONG_ANSWER, "A test failed.");
        }
        if (run.exitCode() != 0) {
            return of(Verdict.RUNTIME_ERROR, "It ended with exit code " + run.exitCode() + ".");
        }
        return ending == Harness.Ending.UNFINISHED
                ? of(Verdict.RUNTIME_ERROR, "It exited with code 0 before test_code had run to its end.")
                : Optional.empty();
    }

    private static Optional<Ruling> onOutput(Compare compare, String expected, String actual) {
        var place = compare.firstDifference(expected, actual);
        String unit = compare == Compare.TOKENS ? "token " : "line ";
        return place.isEmpty()
                ? Optional.empty()
                : of(
                        Verdict.WRONG_ANSWER,
                        "Its output differs from expected_stdout at " + unit + place.getAsLong() + ".");
    }

    private static Optional<Ruling> of(Verdict verdict, String reason) {
        return Optional.of(new Ruling(verdict, reason));
    }

    private static String seconds(Duration time) {
        return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
    }
}
