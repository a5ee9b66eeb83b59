package dev.belljar.run;

import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Profile;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * Pools for the memory limits that callers choose. There is no end to those, so only the last few are remembered, and
 * one gets ready sandboxes only when it is asked for again.
 */
final class MemorySizePools {
    static final int REMEMBERED = 4;

    private final Backend backend;
    private final int poolSize;

    /** It is closed, so it starts a sandbox for each call and keeps none ready. */
    private final Pool unstocked;

    /** The latest is last. */
    private final SequencedMap<Profile, Optional<Pool>> recent = new LinkedHashMap<>();

    MemorySizePools(Backend backend, int poolSize) {
        this.backend = backend;
        this.poolSize = poolSize;
        this.unstocked = new Pool(backend, poolSize);
        unstocked.close();
    }

    synchronized Pool poolFor(Profile profile) {
        var known = recent.get(profile);
        var pool = known == null ? Optional.<Pool>empty() : known.or(() -> Optional.of(new Pool(backend, poolSize)));
        recent.putLast(profile, pool);
        if (recent.size() > REMEMBERED) {
            recent.pollFirstEntry().getValue().ifPresent(Pool::close);
        }
        return pool.orElse(unstocked);
    }

    synchronized void discard() {
        recent.values().forEach(pool -> pool.ifPresent(Pool::close));
        recent.clear();
    }
}
