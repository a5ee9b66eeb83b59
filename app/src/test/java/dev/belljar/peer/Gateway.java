package dev.belljar.peer;

import static dev.belljar.testing.HaProxy.relay;

import dev.belljar.testing.HaProxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Joins the replicas' network to this machine's loopback, by an HAProxy on each side and Unix sockets between them. The
 * inner one is also the load balancer: it gives each request to the next replica, and passes over one that refuses.
 */
final class Gateway implements AutoCloseable {
    static final int REPLICA_PORT = 8750;

    private static final String BALANCER = """
        listen balancer
          bind %s
          mode http
          option abortonclose
          option redispatch 1
          retries 3
          balance roundrobin
        """;

    private final List<Integer> ports = new ArrayList<>();
    private final HaProxy inner;
    private final HaProxy outer;

    /** The services keep their ports, at {@link Network#DATABASE} and {@link Network#GATEWAY}. */
    Gateway(Path folder, Network network, int replicas, int postgres, int s3) throws Exception {
        var in = new StringBuilder(relay("postgres", Network.DATABASE + ":" + postgres, folder.resolve("postgres")))
                .append(relay("s3", Network.GATEWAY + ":" + s3, folder.resolve("s3")));
        var out = new StringBuilder(relay("postgres", folder.resolve("postgres"), "127.0.0.1:" + postgres))
                .append(relay("s3", folder.resolve("s3"), "127.0.0.1:" + s3));
        var balancer = new StringBuilder(BALANCER.formatted(folder.resolve("to" + replicas)));
        for (int index = 0; index <= replicas; index++) {
            String name = "to" + index;
            ports.add(HaProxy.freePort());
            out.append(relay(name, "127.0.0.1:" + ports.getLast(), folder.resolve(name)));
            if (index < replicas) {
                String address = Network.address(index) + ":" + REPLICA_PORT;
                in.append(relay(name, folder.resolve(name), address));
                balancer.append("  server %s %s\n".formatted(name, address));
            }
        }
        inner = new HaProxy(folder, network.inHub(), in.append(balancer).toString());
        outer = new HaProxy(folder, List.of(), out.toString());
    }

    /** On loopback. */
    int port(int replica) {
        return ports.get(replica);
    }

    int balancerPort() {
        return ports.getLast();
    }

    @Override
    public void close() {
        outer.close();
        inner.close();
    }
}
