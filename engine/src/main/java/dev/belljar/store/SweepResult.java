package dev.belljar.store;

import java.util.Collection;

/** The content that a sweep removed, or would. */
public record SweepResult(long blobs, long bytes) {
    static final SweepResult NOTHING = new SweepResult(0, 0);

    /** Of blobs of these sizes. */
    static SweepResult of(Collection<Long> sizes) {
        return new SweepResult(
                sizes.size(), sizes.stream().mapToLong(Long::longValue).sum());
    }

    public SweepResult plus(SweepResult later) {
        return new SweepResult(blobs + later.blobs, bytes + later.bytes);
    }
}
