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

    Usage since(Usage earlier) {
        return new Usage(
                cpu.flatMap(now -> earlier.cpu.map(now::minus)), peakMemory, memoryKills - earlier.memoryKills);
    }
}
