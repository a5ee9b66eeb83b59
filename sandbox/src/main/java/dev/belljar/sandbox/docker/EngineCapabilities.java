package dev.belljar.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.ByteSize;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Protection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the engine says of itself, and what follows from that for a sandbox.
 *
 * @param info its answer to /info
 * @param runtime the one that the operator named
 */
record EngineCapabilities(Engine engine, JsonNode info, Optional<String> runtime) {
    /** A name with dots is a containerd shim, which the engine finds without listing it. */
    void requireRuntime() {
        var known =
                info.path("Runtimes").propertyStream().map(Map.Entry::getKey).toList();
        if (runtime.isPresent()
                && !known.contains(runtime.get())
                && !runtime.get().contains(".")) {
            throw noRuntime("it has only " + String.join(", ", known));
        }
    }

    NotConfiguredException noRuntime(String why) {
        return new NotConfiguredException(
                Reason.DOCKER_RUNTIME_MISSING,
                "The engine cannot use the runtime " + runtimeName() + ": " + why + ".",
                engine.isPodman()
                        ? "Podman takes its runtime from containers.conf: set it there, and drop --docker-runtime."
                        : "Install it, list it under \"runtimes\" in the engine's daemon.json (`sudo runsc install`"
                                + " does that for gVisor) and restart the engine, or change --docker-runtime.");
    }

    /** Such an engine stores each limit as it was asked for, and applies none. */
    boolean ignoresCgroups() {
        return info.path("CgroupDriver").asText().equals("none")
                || info.path("Runtimes")
                        .path(runtimeName())
                        .path("runtimeArgs")
                        .valueStream()
                        .anyMatch(argument -> argument.asText().matches("--?ignore-cgroups(=true)?"));
    }

    /** An engine in a virtual machine may have less than the machine that the setting was taken from. */
    ByteSize within(ByteSize totalMemory) {
        long engineMemory = info.path("MemTotal").asLong();
        return engineMemory > 0 && engineMemory < totalMemory.bytes()
                ? ByteSize.mebibytes(engineMemory >> 20)
                : totalMemory;
    }

    /** For a back end that has passed its trial, in which the guest checked the first four for itself. */
    List<Protection> protections(Set<EngineLimit> dropped, ByteSize totalMemory) {
        var lines = new ArrayList<Protection>(List.of(
                new Protection.Held("network", "loopback only"),
                new Protection.Held("file system", "a read-only root; only the capped scratch folders are writable"),
                new Protection.Held("privileges", "uid and gid 65534, no capabilities, no-new-privileges"),
                new Protection.Held("system calls", "Belljar's seccomp filter, on top of any of the engine's")));
        for (var limit : EngineLimit.values()) {
            lines.add(dropped.contains(limit) ? limit.missing() : limit.held());
        }
        lines.add(new Protection.Note(
                "engine",
                (engine.isPodman() ? "Podman " : "Docker ")
                        + info.path("ServerVersion").asText() + " at " + engine.address() + ", with the runtime "
                        + runtimeName()));
        lines.add(new Protection.Note("user namespace", "it and the host uid are the engine's: " + userMapping()));
        lines.add(new Protection.Note(
                "total memory",
                "not a cap that the kernel holds: Belljar samples its containers about every two seconds, and answers"
                        + " busy from 90% of " + within(totalMemory)));
        if (engine.isPodman()) {
            lines.add(new Protection.Note(
                    "scratch files", "Podman cannot cap their number, so only the memory limit bounds it"));
        }
        return List.copyOf(lines);
    }

    private String userMapping() {
        String options = info.path("SecurityOptions").toString();
        return options.contains("name=rootless") || options.contains("name=userns")
                ? "it maps all of its containers into one range of subordinate ids"
                : "it uses none, so the code is uid 65534 on the engine's host too";
    }

    private String runtimeName() {
        return runtime.orElse(info.path("DefaultRuntime").asText());
    }
}
