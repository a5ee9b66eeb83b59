package dev.belljar.grading;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One job of a batch, checked. Its limits hold for each case.
 *
 * @param files texts by their paths in the working directory
 * @param memory a limit in place of the profile's
 * @param outputLimit for a job without cases
 */
public record Submission(
        Profile profile,
        String code,
        Map<String, String> files,
        Optional<String> testCode,
        List<Case> cases,
        Compare compare,
        Optional<Tolerance> tolerance,
        Duration timeout,
        Optional<Duration> cpuLimit,
        Optional<ByteSize> memory,
        ByteSize outputLimit) {
    /** The expected output stays on the host. Without one, any output will do. */
    public record Case(String stdin, Optional<String> expectedStdout, ByteSize outputLimit) {}

    /** A job without cases runs once, with no input. */
    List<Case> runs() {
        return cases.isEmpty() ? List.of(new Case("", Optional.empty(), outputLimit)) : cases;
    }

    /** Then its tests may only drive the code, and leave the checking to that. */
    boolean expectsOutput() {
        return cases.stream().anyMatch(each -> each.expectedStdout().isPresent());
    }
}
