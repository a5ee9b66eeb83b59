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
    public static final Usage UNKNOWN = new Usage(Optional.empty(), Optional.empty(), 0);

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
