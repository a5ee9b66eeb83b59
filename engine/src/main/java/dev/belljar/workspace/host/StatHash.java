package dev.belljar.workspace.host;

import java.time.Instant;

/** A hash of a file's inode, size and times, which changes with its content: nobody can set the time of its last change. */
public final class StatHash {
    /** For a file that changed so lately that another change could get the same time. */
    public static final long NONE = 0;

    /** The kernel's coarse clock. Where times are whole hundredths of a second, FAT's two seconds. */
    private static final long TICK_NANOS = 20_000_000;

    private static final long MIX = 0x9E3779B97F4A7C15L;

    private StatHash() {}

    static long of(long inode, long size, long modified, long changed, Instant now) {
        long tick = changed % 10_000_000 == 0 ? HostFolder.COARSEST_TICK.toNanos() : TICK_NANOS;
        if (changed + tick >= now.getEpochSecond() * 1_000_000_000 + now.getNano()) {
            return NONE;
        }
        return mix(mix(mix(mix(0, inode), size), modified), changed);
    }

    private static long mix(long hash, long value) {
        return Long.rotateLeft((hash ^ value) * MIX, 29);
    }
}
