package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.time.Duration;
import java.util.Optional;

/**
 * The kernel's counters for one sandbox since it was made. A figure is empty where it cannot be measured.
 *
 * @param memoryKills how many processes the kernel killed for want of memory
 */
public record Usage(Optional<Duration> cpu, Optional<ByteSize> peakMemory, long memoryKills) {
    private static final double NEAR = 0.98;

    public static final Usage UNKNOWN = new Usage(Optional.empty(), Optional.empty(), 0);

    /** Whether a process was killed though the sandbox was within this limit, so that a limit above it was the cause. */
    public boolean wasStarvedWithin(ByteSize limit) {
        return memoryKills > 0
                && peakMemory
                        .filter(peak -> peak.bytes() < limit.bytes() * NEAR)
                        .isPresent();
    }

    /** With what a later run in the same sandbox added. */
    public Usage plus(Usage later) {
        return new Usage(
                cpu.flatMap(own -> later.cpu.map(own::plus)), later.peakMemory, memoryKills + later.memoryKills);
    }

    Usage since(Usage earlier) {
        return new Usage(
                cpu.flatMap(now -> earlier.cpu.map(now::minus)), peakMemory, memoryKills - earlier.memoryKills);
    }
}
