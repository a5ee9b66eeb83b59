package dev.belljar.attest;

import dev.belljar.egress.NetworkUse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What the host saw of one run. A receipt says this.
 *
 * @param outputSha256 of the result's {@code output}, which only a shell command has
 * @param network empty if it had no packages and no egress
 */
public record Evidence(
        String runId,
        Request request,
        Setting setting,
        Ending ending,
        List<Output> files,
        Optional<String> outputSha256,
        Optional<NetworkUse> network) {
    public Evidence(String runId, Request request, Setting setting, Ending ending, List<Output> files) {
        this(runId, request, setting, ending, files, Optional.empty(), Optional.empty());
    }

    public Evidence withOutput(String sha256) {
        return new Evidence(runId, request, setting, ending, files, Optional.of(sha256), network);
    }

    public Evidence withNetwork(Optional<NetworkUse> use) {
        return new Evidence(runId, request, setting, ending, files, outputSha256, use);
    }

    /**
     * What was asked for.
     *
     * @param language python, node or bash
     * @param codeSha256 of the UTF-8 of the code or command, as the caller sent it
     * @param workingDirectory where the code began, such as /work/src
     * @param inputs the files that the sandbox was given, in the order of their paths
     */
    public record Request(
            String tool,
            String language,
            String codeSha256,
            String stdinSha256,
            String workingDirectory,
            List<Input> inputs,
            Optional<String> nonce) {}

    /** Where it ran. */
    public record Setting(String image, Optional<String> imageDigest, String backend, Limits limits) {}

    /**
     * What it might use.
     *
     * @param unenforced the names of the protections that the back end lacks
     */
    public record Limits(
            Duration timeout,
            long memoryBytes,
            int processes,
            double cores,
            long outputBytes,
            List<String> unenforced) {}

    /** How it ended. The hashes are of the UTF-8 of the strings as returned. */
    public record Ending(
            String stdoutSha256,
            String stderrSha256,
            boolean stdoutTruncated,
            boolean stderrTruncated,
            int exitCode,
            boolean timedOut,
            String endedBy,
            Instant startedAt,
            Instant endedAt,
            long durationMs,
            Optional<Long> cpuMs,
            Optional<Long> peakMemoryBytes) {}

    /** A file that went in. */
    public record Input(String path, String sha256) {}

    /**
     * An entry of the result's {@code files}.
     *
     * @param sha256 empty for a deletion
     * @param change created, modified or deleted
     */
    public record Output(String path, int version, long size, Optional<String> sha256, String change) {}
}
