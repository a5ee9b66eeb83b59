package dev.belljar.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.account.Scope;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.Sandbox;
import dev.belljar.client.SandboxInfo;
import dev.belljar.client.SandboxRequest;
import dev.belljar.testing.Await;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Sandboxes that last, through the Java client, the command line and plain HTTP. */
class LastingTest {
    private static Server server;
    private static BelljarClient client;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--image=host", "--root-size=32MiB", "--max-file-size=1MiB");
        client = clientOf(server);
    }

    @AfterAll
    static void stop() throws Exception {
        client.close();
        server.close();
    }

    @Test
    void theJavaClientHasCommandsFilesAndPauses() {
        var sandboxes = client.forUser("java").sandboxes();
        var sandbox = sandboxes.create(
                SandboxRequest.of("base").withVariable("A", "é").withProject("p"));
        sandbox.write("/work/a b", "1".getBytes(UTF_8));
        var result = sandbox.run("echo $A; cat '/work/a b' >&2; echo 2 >b; exit 3");
        assertThat(List.of(result.exitCode(), result.stdout(), result.stderr())).containsExactly(3, "é\n", "1");
        assertThat(sandbox.run("sleep 99", Duration.ofMillis(200)).timedOut()).isTrue();
        int pid = sandbox.start("sleep 99");
        sandbox.pause();
        assertThat(sandboxes.list()).singleElement().matches(SandboxInfo::isPaused);
        assertThat(sandboxes.connect(sandbox.id()).run("kill " + pid).exitCode())
                .isZero();
        assertThat(sandbox.read("b")).asString().isEqualTo("2\n");
        assertThatThrownBy(() -> sandbox.read("missing")).hasMessageContaining("missing");
        assertThat(List.of(sandboxes.kill(sandbox.id()), sandboxes.kill(sandbox.id())))
                .containsExactly(true, false);
    }

    @Test
    void anUploadIsNotRefusedForWhatABackgroundProcessLeft() throws Exception {
        try (var sandbox = client.sandboxes().create(SandboxRequest.of("base").withProject("background"))) {
            sandbox.write("/tmp/made", new byte[0]);
            var _ = sandbox.start("mkfifo /work/pipe; echo yes >/tmp/made; sleep 99");
            Await.until("the FIFO is made", () -> sandbox.read("/tmp/made").length > 0);
            sandbox.write("/work/a", "1".getBytes(UTF_8));
            var next = sandbox.run("cat /work/a");
            assertThat(next.stdout()).isEqualTo("1");
            assertThat(next.stderr()).contains("pipe");
            for (int i = 0; i < 2; i++) {
                assertThatThrownBy(() -> sandbox.write("/work/large", new byte[2 << 20]))
                        .hasMessageContaining("max-file-size");
            }
            sandbox.write("/work/large", new byte[1]);
        }
    }

    @Test
    void anUploadThatIsCutOffOrDoesNotFitChangesNoFile() throws Exception {
        var made = create(server);
        try (var sandbox = client.sandboxes().connect(made.path("sandboxID").asText())) {
            sandbox.write("a", "kept".getBytes(UTF_8));
            for (String path : List.of("a", "new")) {
                assertThatThrownBy(() -> sandbox.write(path, new byte[33 << 20]))
                        .hasMessageContaining("No space");
                try (var socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
                    String head = """
                            POST /files?path=%s HTTP/1.1\r
                            Host: 127.0.0.1\r
                            E2b-Sandbox-Id: %s\r
                            X-Access-Token: %s\r
                            Content-Length: 2000000\r
                            \r
                            """;
                    String token = made.path("envdAccessToken").asText();
                    socket.getOutputStream()
                            .write(head.formatted(path, sandbox.id(), token).getBytes(UTF_8));
                    socket.getOutputStream().write(new byte[1_000_000]);
                    socket.shutdownOutput();
                    assertThat(socket.getInputStream().readAllBytes())
                            .asString()
                            .doesNotContain(" 200 ");
                }
                assertThat(sandbox.run("ls; head -c 9 a").stdout()).isEqualTo("a\nkept");
            }
        }
    }

    @Test
    void filesThatOutgrowItsMemoryAreRefusedAndTheSandboxGoesOn() throws Exception {
        var made = Server.json(send(server, "POST /sandboxes", "{\"memoryMB\": 64}", "X-API-KEY", server.key()));
        try (var sandbox = client.sandboxes().connect(made.path("sandboxID").asText())) {
            sandbox.write("a", "kept".getBytes(UTF_8));
            assertThat(sandbox.run("head -c 100M /dev/zero >/work/large").stderr())
                    .contains("No space");
            sandbox.pause();
            assertThat(client.sandboxes().connect(sandbox.id()).read("a"))
                    .asString()
                    .isEqualTo("kept");
        }
    }

    @Test
    void theCommandLineListsEntersAndKills() throws Exception {
        var cli = server.cli();
        String id = client.sandboxes().create().id();
        var link = Files.createSymbolicLink(cli.scratch().resolve("link"), cli.data());
        assertThat(cli.run("sandboxes", "ls", "--data=" + link).stdout()).containsPattern(id + " +test +- +running");
        var shell =
                cli.runWithStdin("pwd; exit 4\n".getBytes(UTF_8), "sandboxes", "shell", id, "--url=" + server.uri(""));
        assertThat(shell).isEqualTo(new Cli.Result(4, "/home/user\n", ""));
        assertThat(cli.run("sandboxes", "kill", id).exitCode()).isZero();
        assertThatThrownBy(() -> client.sandboxes().connect(id)).hasMessageContaining(id);
        assertThat(cli.run("e2b-env", "--port=9").stdout()).matches("""
                export E2B_API_URL=http://127.0.0.1:9
                export E2B_SANDBOX_URL=http://127.0.0.1:9
                export E2B_API_KEY=e2b_[0-9a-f]+
                """);
    }

    @Test
    void aWritableRootAndSudoGiveNoPrivilege() {
        String mark = "/usr/mark-" + UUID.randomUUID();
        try (var sandbox = client.sandboxes().create();
                var next = client.sandboxes().create()) {
            assertThat(sandbox.run("sudo grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status")
                            .stdout()
                            .lines())
                    .hasSize(7)
                    .allMatch(line -> line.matches("Cap\\w+:\\s0+|NoNewPrivs:\\s1|Seccomp:\\s2"));
            assertThat(sandbox.run("touch " + mark + " && rm /usr/bin/tac").exitCode())
                    .isZero();
            assertThat(Path.of(mark)).doesNotExist();
            assertThat(next.run("test ! -e " + mark + " -a -e /usr/bin/tac").exitCode())
                    .isZero();
            assertThat(sandbox.run("tail -n +3 /proc/net/dev | cut -d: -f1")
                            .stdout()
                            .strip())
                    .isEqualTo("lo");
            for (String refused : List.of(
                    "mount -t tmpfs none /tmp",
                    "unshare -U true",
                    "chroot / true",
                    "mknod /disk b 8 0",
                    "cat /proc/1/environ",
                    "ls " + server.cli().data(),
                    "head -c 40M /dev/zero >/usr/large")) {
                var result = sandbox.run("sudo " + refused);
                assertThat(result.exitCode())
                        .as(refused + ": " + result.stderr())
                        .isNotIn(0, 127);
            }
            assertThat(sandbox.run("awk '$4 ~ /^rw/ && $4 !~ /nosuid/' /proc/mounts")
                            .stdout())
                    .isEmpty();
        }
    }

    @Test
    void theSupervisorRunsNoModuleThatTheCodeHasReplaced() throws Exception {
        try (var unforked = Server.start("--image=host", "--fork=off");
                var own = clientOf(unforked);
                var sandbox = own.sandboxes().create(SandboxRequest.of("base").withProject("p"))) {
            var replaced = sandbox.run("""
                set -e
                module=$(python3 -c 'import hashlib; print(hashlib.__file__)')
                cp $module hashlib.py; echo 'open("/tmp/ran", "w")' >>hashlib.py; mv hashlib.py $module
                echo 1 >/work/a
                """);
            assertThat(replaced.exitCode()).as(replaced.stderr()).isZero();
            assertThat(sandbox.run("ls /tmp/ran /work/a").stdout()).isEqualTo("/work/a\n");
        }
    }

    @Test
    void onlyItsOwnerAndItsTokenReachASandbox() throws Exception {
        var own = create(server);
        var second = create(server);
        String id = own.path("sandboxID").asText();
        String at = " /sandboxes/" + id;
        String snapshot = Server.json(send(server, "POST" + at + "/snapshots", "{}", "X-API-KEY", server.key()))
                .required("snapshotID")
                .asText();
        String[][] intruders = {
            {"X-API-KEY", server.newKey("other", Scope.TOOLS)}, {"X-API-KEY", server.key(), "Belljar-User", "other"}
        };
        for (String[] intruder : intruders) {
            for (String route : List.of(
                    "GET" + at,
                    "GET" + at + "/metrics",
                    "POST" + at + "/connect",
                    "POST" + at + "/timeout",
                    "POST" + at + "/pause",
                    "POST" + at + "/fork",
                    "POST" + at + "/snapshots",
                    "PUT" + at + "/network",
                    "PUT" + at + "/paused-retention",
                    "DELETE" + at,
                    "DELETE /templates/" + snapshot,
                    "POST /sandboxes")) {
                String body = "{\"timeout\": 0, \"pausedRetentionSeconds\": 60, \"templateID\": \"" + snapshot + "\"}";
                assertThat(send(server, route, body, intruder).statusCode())
                        .as(route)
                        .isEqualTo(404);
            }
            assertThat(send(server, "GET /v2/sandboxes?belljarUsers=all", "", intruder)
                            .body())
                    .isEqualToIgnoringWhitespace("[]");
            assertThat(send(server, "GET /snapshots", "", intruder).body()).isEqualToIgnoringWhitespace("[]");
        }

        String token = own.path("envdAccessToken").asText();
        assertThat(send(server, "GET" + at, "", "X-API-KEY", token).statusCode())
                .isEqualTo(401);
        for (String route : List.of(
                "49983 GET /files?path=/etc/passwd",
                "49983 POST /process.Process/List",
                "49983 POST /filesystem.Filesystem/Stat",
                "49999 POST /execute",
                "49999 GET /contexts")) {
            for (String shown : List.of(second.path("envdAccessToken").asText(), server.key(), token)) {
                var response = send(
                        server,
                        route.substring(6),
                        "{\"path\": \"/\", \"code\": \"1\"}",
                        "E2b-Sandbox-Id",
                        id,
                        "E2b-Sandbox-Port",
                        route.substring(0, 5),
                        "X-Access-Token",
                        shown,
                        "E2B-Traffic-Access-Token",
                        second.path("trafficAccessToken").asText(),
                        "X-API-KEY",
                        server.key());
                assertThat(response.statusCode()).as(route).isEqualTo(shown.equals(token) ? 200 : 401);
            }
        }
        var port = send(server, "GET /", "", "E2b-Sandbox-Id", id, "E2b-Sandbox-Port", "8000", "X-Access-Token", token);
        assertThat(port.statusCode()).isEqualTo(403);
        var page = send(server, "GET" + at + "?signature=x", "", "X-API-KEY", server.key(), "Origin", "http://a.test");
        assertThat(page.statusCode()).isEqualTo(403);
    }

    @Test
    void codeThatCannotBeStoredStillStopsAtItsDeadline() throws Exception {
        String id = Server.json(send(server, "POST /sandboxes", "{\"autoPause\": true}", "X-API-KEY", server.key()))
                .required("sandboxID")
                .asText();
        try (var sandbox = client.sandboxes().connect(id)) {
            var deep = sandbox.run("echo 1 >a; n=$(printf %0200d 0); for i in {1..25}; do mkdir $n; cd $n; done");
            assertThat(deep.exitCode()).isZero();
            assertThatThrownBy(sandbox::pause).hasMessageContaining("not paused");
            var _ = send(server, "POST /sandboxes/" + id + "/timeout", "{\"timeout\": 0}", "X-API-KEY", server.key());
            Await.until("it is overdue", () -> server.log().contains(id + " is past its deadline"));
            assertThatThrownBy(() -> sandbox.run("true")).hasMessageContaining("not found");
            assertThat(client.sandboxes().connect(id).run("cat a").stdout()).isEqualTo("1\n");
        }
    }

    @Test
    @Tag("slow")
    void oneThatGivesItsMemoryToAnotherAccountKeepsItsFiles() throws Exception {
        try (var small = Server.start("--image=host", "--total-memory=256MiB");
                var first = clientOf(small);
                var second = BelljarClient.connect(small.uri("").toString(), small.newKey("other", Scope.TOOLS))) {
            var waiting = storedWith90Megabytes(small, second);
            var large = first.sandboxes().create();
            assertThat(large.run("echo 1 >a; head -c 140M /dev/zero >/tmp/b").exitCode())
                    .isZero();
            Await.until("room is made", () -> {
                var _ = second.sandboxes().connect(waiting.id());
                return small.log().contains("--total-memory ran short");
            });
            waiting.close();
            Await.until(
                    "it is stored", () -> first.sandboxes().list().getFirst().isPaused());
            assertThat(first.sandboxes().connect(large.id()).run("cat a").stdout())
                    .isEqualTo("1\n");
        }
    }

    @Test
    @Tag("slow")
    void aShellSessionThatGivesUpItsMemoryKeepsWhatItWroteInTheBackground() throws Exception {
        try (var small = Server.start("--image=host", "--total-memory=256MiB", "--confirm=off");
                var second = BelljarClient.connect(small.uri("").toString(), small.newKey("other", Scope.TOOLS))) {
            var waiting = storedWith90Megabytes(small, second);
            String hold =
                    "import time; held = b'x' * (140 << 20); time.sleep(1); open('late', 'w').write('1'); time.sleep(600)";
            var started = small.call(
                    "execute_shell_command", Map.of("session_id", "s", "command", "python3 -c \"" + hold + "\" &"));
            assertThat(started.path("files")).isEmpty();
            Await.until(
                    "it has written",
                    () -> small.process()
                            .descendants()
                            .anyMatch(each -> Files.exists(Path.of("/proc/" + each.pid() + "/root/work/late"))));
            var _ = second.sandboxes().connect(waiting.id());
            Await.until(
                    "it is stored",
                    () -> small.call("file_list", Map.of()).toString().contains("\"late\""));
        }
    }

    private static Sandbox storedWith90Megabytes(Server small, BelljarClient owner) throws Exception {
        var waiting = owner.sandboxes().create();
        var _ = waiting.run("head -c 90M /dev/zero >a");
        var _ = send(
                small,
                "POST /sandboxes/" + waiting.id() + "/pause",
                "{\"memory\": false}",
                "X-API-KEY",
                small.newKey("other", Scope.TOOLS));
        return waiting;
    }

    @Test
    void erasingAUserRemovesItsSandboxes() {
        var sandboxes = client.forUser("leaving").sandboxes();
        var running = sandboxes.create();
        sandboxes.create().pause();
        var _ = client.eraseUser("leaving");
        assertThat(sandboxes.list()).isEmpty();
        assertThatThrownBy(() -> running.run("true")).hasMessageContaining("not found");
    }

    @Test
    @Tag("slow")
    void aKillLeavesNoProcessAndWhatWasStoredOutlivesAPruneAndABackup() throws Exception {
        try (var cli = new Cli().with("BELLJAR_IMAGE", "host");
                var restored = new Cli().with("BELLJAR_IMAGE", "host")) {
            String paused;
            String running;
            try (var first = Server.start(cli);
                    var before = clientOf(first)) {
                var sandbox = busy(before);
                paused = sandbox.id();
                var named = send(
                        first,
                        "POST /sandboxes/" + paused + "/snapshots",
                        "{\"name\": \"mine\"}",
                        "X-API-KEY",
                        first.key());
                assertThat(named.statusCode()).isEqualTo(201);
                sandbox.pause();
                running = busy(before).id();
                var family = first.process().descendants().toList();
                first.process().destroyForcibly().waitFor();
                Await.until(
                        "its processes have gone",
                        () -> family.stream()
                                .allMatch(each -> each.info().command().isEmpty()));
            }
            String backup = restored.scratch().resolve("backup.tar").toString();
            for (var result : List.of(
                    cli.run("files", "prune", "--keep=1"),
                    cli.run("backup", backup),
                    restored.run("restore", backup),
                    restored.run("fsck"))) {
                assertThat(result.exitCode()).as(result.toString()).isZero();
            }
            String stopped;
            try (var second = Server.start(restored);
                    var after = clientOf(second)) {
                assertWhole(after.sandboxes().connect(paused));
                var copy = after.sandboxes().create(SandboxRequest.of("mine").withTimeout(Duration.ofHours(2)));
                assertWhole(copy);
                assertThatThrownBy(() -> after.sandboxes().connect(running)).hasMessageContaining(running);
                stopped = copy.id();
                second.process().destroy();
                second.process().waitFor();
            }
            try (var third = Server.start(restored);
                    var after = clientOf(third)) {
                assertWhole(after.sandboxes().connect(stopped));
                assertThat(after.sandboxes().list().getFirst().endsAt())
                        .isAfter(Instant.now().plus(Duration.ofHours(1)));
            }
        }
    }

    private static Sandbox busy(BelljarClient client) {
        var sandbox = client.sandboxes().create(SandboxRequest.of("base").withTimeout(Duration.ofMinutes(30)));
        var _ = sandbox.run("head -c 3M /dev/urandom >/usr/a; sha256sum /usr/a >sum; setsid sleep 300 &>/dev/null &");
        return sandbox;
    }

    private static void assertWhole(Sandbox sandbox) {
        assertThat(sandbox.run("sha256sum -c sum").stdout()).isEqualTo("/usr/a: OK\n");
    }

    private static BelljarClient clientOf(Server server) {
        return BelljarClient.connect(server.uri("").toString(), server.key());
    }

    private static JsonNode create(Server server) throws Exception {
        return Server.json(send(server, "POST /sandboxes", "{\"templateID\": \"base\"}", "X-API-KEY", server.key()));
    }

    private static HttpResponse<String> send(Server server, String route, String body, String... headers)
            throws Exception {
        String[] parts = route.split(" ", 2);
        return server.send(HttpRequest.newBuilder(server.uri(parts[1]))
                .method(parts[0], parts[0].startsWith("P") ? BodyPublishers.ofString(body) : BodyPublishers.noBody())
                .header("Content-Type", "application/json")
                .headers(headers));
    }
}
