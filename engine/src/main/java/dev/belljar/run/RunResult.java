package dev.belljar.run;

import dev.belljar.core.Doc;
import dev.belljar.sandbox.EndedBy;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every run returns. */
public record RunResult(
        @Doc("What the program wrote to standard output, as UTF-8. Invalid bytes become U+FFFD.")
        String stdout,

        @Doc("What the program wrote to standard error.") String stderr,
        @Doc("Whether any of stdout was dropped.") boolean stdoutTruncated,
        @Doc("Whether any of stderr was dropped.") boolean stderrTruncated,

        @Doc("The program's exit code; 128 + N after signal N, so 137 when Belljar killed it.")
        int exitCode,

        @Doc("Whether the wall-clock limit ended the run.") boolean timedOut,
        @Doc("Why the run ended.") EndedBy endedBy,

        @Doc("Wall-clock time of the run, without time in the queue.")
        long durationMs,

        @Doc("CPU time of all its processes; null where it cannot be measured.") @Nullable
        Long cpuMs,

        @Doc("The sandbox's peak memory; null where it cannot be measured.") @Nullable
        Long peakMemoryBytes,

        @Doc("The image that it ran on.") String image,

        @Doc("The back end that it ran on: native or docker.")
        String backend,

        @Doc("Names this run.") String runId,

        @Doc("Sentences about anything that the caller should know. Usually empty.")
        List<String> warnings) {

    public RunResult warnedOf(List<String> more) {
        var all = Stream.concat(warnings.stream(), more.stream()).toList();
        return with(stdout, stderr, stdoutTruncated, stderrTruncated, exitCode, all);
    }

    public RunResult withExitCode(int code) {
        return with(stdout, stderr, stdoutTruncated, stderrTruncated, code, warnings);
    }

    public RunResult withOutput(String out, String err, boolean outCut, boolean errCut) {
        return with(out, err, outCut, errCut, exitCode, warnings);
    }

    private RunResult with(String out, String err, boolean outCut, boolean errCut, int code, List<String> sentences) {
        return new RunResult(
                out,
                err,
                outCut,
                errCut,
                code,
                timedOut,
                endedBy,
                durationMs,
                cpuMs,
                peakMemoryBytes,
                image,
                backend,
                runId,
                sentences);
    }
}
