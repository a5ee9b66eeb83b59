package dev.belljar.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Sha256;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.io.OutputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.security.DigestOutputStream;
import java.util.Collections;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class LargeFileTest {
    @Test
    void twoHundredMegabytesGoInThroughARunAndOutWithAHeapOf128() throws Exception {
        byte[] megabyte = new byte[1_000_000];
        new Random(1).nextBytes(megabyte);
        var parts = Collections.nCopies(200, megabyte);
        var digest = Sha256.start();
        parts.forEach(digest::update);
        digest.update((byte) '!');
        String changed = Sha256.finish(digest);
        try (var cli = new Cli().with("JAVA_OPTS", "-Xmx128m")) {
            var folder = Files.createDirectory(cli.scratch().resolve("folder"));
            try (var server =
                    Server.start(cli, "--project", folder.toString(), "--project-account", "test", "--pool", "0")) {
                for (var home : Home.values()) {
                    String route = "/v1/projects/" + home.project + "/files/large";
                    var put = server.send(server.request(route).PUT(BodyPublishers.ofByteArrays(parts)));
                    assertThat(Server.json(put).path("size").asLong())
                            .as(put.body())
                            .isEqualTo(200_000_000);

                    var run = server.call(
                            "code_execute",
                            Map.of("project", home.project, "language", "bash", "code", "printf ! >> large"));
                    assertThat(run.at("/files/0/sha256").asText())
                            .as(run::toString)
                            .isEqualTo(changed);

                    try (var body = server.client()
                            .send(server.request(route).build(), BodyHandlers.ofInputStream())
                            .body()) {
                        body.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
                    }
                    assertThat(Sha256.finish(digest)).isEqualTo(changed);
                }
                assertThat(folder.resolve("large")).hasSize(200_000_001);
                assertThat(server.process().info().commandLine().orElseThrow()).contains("-Xmx128m");
            }
        }
    }
}
