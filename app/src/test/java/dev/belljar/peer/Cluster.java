package dev.belljar.peer;

import dev.belljar.testing.Await;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.security.KeyPairGenerator;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Three replicas behind a proxy, each in a network namespace of its own. They share PostgreSQL, an S3 bucket and a signing key, and no data directory. */
final class Cluster implements AutoCloseable {
    static final int MAX_SESSIONS = 4;
    static final String SECRET = "what only the replicas know";

    final Cli cli = new Cli();
    final Postgres postgres = Postgres.shared();
    final S3Server s3 = S3Server.shared();
    final Network network = new Network(3);
    final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final Server[] replicas = new Server[3];
    private final List<String> adminKeys = new ArrayList<>();
    private Gateway gateway;

    Cluster() throws IOException {}

    void start() throws Exception {
        byte[] key = KeyPairGenerator.getInstance("Ed25519")
                .generateKeyPair()
                .getPrivate()
                .getEncoded();
        var file = Files.writeString(
                Files.createTempFile(cli.scratch(), "signing-", ".pem"),
                "-----BEGIN PRIVATE KEY-----\n" + Base64.getEncoder().encodeToString(key)
                        + "\n-----END PRIVATE KEY-----\n");
        cli.with("BELLJAR_SIGNING_KEY", file.toString())
                .with("BELLJAR_PEER_SECRET", SECRET)
                .with("BELLJAR_DATABASE", postgres.newDatabase().replace("127.0.0.1", Network.DATABASE))
                .with("BELLJAR_BLOBS", s3.newPlace());
        s3.variables().forEach((name, value) -> cli.with(name, value.replace("127.0.0.1", Network.GATEWAY)));
        gateway = new Gateway(cli.scratch(), network, 3, postgres.port(), s3.port());
        replaceTheDead();
    }

    /** As Kubernetes would: a new replica has nothing of the one before. */
    void replaceTheDead() throws Exception {
        var replaced = together(3, index -> {
            var old = replicas[index];
            if (old != null && old.process().isAlive()) {
                return false;
            }
            try (old) {
                replicas[index] = launch(index);
            }
            return true;
        });
        if (replaced.contains(true)) {
            awaitHealth();
        }
    }

    void awaitHealth() throws Exception {
        for (int index = 0; index < replicas.length; index++) {
            int port = port(index);
            Await.until(
                    "a replica is healthy",
                    () -> new Client(client, port, "").get("/healthz").status() == 200);
        }
    }

    Server replica(int index) {
        return replicas[index];
    }

    int port(int index) {
        return gateway.port(index);
    }

    int proxyPort() {
        return gateway.balancerPort();
    }

    /** Those that any replica has written into its data directory. */
    List<String> adminKeys() {
        return adminKeys;
    }

    Client admin() {
        return new Client(client, proxyPort(), adminKeys.getFirst());
    }

    Account newAccount() throws Exception {
        return new Account(this, "a" + UUID.randomUUID());
    }

    void signal(int index, String name) throws IOException {
        var _ = Commands.output(List.of(
                "bash", "-c", "kill -" + name + " " + replicas[index].process().pid()));
    }

    interface Numbered<T> {
        T run(int index) throws Exception;
    }

    static <T> List<T> together(int count, Numbered<T> task) throws Exception {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var results = new ArrayList<T>();
            for (var each : threads.invokeAll(IntStream.range(0, count)
                    .<Callable<T>>mapToObj(index -> () -> task.run(index))
                    .toList())) {
                results.add(each.get());
            }
            return results;
        }
    }

    @Override
    public void close() throws IOException {
        try (cli;
                network;
                var _ = gateway;
                var _ = replicas[0];
                var _ = replicas[1];
                var _ = replicas[2]) {
            client.shutdownNow();
        }
    }

    /** The last one is left to choose its own peer port. */
    private Server launch(int index) throws Exception {
        var data = cli.scratch().resolve("replica-" + UUID.randomUUID());
        var flags = new ArrayList<>(List.of("--data=" + data, "--pool=1", "--max-sessions=" + MAX_SESSIONS));
        // Beyond loopback a server demands cgroups, which an ordinary user may lack.
        flags.addAll(List.of("--host=" + Network.address(index), "--allow-weak-limits=on"));
        if (index < 2) {
            flags.add("--peer-address=" + Network.address(index) + ":8751");
        }
        var server = Server.startIn(network.inHost(index), cli, flags.toArray(String[]::new));
        var first = data.resolve("first-admin-key");
        synchronized (adminKeys) {
            if (Files.exists(first)) {
                adminKeys.add(Files.readString(first).strip());
            }
        }
        return server;
    }
}
