package dev.belljar.lasting;

import dev.belljar.replica.Replicas;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Who has a sandbox in memory: a replica by its id, or else a process of this machine, as PLACE:PID:START. */
final class Owners {
    private final Replicas replicas;

    /** A copy of the data directory has no sandbox of the original's server. */
    private final String place;

    private @Nullable String process;

    Owners(Replicas replicas, Path data) {
        this.replicas = replicas;
        this.place = Integer.toHexString(data.toAbsolutePath().normalize().hashCode());
    }

    synchronized String self() {
        if (replicas.hasJoined()) {
            return replicas.id();
        }
        if (process == null) {
            process = name(ProcessHandle.current());
        }
        return process;
    }

    static boolean isReplica(String owner) {
        return !owner.isEmpty() && !owner.contains(":");
    }

    boolean isAlive(Handle handle, String owner) {
        if (owner.equals(self())) {
            return true;
        }
        if (isReplica(owner)) {
            return handle.select("SELECT 1 FROM replicas WHERE id = ?", owner)
                    .mapTo(Integer.class)
                    .findOne()
                    .isPresent();
        }
        return ProcessHandle.of(Long.parseLong(owner.split(":", -1)[1]))
                .filter(other -> name(other).equals(owner))
                .isPresent();
    }

    /** Ids are given out again. Linux counts a start from the boot, so no change of the clock moves it. */
    private String name(ProcessHandle other) {
        String start;
        try {
            String stat = Files.readString(Path.of("/proc", Long.toString(other.pid()), "stat"));
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            start = fields[0].equals("Z") ? "ended" : fields[19];
        } catch (IOException notLinux) {
            start = other.info()
                    .startInstant()
                    .map(time -> Long.toString(time.toEpochMilli()))
                    .orElse("");
        }
        return place + ":" + other.pid() + ":" + start;
    }
}
