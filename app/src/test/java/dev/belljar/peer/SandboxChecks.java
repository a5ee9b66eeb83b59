package dev.belljar.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.client.BelljarClient;
import dev.belljar.client.SandboxRequest;
import dev.belljar.testing.Await;
import dev.belljar.tool.api.ToolNames;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Sandboxes that last and shell sessions, called through replicas that do not have them. {@link ReplicasTest} runs these. */
abstract class SandboxChecks {
    private static final String SHOUTING = """
            import socket
            server = socket.create_server(("127.0.0.1", 8000))
            open("ready", "w").close()
            client = server.accept()[0]
            lines = client.makefile("rb")
            list(iter(lines.readline, b"\\r\\n"))
            client.sendall(b"HTTP/1.1 101 Switching Protocols\\r\\nUpgrade: websocket\\r\\n\\r\\n")
            for line in lines:
                client.sendall(line.upper())
            """;

    private final Cluster cluster;

    SandboxChecks(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void commandsFilesAndWebSocketsReachTheOwner() throws Exception {
        var account = cluster.newAccount();
        try (var owner = through(account.at(0));
                var other = through(account.at(1));
                var sandbox =
                        other.sandboxes().connect(owner.sandboxes().create().id());
                var socket = new Socket(InetAddress.getLoopbackAddress(), cluster.port(2))) {
            sandbox.write("large", new byte[5_000_000]);
            assertThat(sandbox.read("large")).hasSize(5_000_000);
            assertThat(sandbox.run("wc -c <large").stdout()).isEqualTo("5000000\n");
            sandbox.write("shout.py", SHOUTING.getBytes(UTF_8));
            var _ = sandbox.start("python3 shout.py");
            Await.until("it listens", () -> sandbox.run("test -e ready").exitCode() == 0);

            socket.setSoTimeout(20_000);
            var lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            String upgrade = "GET / HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n";
            socket.getOutputStream().write(upgrade.formatted(sandbox.host(8000)).getBytes(UTF_8));
            assertThat(lines.lines().takeWhile(line -> !line.isEmpty()).toList())
                    .first()
                    .asString()
                    .contains(" 101 ");
            for (String word : new String[] {"one", "two"}) {
                socket.getOutputStream().write((word + "\n").getBytes(UTF_8));
                assertThat(lines.readLine()).isUpperCase().isEqualToIgnoringCase(word);
            }
        }
    }

    @Test
    void aPausedSandboxOutlivesItsReplica() throws Exception {
        var account = cluster.newAccount();
        try (var owner = through(account.at(0));
                var other = through(account.at(1))) {
            var sandbox = owner.sandboxes().create(SandboxRequest.of("base").withAutoPause());
            sandbox.write("a", "kept".getBytes(UTF_8));
            other.sandboxes().connect(sandbox.id()).pause();
            cluster.replica(0).process().destroyForcibly().waitFor();
            try (var resumed = other.sandboxes().connect(sandbox.id())) {
                assertThat(resumed.read("a")).asString().isEqualTo("kept");
            }
        }
    }

    @Test
    void aShellSessionFollowsItsCaller() throws Exception {
        var account = cluster.newAccount();
        for (int replica = 0; replica < 3; replica++) {
            Map<String, Object> call = Map.of("session_id", "s", "command", "echo $((++n))");
            var client = account.at(replica);
            var answer = client.call(ToolNames.SHELL, call);
            if (answer.refusal().equals("confirmation_required")) {
                answer = client.call(ToolNames.SHELL, account.approved(call, answer.json()));
            }
            assertThat(answer.ok().path("output").asText()).isEqualTo((replica + 1) + "\n");
        }
    }

    private static BelljarClient through(Client client) {
        return BelljarClient.connect("http://127.0.0.1:" + client.port(), client.key());
    }
}
