package dev.belljar.store;

import java.util.Collection;
import java.util.Optional;

/**
 * The content that a sweep removed, or would.
 *
 * @param objection why it may remove none, and what to do about that
 */
public record Swept(long blobs, long bytes, Optional<String> objection) {
    static final Swept NOTHING = new Swept(0, 0, Optional.empty());

    /** Of blobs of these sizes. */
    static Swept of(Collection<Long> sizes) {
        return new Swept(sizes.size(), sizes.stream().mapToLong(Long::longValue).sum(), Optional.empty());
    }

    public Swept plus(Swept later) {
        return new Swept(blobs + later.blobs, bytes + later.bytes, later.objection);
    }
}
