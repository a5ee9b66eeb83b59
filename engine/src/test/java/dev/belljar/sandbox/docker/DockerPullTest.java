package dev.belljar.sandbox.docker;

import static dev.belljar.sandbox.docker.TestEngine.HOST;
import static dev.belljar.sandbox.docker.TestEngine.TOTAL;
import static dev.belljar.sandbox.docker.TestEngine.await;
import static dev.belljar.sandbox.docker.TestEngine.derive;
import static dev.belljar.sandbox.docker.TestEngine.docker;
import static dev.belljar.sandbox.docker.TestEngine.open;
import static dev.belljar.sandbox.docker.TestEngine.prove;
import static dev.belljar.sandbox.docker.TestEngine.provider;
import static dev.belljar.sandbox.docker.TestEngine.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.NotConfiguredException.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("docker")
class DockerPullTest {
    @TempDir
    static Path folder;

    private static Process registry;
    private static String address;

    @BeforeAll
    static void startRegistryOnLoopback() throws Exception {
        var settings = Files.writeString(folder.resolve("registry.yml"), """
                version: 0.1
                storage: {filesystem: {rootdirectory: %s}}
                http: {addr: "127.0.0.1:0"}
                """.formatted(folder.resolve("blobs")));
        var log = folder.resolve("registry.log");
        registry = new ProcessBuilder("docker-registry", "serve", settings.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        var listening = Pattern.compile("listening on (127\\.0\\.0\\.1:\\d+)\"");
        await(
                "the registry listens",
                () -> listening.matcher(Files.readString(log)).find());
        address = listening
                .matcher(Files.readString(log))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    @AfterAll
    static void stopRegistry() throws InterruptedException {
        registry.destroyForcibly().waitFor();
    }

    @Test
    void missingImageIsPulledWithProgressAndOnlyItsLatestTag() throws Exception {
        String name = address + "/tiny";
        publishTiny(name + ":other");
        publishTiny(name + ":latest");
        var lines = new ArrayList<String>();

        refusal(Reason.INTERPRETER_MISSING, () -> open(reporting(name, lines)));

        assertThat(lines)
                .startsWith("Pulling " + name + ":latest")
                .anyMatch(line -> line.matches("Layer \\w+: \\w+, \\d+ of \\d+ MiB"))
                .anyMatch(line -> line.matches("Layer \\w+: Pull complete"))
                .endsWith("Pulled " + name + ":latest");
        assertThat(docker("images", "--format", "{{.Tag}}", name)).isEqualTo("latest");
    }

    @Test
    void pulledImageRunsAndIsPulledAgainOnlyAfterAPrune() throws Exception {
        String name = address + "/whole:1";
        String derived = derive("LABEL pulled=yes");
        docker("tag", derived, name);
        docker("push", name);
        docker("rmi", derived, name);
        var lines = new ArrayList<String>();

        try (var backend = open(reporting(name, lines))) {
            open(reporting(name, lines)).close();
            assertThat(lines).containsOnlyOnce("Pulled " + name);
            lines.clear();

            docker("rmi", name);
            prove(backend);
            assertThat(lines).containsOnlyOnce("Pulled " + name);
        }
    }

    @Test
    void imageThatTheRegistryLacksIsUnavailable() {
        String name = address + "/absent:1";
        var refusal = refusal(Reason.IMAGE_UNAVAILABLE, () -> open(provider(HOST, name)));
        assertThat(refusal.detail()).contains(name, "not found");
        assertThat(refusal.remediation()).contains("docker pull " + name);
    }

    @Test
    void pullThatFailsHalfWayGivesTheEnginesCause() throws Exception {
        String name = address + "/damaged:1";
        var blobs = folder.resolve("blobs/docker/registry/v2/repositories/damaged/_layers");
        publishTiny(name);
        Files.move(blobs, folder.resolve("lost"));
        assertThat(refusal(Reason.IMAGE_UNAVAILABLE, () -> open(provider(HOST, name)))
                        .detail())
                .contains("unknown blob");
    }

    private static DockerProvider reporting(String image, List<String> lines) {
        return new DockerProvider(Optional.of(HOST), Optional.empty(), Optional.of(image), TOTAL, lines::add);
    }

    /** An image of one random file, which only the registry has. */
    private static void publishTiny(String name) throws Exception {
        byte[] noise = new byte[2 << 20];
        ThreadLocalRandom.current().nextBytes(noise);
        Files.write(folder.resolve("noise"), noise);
        String archive = folder.resolve("tiny.tar").toString();
        assertThat(new ProcessBuilder("tar", "-cf", archive, "-C", folder.toString(), "noise")
                        .start()
                        .waitFor())
                .isZero();
        docker("import", archive, name);
        docker("push", name);
        docker("rmi", name);
    }
}
