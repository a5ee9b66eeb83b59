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

    RunResult warnedOf(List<String> more) {
        return new RunResult(
                stdout,
                stderr,
                stdoutTruncated,
                stderrTruncated,
                exitCode,
                timedOut,
                endedBy,
                durationMs,
                cpuMs,
                peakMemoryBytes,
                image,
                backend,
                runId,
                Stream.concat(warnings.stream(), more.stream()).toList());
    }
}
