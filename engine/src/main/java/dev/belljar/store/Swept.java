package dev.belljar.store;

import java.util.Collection;

/** The content that a sweep removed, or would. */
public record Swept(long blobs, long bytes) {
    static final Swept NOTHING = new Swept(0, 0);

    /** Of blobs of these sizes. */
    static Swept of(Collection<Long> sizes) {
        return new Swept(sizes.size(), sizes.stream().mapToLong(Long::longValue).sum());
    }

    public Swept plus(Swept later) {
        return new Swept(blobs + later.blobs, bytes + later.bytes);
    }
}
