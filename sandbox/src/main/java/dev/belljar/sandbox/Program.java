package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;

/**
 * What to run in a ready sandbox.
 *
 * @param moreStdin follows {@code stdin}, and is read only as fast as the program reads
 * @param outputLimit how much is kept of stdout, and of stderr
 * @param cpuLimit ends it as its timeout does. Where CPU time cannot be measured, wall-clock time stands in
 * @param stopsAtOutputLimit whether it is killed once it has printed more than is kept
 */
public record Program(
        String code,
        String stdin,
        Optional<InputStream> moreStdin,
        Duration timeout,
        ByteSize outputLimit,
        Optional<Duration> cpuLimit,
        boolean stopsAtOutputLimit,
        Optional<Cell> cell) {
    public Program(
            String code,
            String stdin,
            Optional<InputStream> moreStdin,
            Duration timeout,
            ByteSize outputLimit,
            Optional<Duration> cpuLimit,
            boolean stopsAtOutputLimit) {
        this(code, stdin, moreStdin, timeout, outputLimit, cpuLimit, stopsAtOutputLimit, Optional.empty());
    }

    public Program(String code, String stdin, Optional<InputStream> moreStdin, Duration timeout, ByteSize outputLimit) {
        this(code, stdin, moreStdin, timeout, outputLimit, Optional.empty(), false);
    }

    public Program withOutputLimit(ByteSize other) {
        return new Program(code, stdin, moreStdin, timeout, other, cpuLimit, stopsAtOutputLimit, cell);
    }

    public Program withMoreStdin(Optional<InputStream> other) {
        return new Program(code, stdin, other, timeout, outputLimit, cpuLimit, stopsAtOutputLimit, cell);
    }
}
