package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.sandbox.Protection;
import java.util.EnumSet;
import java.util.Set;

/** The limits that an engine leaves out, and still starts the container, where its cgroups lack the means. */
enum EngineLimit {
    MEMORY("memory limit", "Memory", "the memory controller"),
    SWAP("swap limit", "MemorySwap", "swap accounting (the kernel option swapaccount=1)"),
    PROCESSES("process limit", "PidsLimit", "the pids controller"),
    CPU("CPU limit", "CpuQuota", "the cpu controller");

    private final String title;
    private final String field;
    private final String means;

    EngineLimit(String title, String field, String means) {
        this.title = title;
        this.field = field;
        this.means = means;
    }

    /** Compares the HostConfig that was sent with the one that the engine stored. */
    static Set<EngineLimit> dropped(JsonNode asked, JsonNode stored) {
        var dropped = EnumSet.allOf(EngineLimit.class);
        dropped.removeIf(limit ->
                asked.path(limit.field).asLong() == stored.path(limit.field).asLong());
        return dropped;
    }

    Protection held() {
        return new Protection.Held(title, "set on each container's cgroup, as the engine confirms before it starts");
    }

    Protection.Missing missing() {
        return new Protection.Missing(
                title,
                "The Docker engine does not apply the " + title + ".",
                "Give the engine cgroups with " + means + "; a rootless one needs cgroups v2 with delegation."
                        + " `docker info` lists what it lacks.");
    }
}
