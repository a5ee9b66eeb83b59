package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.time.Duration;
import java.util.Optional;
import java.util.function.DoubleSupplier;

/**
 * The kernel's counters for one sandbox since it was made. A figure is empty where it cannot be measured.
 *
 * @param memoryKills how many processes the kernel killed for want of memory
 * @param coresWanted tells, when asked, how many cores it would be using if it had the machine to itself
 */
public record Usage(
        Optional<Duration> cpu, Optional<ByteSize> peakMemory, long memoryKills, Optional<DoubleSupplier> coresWanted) {
    public static final Usage UNKNOWN = new Usage(Optional.empty(), Optional.empty(), 0);

    public Usage(Optional<Duration> cpu, Optional<ByteSize> peakMemory, long memoryKills) {
        this(cpu, peakMemory, memoryKills, Optional.empty());
    }

    Usage since(Usage earlier) {
        return new Usage(
                cpu.flatMap(now -> earlier.cpu.map(now::minus)), peakMemory, memoryKills - earlier.memoryKills);
    }
}
