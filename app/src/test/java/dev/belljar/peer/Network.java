package dev.belljar.peer;

import com.sun.security.auth.module.UnixSystem;
import dev.belljar.testing.Script;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A network namespace for each replica, and one for the bridge that joins them. None has a link to the machine's own
 * network, and all end with this JVM at the latest.
 */
final class Network implements AutoCloseable {
    /** Both are addresses of the bridge's namespace. */
    static final String GATEWAY = "192.0.2.1";

    static final String DATABASE = "192.0.2.2";

    private static final UnixSystem USER = new UnixSystem();
    private static final boolean IS_ROOT = USER.getUid() == 0;

    private final Process hub;
    private final List<Process> hosts = new ArrayList<>();

    Network(int count) throws IOException {
        hub = hold(IS_ROOT ? List.of("unshare") : List.of("unshare", "--map-root-user"));
        ip(hub, "link set lo up", "link add name br0 type bridge", "link set br0 up");
        ip(hub, "address add " + GATEWAY + "/24 dev br0", "address add " + DATABASE + "/24 dev br0");
        for (int index = 0; index < count; index++) {
            var host = hold(
                    Stream.concat(enter(hub).stream(), Stream.of("unshare")).toList());
            hosts.add(host);
            ip(
                    hub,
                    "link add name to" + index + " type veth peer name eth0 netns " + host.pid(),
                    "link set to" + index + " master br0 up");
            ip(host, "link set lo up", "address add " + address(index) + "/24 dev eth0", "link set eth0 up");
        }
    }

    static String address(int index) {
        return "192.0.2." + (10 + index);
    }

    /** What goes before a command, which keeps its pid. */
    List<String> inHub() {
        return enter(hub);
    }

    /** The same. An ordinary user is that user again, and not the root of the namespaces. */
    List<String> inHost(int index) {
        var prefix = new ArrayList<>(enter(hosts.get(index)));
        if (!IS_ROOT) {
            prefix.addAll(List.of("unshare", "--map-user=" + USER.getUid(), "--map-group=" + USER.getGid()));
        }
        return prefix;
    }

    /** Until it is closed, what the host sends to the address goes to a card that nobody has: there is no reset or error. */
    AutoCloseable lose(int from, String to) {
        ip(hosts.get(from), "neighbour replace " + to + " dev eth0 lladdr 02:00:00:00:00:01 nud permanent");
        return () -> ip(hosts.get(from), "neighbour delete " + to + " dev eth0");
    }

    @Override
    public void close() {
        hosts.forEach(Process::destroyForcibly);
        hub.destroyForcibly();
    }

    private static Process hold(List<String> unshare) throws IOException {
        var command = new ArrayList<>(unshare);
        command.addAll(List.of("--net", "sh", "-c", "echo ready; exec cat"));
        var holder = new ProcessBuilder(command).redirectErrorStream(true).start();
        String said = holder.inputReader().readLine();
        if (!"ready".equals(said)) {
            throw new IOException("No network namespace can be made: " + said);
        }
        return holder;
    }

    private static List<String> enter(Process holder) {
        String target = "--target=" + holder.pid();
        return IS_ROOT
                ? List.of("nsenter", target, "--net")
                : List.of("nsenter", target, "--net", "--user", "--preserve-credentials");
    }

    private static void ip(Process holder, String... commands) {
        Script.run("PATH=$PATH:/usr/sbin " + String.join(" ", enter(holder)) + " ip -batch - <<<'"
                + String.join("\n", commands) + "'");
    }
}
