package dev.belljar.sandbox.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/** Asks systemd to move Belljar into a cgroup of its own, as one started from a shell or an editor shares theirs. */
record SystemdScope(OwnCgroup own, int uid) {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration PAUSE = Duration.ofMillis(2);
    private static final String NAME = "belljar-[0-9a-f-]{36}\\.scope";

    /**
     * The service or scope that Belljar runs in.
     *
     * @param manager the user's systemd that it belongs to, such as user@1000.service; empty for the system's
     */
    private record Unit(String name, Optional<String> manager) {
        boolean isService() {
            return name.endsWith(".service");
        }
    }

    /**
     * Whether Belljar could rearrange its cgroup, though systemd has not delegated it. It must not: systemd would take the
     * controllers back, and stop the whole unit when one sandbox runs out of memory.
     */
    boolean isNeededDespiteAccess() throws IOException {
        var unit = unit();
        if (unit.isEmpty() || unit.get().name().matches(NAME) || !own.couldRearrange()) {
            return false;
        }
        // Below the top of a unit, and for an ordinary user in one of the system's, access comes only by delegation.
        boolean ofSystem = unit.get().manager().isEmpty();
        if (!own.name().endsWith(unit.get().name()) || (ofSystem && uid != 0)) {
            return false;
        }
        if (!ofSystem && !isOfOurUser(unit.get())) {
            return true;
        }
        var question = List.of("show", "--property=Delegate", "--", unit.get().name());
        return !ask("systemctl", ofSystem, question).lines().toList().contains("Delegate=yes");
    }

    /** @throws IOException saying why there is none to be had */
    void enter() throws IOException {
        if (!isRunning()) {
            throw new IOException("its cgroup is not delegated to it, and there is no systemd to ask for one");
        }
        var unit = unit();
        // A desktop runs terminals and editors as the user's services, and their children may leave.
        if (unit.isPresent() && unit.get().isService() && (unit.get().manager().isEmpty() || own.isAlone())) {
            throw new IOException("it runs in a service whose cgroup is not delegated to it alone");
        }
        if (own.isLimited()) {
            throw new IOException("its cgroup is not delegated to it, and has limits that it would escape by leaving");
        }
        String name = "belljar-" + UUID.randomUUID() + ".scope";
        request(name, unit.filter(each -> uid != 0 && each.isService() && isOfOurUser(each)));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!own.name().endsWith(name)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("systemd did not move it into the scope that it asked for");
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }

    /** @param service the one that Belljar is leaving: to stop or restart it would have ended Belljar, and still must */
    private void request(String name, Optional<Unit> service) throws IOException {
        var properties = new ArrayList<List<String>>();
        properties.add(List.of("PIDs", "au", "1", Long.toString(own.pid())));
        properties.add(List.of("Delegate", "b", "true"));
        properties.add(List.of("CollectMode", "s", "inactive-or-failed"));
        slice().ifPresent(slice -> properties.add(List.of("Slice", "s", slice)));
        if (service.isPresent()) {
            properties.add(List.of("BindsTo", "as", "1", service.get().name()));
            properties.add(
                    List.of("StopPropagatedFrom", "as", "1", service.get().name()));
            try {
                start(name, properties);
                return;
            } catch (IOException e) {
                // Before version 249 systemd refuses the last one, and a restart then leaves the scope running.
                properties.removeLast();
            }
        }
        start(name, properties);
    }

    private void start(String name, List<List<String>> properties) throws IOException {
        var call = new ArrayList<>(List.of(
                "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"));
        call.addAll(List.of("StartTransientUnit", "ssa(sv)a(sa(sv))", name, "fail", "" + properties.size()));
        properties.forEach(call::addAll);
        call.add("0");
        ask("busctl", uid == 0, call);
    }

    /** The innermost slice around Belljar that the systemd to be asked knows, so that the slice's limits still hold. */
    private Optional<String> slice() {
        var parts = parts().stream();
        var known = uid == 0
                ? parts
                : parts.dropWhile(part -> !part.equals(ourManager())).skip(1);
        return known.takeWhile(part -> part.endsWith(".slice")).reduce((_, inner) -> inner);
    }

    private Optional<Unit> unit() {
        var units = parts().stream()
                .filter(part -> part.endsWith(".service") || part.endsWith(".scope"))
                .toList();
        if (units.isEmpty() || !isRunning()) {
            return Optional.empty();
        }
        return Optional.of(
                units.size() > 1 && units.getFirst().startsWith("user@")
                        ? new Unit(units.get(1), Optional.of(units.getFirst()))
                        : new Unit(units.getFirst(), Optional.empty()));
    }

    private List<String> parts() {
        var parts = new ArrayList<String>();
        for (Path part : own.name()) {
            parts.add(part.toString());
        }
        return parts;
    }

    private boolean isOfOurUser(Unit unit) {
        return unit.manager().equals(Optional.of(ourManager()));
    }

    private String ourManager() {
        return "user@" + uid + ".service";
    }

    private boolean isRunning() {
        return Files.isDirectory(own.machine().path("/run/systemd/system"));
    }

    private String ask(String tool, boolean system, List<String> arguments) throws IOException {
        var program = own.machine()
                .program(tool)
                .orElseThrow(() -> new IOException("it needs " + tool + " to ask systemd for one, and PATH has none"));
        var command = new ArrayList<>(List.of(program.toString(), system ? "--system" : "--user"));
        command.addAll(arguments);
        // Not the inherited values: an MCP host gives none, su keeps another user's, and a remote desktop has its own
        // bus.
        String runtime = "/run/user/" + uid;
        try {
            return Machine.ask(
                    command,
                    Map.of("XDG_RUNTIME_DIR", runtime, "DBUS_SESSION_BUS_ADDRESS", "unix:path=" + runtime + "/bus"));
        } catch (IOException e) {
            String asked = system ? "systemd" : "the user's systemd, which needs a login or lingering, and D-Bus,";
            throw new IOException(asked + " gave it none (" + e.getMessage() + ")", e);
        }
    }
}
