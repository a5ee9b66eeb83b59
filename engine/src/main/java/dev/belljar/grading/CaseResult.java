package dev.belljar.grading;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a result says of one case, or of a whole job. A figure is null where it was not measured.
 *
 * @param output only where the batch asked for it
 */
public record CaseResult(
        Verdict verdict,
        @Nullable String reason,
        @Nullable Integer exitCode,
        @Nullable Long durationMs,
        @Nullable Long cpuMs,
        @Nullable Long peakMemoryBytes,
        @Nullable String runId,

        @JsonUnwrapped @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        Excerpt output) {

    /** For a case that has no run to show. */
    static CaseResult without(Verdict verdict, String reason) {
        return new CaseResult(verdict, reason, null, null, null, null, null, null);
    }

    /** The first case that the program failed decides. Times are added up, and the peak is the highest. */
    static CaseResult ofAll(List<CaseResult> cases) {
        int index = IntStream.concat(
                        where(cases, Verdict::countsAgainstProgram), where(cases, Verdict.SANDBOX_ERROR::equals))
                .findFirst()
                .orElse(0);
        var deciding = cases.get(index);
        return new CaseResult(
                deciding.verdict,
                deciding.reason == null ? null : "Case " + (index + 1) + ": " + deciding.reason,
                deciding.exitCode,
                combine(cases, CaseResult::durationMs, Long::sum),
                combine(cases, CaseResult::cpuMs, Long::sum),
                combine(cases, CaseResult::peakMemoryBytes, Long::max),
                deciding.runId,
                deciding.output);
    }

    private static IntStream where(List<CaseResult> cases, Predicate<Verdict> test) {
        return IntStream.range(0, cases.size()).filter(index -> test.test(cases.get(index).verdict));
    }

    private static @Nullable Long combine(
            List<CaseResult> cases, Function<CaseResult, @Nullable Long> figure, BinaryOperator<Long> operator) {
        return cases.stream()
                .map(figure)
                .filter(Objects::nonNull)
                .reduce(operator)
                .orElse(null);
    }
}
