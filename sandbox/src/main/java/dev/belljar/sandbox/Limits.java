package dev.belljar.sandbox;

import dev.belljar.core.ByteSize;
import java.util.List;

/**
 * What one sandbox may use.
 *
 * @param memory all of its processes and scratch files together, with no swap
 * @param processes processes and threads
 * @param scratch the only writable folders
 * @param judged as under an online judge: stdin is a regular file, stdout is buffered, Python's hash seed is fixed,
 *     and time is kept by a {@link FairClock}
 */
public record Limits(ByteSize memory, int processes, double cores, List<Scratch> scratch, boolean judged) {
    /** A writable folder in memory. Programs in it may be executed. */
    public record Scratch(String path, ByteSize size) {
        private static final int BYTES_PER_INODE = 4096;

        /** Room for one file a page, so that only a flood of empty files meets this cap before the size. */
        public long inodes() {
            return Math.max(1024, size.bytes() / BYTES_PER_INODE);
        }
    }

    public Limits {
        scratch = List.copyOf(scratch);
    }

    public Limits(ByteSize memory, int processes, double cores, List<Scratch> scratch) {
        this(memory, processes, cores, scratch, false);
    }

    public Limits withMemory(ByteSize other) {
        return new Limits(other, processes, cores, scratch, judged);
    }

    public Limits asJudged() {
        return new Limits(memory, processes, cores, scratch, true);
    }
}
