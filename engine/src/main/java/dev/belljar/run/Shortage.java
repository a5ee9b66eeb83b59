package dev.belljar.run;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Usage;

/** Whose memory ran out during a run. */
public enum Shortage {
    NONE,
    SANDBOX,

    /** That of all sandboxes together, while this one was within its own limit. */
    SERVER;

    private static final double NEAR = 0.98;

    static Shortage of(Usage usage, ByteSize limit) {
        if (usage.memoryKills() <= 0) {
            return NONE;
        }
        boolean wellBelow = usage.peakMemory()
                .filter(peak -> peak.bytes() < limit.bytes() * NEAR)
                .isPresent();
        return wellBelow ? SERVER : SANDBOX;
    }
}
