package dev.belljar.durability;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Script;
import dev.belljar.testing.Server;
import dev.belljar.testing.SmallDisk;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Where Belljar refuses for want of room or ownership, the command that it names is pasted into a shell. */
@Tag("long")
class AdviceTest {
    private static final Pattern COMMAND = Pattern.compile("`(belljar [^`]+)`");
    private static final int LARGE = 1 << 20;

    @AutoClose
    private final Cli cli = new Cli();

    AdviceTest() throws IOException {}

    @Test
    void aServerOnAFullDiskIsUnhealthyUntilItsAdviceIsFollowedOrAProjectIsErased() throws Exception {
        try (var disk = SmallDisk.tmpfs(cli.scratch().resolve("disk"), 32)) {
            String data = disk.root().resolve("data").toString();
            Script.run("mkdir -m 700 " + data + "; ln -s " + data + " " + cli.data());
            try (var server = Server.start(cli, "--image", "host")) {
                for (String version : new String[] {"1", "2", "3"}) {
                    assertThat(put(server, "p", version.repeat(LARGE)).statusCode())
                            .isIn(200, 201);
                }
                assertThat(health(server).statusCode()).isEqualTo(200);

                disk.fill();
                var sick = health(server);
                assertThat(sick.statusCode()).isEqualTo(503);
                assertThat(Server.json(sick).at("/error/code").asText()).isEqualTo("unavailable");
                assertThat(server.send(server.request("/healthz?only=sandbox")).statusCode())
                        .isEqualTo(200);
                String refusal = message(put(server, "p", "4".repeat(LARGE)));
                assertThat(List.of(message(sick), refusal)).allSatisfy(AdviceTest::assertFitForCallers);
                assertThat(paste(logged(server, "disk is full")))
                        .startsWith("Removed 2 old versions and " + 2 * LARGE + " bytes");
                assertThat(health(server).statusCode()).isEqualTo(200);
                assertThat(put(server, "p", "4".repeat(LARGE)).statusCode()).isIn(200, 201);

                disk.fill();
                server.run("bash", "echo its record may have to wait");
                assertThat(health(server).statusCode()).isEqualTo(503);
                var erased = server.send(server.request("/v1/projects/p/erase").POST(BodyPublishers.noBody()));
                assertThat(Server.json(erased).path("bytes").asInt())
                        .as(erased.body())
                        .isEqualTo(2 * LARGE);
                assertThat(health(server).statusCode()).isEqualTo(200);
            }
        }
    }

    @Test
    void theAdviceAtAQuotaReachesTheProjectThatFillsIt() throws Exception {
        try (var server = Server.start(cli, "--quota", "10")) {
            put(server, "other", "older");
            put(server, "other", "new");
            assertFitForCallers(message(put(server, "p", "12345")));
            var tool = server.send(server.toolRequest("file_write", Map.of("path", "a", "content", "12345")));
            assertFitForCallers(message(tool));
            assertThat(paste(logged(server, "old versions"))).contains("5 bytes from all projects of test");
            assertThat(put(server, "p", "12345").statusCode()).isIn(200, 201);

            String nothingOld = message(put(server, "q", "67890"));
            assertThat(nothingOld).contains("current files");
            assertFitForCallers(nothingOld);
            paste(logged(server, "current files"));
            assertThat(put(server, "q", "67890").statusCode()).isIn(200, 201);
        }
    }

    @Test
    void theAdviceAtAQuotaOfRecordsFreesRunsThatChangedNothing() throws Exception {
        String data = cli.scratch().resolve("it's $HOME").toString();
        cli.with("BELLJAR_QUOTA_RECORDS", "1");
        var idle = cli.run("run", "--data", data, "-p", "idle", "-l", "bash", "-c", "true", "--image", "host");
        assertThat(idle.exitCode()).as(idle.stderr()).isZero();
        String[] put = {"files", "put", "--data", data, "-", "a"};

        assertThat(paste(cli.run(put).stderr())).contains("1 run ");
        assertThat(cli.run(put).exitCode()).isZero();
        assertThat(cli.run(put).stderr()).contains("erasing a project").doesNotContain("`");
    }

    @Test
    @Tag("cluster")
    void aRestoredDatabaseNamesTheOneCommandThatLetsItPrune() throws Exception {
        S3Server.shared().variables().forEach(cli::with);
        String original = Postgres.shared().newDatabase();
        String bucket = S3Server.shared().newPlace();
        cli.with("BELLJAR_DATABASE", original);
        for (String text : new String[] {"old", "current"}) {
            cli.runWithStdin(text.getBytes(UTF_8), "files", "put", "--blobs", bucket, "-", "a");
        }
        cli.with("BELLJAR_DATABASE", Postgres.shared().dumpAndRestore(original));

        var refused = cli.run("files", "prune", "--keep", "1", "--blobs", bucket);
        assertThat(refused.exitCode()).isEqualTo(125);
        assertThat(refused.stderr()).contains("may be a copy").doesNotContain("belljar-test@");
        paste(refused.stderr());
        assertThat(cli.run("files", "prune", "--keep", "1", "--blobs", bucket).stdout())
                .startsWith("Removed 1 old version and 3 bytes");
    }

    @Test
    @Tag("cluster")
    void aServerTellsOnlyItsLogWhereItsBucketIs() throws Exception {
        var s3 = S3Server.shared();
        s3.variables().forEach(cli::with);
        String bucket = s3.newPlace();
        String prefix = bucket.substring(bucket.lastIndexOf('/') + 1);
        cli.runWithStdin("text".getBytes(UTF_8), "files", "put", "--blobs", bucket, "-", "a");
        String store = s3.blobs(prefix).getFirst().replaceFirst("/blobs/.*", "");
        s3.delete(store + "/owner");

        try (var server = Server.start(cli, "--blobs", bucket)) {
            put(server, "p", "mine");
            var erase = server.request("/v1/projects/p/erase").POST(BodyPublishers.noBody());
            assertThat(message(server.send(erase)))
                    .contains("`belljar claim-blobs`")
                    .doesNotContain(prefix);
            paste(logged(server, "may be a copy"));
            assertThat(server.send(erase).statusCode()).isEqualTo(200);

            s3.delete(store + "/belljar-store");
            assertThat(message(health(server))).contains("not in the bucket").doesNotContain(prefix);
        }
    }

    private static void assertFitForCallers(String message) {
        assertThat(message)
                .contains("`belljar ", "POST /v1/projects/NAME/erase")
                .doesNotContain("--data", System.getProperty("java.io.tmpdir"));
    }

    /** The log is written in the background. */
    private static String logged(Server server, String words) throws Exception {
        for (int tries = 0; tries < 100 && !server.log().contains(words); tries++) {
            Thread.sleep(100);
        }
        return server.logged("note").stream()
                .map(line -> line.path("message").asText())
                .filter(note -> note.contains(words))
                .findFirst()
                .orElseThrow();
    }

    /** In a shell that does not know the data directory. */
    private String paste(String message) throws Exception {
        var command = COMMAND.matcher(message);
        assertThat(command.find()).as(message).isTrue();
        var shell = cli.command().command("bash", "-c", command.group(1)).redirectErrorStream(true);
        shell.environment().remove("BELLJAR_DATA");
        shell.environment().merge("PATH", Cli.ROOT.toString(), (usual, own) -> own + ":" + usual);
        var process = shell.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    private static HttpResponse<String> put(Server server, String project, String text) throws Exception {
        return server.send(
                server.request("/v1/projects/" + project + "/files/a").PUT(BodyPublishers.ofString(text)));
    }

    private static HttpResponse<String> health(Server server) throws Exception {
        return server.send(server.request("/healthz"));
    }

    private static String message(HttpResponse<String> refusal) {
        return Server.json(refusal).at("/error/message").asText();
    }
}
