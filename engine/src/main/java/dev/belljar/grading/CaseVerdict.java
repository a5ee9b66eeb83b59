package dev.belljar.grading;

import dev.belljar.run.MemoryShortage;
import dev.belljar.run.MeteredResult;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.FairClock;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on one run.
 *
 * @param reason why it did not pass, in words that hold nothing of the program's
 */
record CaseVerdict(Verdict verdict, @Nullable String reason) {
    private static final CaseVerdict CROWDED_OUT =
            new CaseVerdict(Verdict.SANDBOX_ERROR, "The machine was too busy to give the program its time.");
    private static final CaseVerdict NO_JEST = new CaseVerdict(
            Verdict.SANDBOX_ERROR, "The tests need Jest's expect, which Belljar lacks. Use node:assert.");
    private static final CaseVerdict NO_PYTEST =
            new CaseVerdict(Verdict.SANDBOX_ERROR, "The tests need pytest, which the image lacks. The toolbox has it.");

    private static final CaseVerdict PASSED = new CaseVerdict(Verdict.PASSED, null);

    /** The failures of Belljar's that another try would not mend. */
    static final List<CaseVerdict> LASTING = List.of(NO_JEST, NO_PYTEST);

    /** @param tests how the job's test code ended, if it has any */
    static CaseVerdict on(
            Submission job, Submission.Case given, MeteredResult observed, Optional<Harness.Ending> tests) {
        var run = observed.run();
        var caseVerdict = onLimits(job, given, run)
                .or(() -> onEnding(job, run, tests))
                .or(() -> given.expectedStdout().flatMap(expected -> onOutput(job, expected, run.stdout())))
                .orElse(PASSED);
        // The kernel may have taken a child, for want of which the program then failed in any way at all.
        return caseVerdict.equals(PASSED) || observed.shortage() == MemoryShortage.NONE
                ? caseVerdict
                : onMemory(job, observed);
    }

    private static CaseVerdict onMemory(Submission job, MeteredResult observed) {
        var limit = job.memory().orElse(job.profile().limits().memory());
        return observed.shortage() == MemoryShortage.SERVER
                ? new CaseVerdict(
                        Verdict.SANDBOX_ERROR, "The server ran out of memory, while the program was within its limit.")
                : new CaseVerdict(Verdict.MEMORY, "It needed more than " + limit + " of memory.");
    }

    private static Optional<CaseVerdict> onLimits(Submission job, Submission.Case given, RunResult run) {
        if (run.stdoutTruncated() || run.stderrTruncated()) {
            String stream = run.stdoutTruncated() ? "stdout" : "stderr";
            return of(Verdict.OUTPUT_LIMIT, "It wrote more than " + given.outputLimit() + " to " + stream + ".");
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
        if (!run.timedOut()) {
            return Optional.empty();
        }
        return run.durationMs() >= FairClock.longest(job.timeout()).toMillis()
                ? Optional.of(CROWDED_OUT)
                : of(Verdict.TIMEOUT, "It ran for more than " + seconds(job.timeout()) + ".");
    }

    private static Optional<CaseVerdict> onEnding(Submission job, RunResult run, Optional<Harness.Ending> tests) {
        var ending = tests.orElse(Harness.Ending.PASSED);
        if (ending == Harness.Ending.NEEDS_PYTEST || ending == Harness.Ending.NEEDS_JEST) {
            return Optional.of(ending == Harness.Ending.NEEDS_JEST ? NO_JEST : NO_PYTEST);
        }
        if (ending == Harness.Ending.FAILED) {
            return of(Verdict.WRONG_ANSWER, "A test failed.");
        }
        if (run.exitCode() != 0) {
            return of(Verdict.RUNTIME_ERROR, "It ended with exit code " + run.exitCode() + ".");
        }
        return switch (ending) {
            case UNFINISHED -> of(Verdict.RUNTIME_ERROR, "It exited with code 0 before test_code had run to its end.");
            case CHECK_NOT_CALLED ->
                of(
                        Verdict.RUNTIME_ERROR,
                        "test_code defines check(candidate) and never calls it, so its checks did not run.");
            case CHECKED_NOTHING ->
                job.expectsOutput()
                        ? Optional.empty()
                        : of(
                                Verdict.RUNTIME_ERROR,
                                "test_code checked nothing: it reached no assertion, nor any other way to fail.");
            default -> Optional.empty();
        };
    }

    private static Optional<CaseVerdict> onOutput(Submission job, String expected, String actual) {
        var place = job.compare().firstDifference(expected, actual, job.tolerance());
        String unit = job.compare() == Compare.TOKENS ? "token " : "line ";
        return place.isEmpty()
                ? Optional.empty()
                : of(
                        Verdict.WRONG_ANSWER,
                        "Its output differs from expected_stdout at " + unit + place.getAsLong() + ".");
    }

    private static Optional<CaseVerdict> of(Verdict verdict, String reason) {
        return Optional.of(new CaseVerdict(verdict, reason));
    }

    private static String seconds(Duration time) {
        return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
    }
}
