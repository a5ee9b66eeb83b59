package dev.belljar.lasting;

import dev.belljar.replica.Replicas;
import dev.belljar.store.disk.FileLocks;
import dev.belljar.store.disk.HeldLock;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * Who has a sandbox in memory: a replica by its id, or else a process, by a lock of the data directory that it holds until
 * it ends. That is seen from any container and by any path, and never in a copy of the directory.
 */
final class Owners {
    private static final String PROCESS = "lock:";

    /** Above the numbers of the store's own locks. */
    private static final long FIRST_NUMBER = 1L << 61;

    private final Replicas replicas;
    private final Path data;
    private @Nullable String process;

    Owners(Replicas replicas, Path data) {
        this.replicas = replicas;
        this.data = data;
    }

    synchronized String self() {
        if (replicas.hasJoined()) {
            return replicas.id();
        }
        if (process == null) {
            long number = ThreadLocalRandom.current().nextLong(FIRST_NUMBER, 2 * FIRST_NUMBER);
            var _ = FileLocks.ofData(data).tryLock(number).orElseThrow();
            process = PROCESS + number;
        }
        return process;
    }

    static boolean isReplica(String owner) {
        return !owner.isEmpty() && !owner.contains(":");
    }

    boolean isAlive(Handle handle, String owner) {
        if (isReplica(owner)) {
            return (replicas.hasJoined() && owner.equals(replicas.id()))
                    || handle.select("SELECT 1 FROM replicas WHERE id = ?", owner)
                            .mapTo(Integer.class)
                            .findOne()
                            .isPresent();
        }
        if (!owner.startsWith(PROCESS)) {
            return false;
        }
        var free = FileLocks.ofData(data).tryLock(Long.parseLong(owner.substring(PROCESS.length())));
        free.ifPresent(HeldLock::close);
        return free.isEmpty();
    }
}
