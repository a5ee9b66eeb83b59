package dev.belljar.egress;

import dev.belljar.core.HostPattern;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Where Belljar itself listens, on this machine and on its replicas. No list opens these. */
public final class OwnPorts {
    private final Set<Integer> ports = ConcurrentHashMap.newKeySet();
    private volatile Supplier<List<String>> replicas = List::of;

    public void add(int port) {
        ports.add(port);
    }

    /** Takes the replicas' ports for each other, as address:port. */
    public void addReplicas(Supplier<List<String>> addresses) {
        replicas = addresses;
    }

    boolean has(InetAddress address, int port, Internet internet) throws IOException {
        if (ports.contains(port) && internet.isThisMachine(address)) {
            return true;
        }
        for (var replica : HostPattern.parseAll(replicas.get())) {
            var its = HostPattern.address(replica.host());
            boolean isThere = its.equals(Optional.of(address))
                    || (its.isPresent() && internet.isThisMachine(its.get()) && internet.isThisMachine(address));
            if (isThere && (ports.contains(port) || replica.ports().contains(port))) {
                return true;
            }
        }
        return false;
    }
}
