package dev.belljar.sandbox.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/** Asks systemd to move Belljar into a cgroup of its own, as one started from a shell or an editor shares theirs. */
final class SystemdScope {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration PAUSE = Duration.ofMillis(2);

    private SystemdScope() {}

    /** @throws IOException saying why there is none to be had */
    static void enter(Machine machine, int uid, long pid) throws IOException {
        var busctl = machine.program("busctl");
        if (busctl.isEmpty() || !Files.isDirectory(machine.path("/run/systemd/system"))) {
            throw new IOException("its cgroup is not delegated to it, and there is no systemd to ask for one");
        }
        // A service that left its cgroup would leave the limits that the operator set on it.
        if (machine.read("/proc/self/cgroup").matches("(?s).*::/system\\.slice/[^\n]*\\.service(\n.*)?")) {
            throw new IOException("it runs in a service whose cgroup is not delegated to it alone");
        }
        String unit = "belljar-" + UUID.randomUUID() + ".scope";
        var command = new ArrayList<>(List.of(busctl.get().toString(), uid == 0 ? "--system" : "--user", "call"));
        command.addAll(
                List.of("org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"));
        command.addAll(List.of("StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3"));
        command.addAll(List.of("PIDs", "au", "1", Long.toString(pid), "Delegate", "b", "true"));
        command.addAll(List.of("CollectMode", "s", "inactive-or-failed", "0"));
        // MCP hosts start their servers with few variables.
        Machine.ask(
                command,
                Map.of("XDG_RUNTIME_DIR", machine.environment().getOrDefault("XDG_RUNTIME_DIR", "/run/user/" + uid)));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!machine.read("/proc/self/cgroup").contains(unit)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("systemd did not move it into the scope that it asked for");
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }
}
