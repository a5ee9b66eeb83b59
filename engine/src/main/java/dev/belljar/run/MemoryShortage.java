package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Usage;

/** Whose memory ran out during a run. */
public enum MemoryShortage {
    NONE,
    SANDBOX,

    /** That of all sandboxes together, while this one was within its own limit. */
    SERVER;

    static MemoryShortage of(Usage usage, ByteSize limit) {
        return usage.wasStarvedWithin(limit) ? SERVER : usage.memoryKills() > 0 ? SANDBOX : NONE;
    }
}
