package dev.belljar.sandboxfusion;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.belljar.run.RunResult;
import dev.belljar.sandbox.EndedBy;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * SandboxFusion's answer to a request to run code.
 *
 * @param files by the names that the caller gave; sent as Base64
 */
public record RunCodeReply(
        Status status,
        String message,
        @Nullable Step compileResult,
        @Nullable Step runResult,
        @Nullable String executorPodName,
        Map<String, byte[]> files) {
    public enum Status {
        @JsonProperty("Success")
        SUCCESS,
        @JsonProperty("Failed")
        FAILED,
        @JsonProperty("SandboxError")
        SANDBOX_ERROR
    }

    public enum StepStatus {
        @JsonProperty("Finished")
        FINISHED,
        @JsonProperty("TimeLimitExceeded")
        TIME_LIMIT_EXCEEDED
    }

    /**
     * The compiler's run, or the program's.
     *
     * @param executionTime in seconds
     * @param returnCode as Python's subprocess has it: -N after signal N
     */
    public record Step(
            StepStatus status,
            double executionTime,
            @Nullable Integer returnCode,
            String stdout,
            String stderr) {
        private static final int SIGNALLED = 128;

        static Step of(RunResult run) {
            double seconds = run.durationMs() / 1000.0;
            if (run.timedOut() || run.endedBy() == EndedBy.CANCEL) {
                return new Step(StepStatus.TIME_LIMIT_EXCEEDED, seconds, null, run.stdout(), run.stderr());
            }
            int code = run.endedBy() == EndedBy.EXIT ? run.exitCode() : SIGNALLED - run.exitCode();
            return new Step(StepStatus.FINISHED, seconds, code, run.stdout(), run.stderr());
        }

        boolean succeeded() {
            return Objects.equals(returnCode, 0);
        }
    }

    /** In characters, of both steps. */
    public long outputLength() {
        return Stream.of(compileResult, runResult)
                .filter(Objects::nonNull)
                .mapToLong(step -> (long) step.stdout().length() + step.stderr().length())
                .sum();
    }

    static RunCodeReply of(@Nullable Step compiled, @Nullable Step ran, Map<String, byte[]> files, List<String> notes) {
        boolean succeeded = Stream.of(compiled, ran).filter(Objects::nonNull).allMatch(Step::succeeded);
        return new RunCodeReply(
                succeeded ? Status.SUCCESS : Status.FAILED,
                String.join(" ", new LinkedHashSet<>(notes)),
                compiled,
                ran,
                null,
                files);
    }

    /** For what this server cannot run, however often it is asked. It says nothing about the program. */
    static RunCodeReply sandboxError(String message) {
        return new RunCodeReply(Status.SANDBOX_ERROR, message, null, null, null, Map.of());
    }
}
