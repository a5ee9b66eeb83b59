package dev.belljar.record;

import dev.belljar.core.Doc;
import org.jspecify.annotations.Nullable;

/** A finished run, with none of its code or output. */
public record RunSummary(
        @Doc("Names the run.") String runId,
        @Doc("When it ended, in ISO 8601 and UTC.") String createdAt,
        @Doc("Whose it was.") String account,
        @Doc("The Belljar-User that it was for.") @Nullable String user,
        @Doc("The tool that was called.") String tool,
        @Doc("python, node or bash.") String language,
        @Doc("The project that it ran on.") @Nullable String project,
        @Doc("The program's exit code.") int exitCode,

        @Doc("Why it ended: exit, signal, timeout, memory or cancel.")
        String endedBy,

        @Doc("Wall-clock time of the run.") long durationMs,

        @Doc("CPU time of all its processes; null where it cannot be measured.") @Nullable
        Long cpuMs,

        @Doc("The sandbox's peak memory; null where it cannot be measured.") @Nullable
        Long peakMemoryBytes,

        @Doc("The image that it ran on.") String image,
        @Doc("The back end that it ran on.") String backend,
        @Doc("How many files it changed.") int changed,
        @Doc("Whether it has a receipt.") boolean attested) {}
