package dev.belljar.config;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The settings of a server that is one of several replicas. */
public final class ReplicaOptions {
    /** An IPv6 address may lack its brackets, since Kubernetes hands a pod its own without them. */
    private static final Pattern HOST_AND_PORT = Pattern.compile(
            "(?:\\[([\\p{XDigit}:.]+)]|([\\w.-]+|\\p{XDigit}*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*)):(\\d{1,5})");

    private static final int LAST_PORT = 65_535;

    public static final Setting<InetSocketAddress> PEER_ADDRESS = new Setting<>(
            "peer-address",
            "HOST:PORT",
            Optional.empty(),
            "Where this server listens for other replicas, and they reach it. Default with database: a free port at host,"
                    + " or at the machine's own address if host is 0.0.0.0 or ::.",
            ReplicaOptions::address);

    // Its length is checked where it is used, since a setting's refusal quotes its value.
    public static final Setting<String> PEER_SECRET = Setting.text(
            "peer-secret",
            "SECRET",
            "Optional, and the same on all replicas: with it, not even writing to the database makes one a replica. 16"
                    + " characters or more. Do not give it as a flag, which other users can see.");

    static final List<Setting<?>> ALL = List.of(PEER_ADDRESS, PEER_SECRET);

    private ReplicaOptions() {}

    private static InetSocketAddress address(String value) {
        var parts = HOST_AND_PORT.matcher(value.strip());
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > LAST_PORT) {
            throw new IllegalArgumentException("expected a host and a port, such as 10.0.0.5:8751 or [fd00::5]:8751");
        }
        return InetSocketAddress.createUnresolved(
                parts.group(1) == null ? parts.group(2) : parts.group(1), Integer.parseInt(parts.group(3)));
    }
}
