package dev.belljar.sandbox.docker;

import static dev.belljar.sandbox.docker.TestEngine.HOST;
import static dev.belljar.sandbox.docker.TestEngine.IMAGE;
import static dev.belljar.sandbox.docker.TestEngine.await;
import static dev.belljar.sandbox.docker.TestEngine.containers;
import static dev.belljar.sandbox.docker.TestEngine.derive;
import static dev.belljar.sandbox.docker.TestEngine.docker;
import static dev.belljar.sandbox.docker.TestEngine.open;
import static dev.belljar.sandbox.docker.TestEngine.prove;
import static dev.belljar.sandbox.docker.TestEngine.provider;
import static dev.belljar.sandbox.docker.TestEngine.refusal;
import static dev.belljar.sandbox.docker.TestEngine.start;
import static dev.belljar.sandbox.docker.TestEngine.withRuntime;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Protection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("docker")
class DockerDiagnosisTest {
    @TempDir
    Path folder;

    @Test
    void absentDaemonIsNamedWithHowToStartIt() {
        String host = "unix://" + folder.resolve("none.sock");
        var refusal = refusal(Reason.DOCKER_UNREACHABLE, () -> open(provider(host, IMAGE)));
        assertThat(refusal.detail()).contains("No Docker daemon answers at " + host);
        assertThat(refusal.remediation()).contains("systemctl start docker");
    }

    @Test
    void socketThatThisUserMayNotOpenIsToldFromAnAbsentDaemon() throws Exception {
        var socket = folder.resolve("closed.sock");
        try (var relay = new Relay(socket)) {
            Files.setPosixFilePermissions(socket, Set.of());
            var command = new ArrayList<String>();
            if (Files.isWritable(socket)) { // Root is subject to a file's mode only without this capability.
                command.addAll(List.of("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"));
            }
            command.addAll(List.of(
                    Path.of(System.getProperty("java.home"), "bin/java").toString(),
                    "-cp",
                    System.getProperty("java.class.path"),
                    Opener.class.getName(),
                    relay.host()));
            var process = new ProcessBuilder(command).redirectErrorStream(true).start();
            assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                    .contains("permission denied", "usermod -aG docker")
                    .doesNotContain("No Docker daemon");
        }
    }

    static final class Opener {
        public static void main(String[] arguments) {
            open(provider(arguments[0], IMAGE)).close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"kata", "io.containerd.absent.v2"})
    void missingRuntimeIsRefusedAndNeverReplaced(String runtime) throws Exception {
        var refusal = refusal(Reason.DOCKER_RUNTIME_MISSING, () -> open(withRuntime(HOST, runtime, IMAGE)));
        assertThat(refusal.detail()).contains(runtime);
        assertThat(containers()).isEmpty();
    }

    @Test
    void engineThatIgnoresTheRuntimeIsRefused() throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"))) {
            relay.drop("Runtime");
            refusal(Reason.DOCKER_RUNTIME_MISSING, () -> open(withRuntime(relay.host(), "runsc", IMAGE)));
        }
        assertThat(containers()).isEmpty();
    }

    @Test
    void imageWithoutPythonIsNamed() throws Exception {
        String image = derive("ENV PATH=/nowhere");
        assertThat(refusal(Reason.INTERPRETER_MISSING, () -> open(provider(HOST, image)))
                        .detail())
                .contains(image, "python3");
        assertThat(containers()).isEmpty();
    }

    @Test
    void pythonThatCannotStartIsQuoted() throws Exception {
        String image = derive("ENV PYTHONHOME=/nowhere");
        assertThat(refusal(Reason.TRIAL_RUN_FAILED, () -> open(provider(HOST, image)))
                        .detail())
                .contains("No module named 'encodings'");
        assertThat(containers()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/../b", "a?b=c", "two words", ""})
    void malformedImageNameNeverReachesTheEngine(String image) {
        assertThat(refusal(Reason.IMAGE_UNAVAILABLE, () -> open(provider(HOST, image)))
                        .detail())
                .contains("is not an image reference");
    }

    @ParameterizedTest
    @CsvSource({"MemorySwap, swap limit", "PidsLimit, process limit", "CpuQuota, CPU limit"})
    void limitThatTheEngineDropsIsMissing(String field, String name) throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"))) {
            relay.drop(field);
            assertThat(missingOn(relay)).containsExactly(name);
        }
    }

    @Test
    void engineWithoutCgroupsLacksEveryLimit() throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"))) {
            relay.replace("\"CgroupDriver\":\"cgroupfs\"", "\"CgroupDriver\":    \"none\"");
            assertThat(missingOn(relay)).containsExactly("memory limit", "swap limit", "process limit", "CPU limit");
        }
    }

    @Test
    void podmanIsAskedOnlyForWhatItAcceptsAndCannotAddItsOwnProxy() throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"))) {
            relay.replace("\"Name\":\"Engine\"", "\"Name\":\"Podman\"");
            try (var backend = open(provider(relay.host(), IMAGE));
                    var _ = backend.start(TestEngine.PROFILE)) {
                var container = TestEngine.inspect(containers().getFirst());
                var mounts = container.at("/HostConfig/Tmpfs");
                assertThat(mounts.path("/tmp").asText()).contains("size=").doesNotContain("nr_inodes");
                assertThat(mounts.path("/run").asText()).startsWith("ro,");
                assertThat(mounts.path("/var/tmp").asText()).startsWith("ro,");
                assertThat(container.at("/Config/Env").toString()).contains("\"http_proxy=\"");
                assertThat(backend.protections()).extracting(Protection::name).contains("scratch files");
            }
        }
    }

    @Test
    void limitThatIsDroppedLaterStopsRuns() throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"));
                var backend = open(provider(relay.host(), IMAGE))) {
            relay.drop("PidsLimit");
            refusal(Reason.CGROUPS_UNAVAILABLE, () -> backend.start(TestEngine.PROFILE));
            assertThat(containers()).isEmpty();
        }
    }

    @Test
    void lostDaemonIsDiagnosedAndItsReturnNeedsNoRestart() throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"));
                var backend = open(provider(relay.host(), IMAGE))) {
            var waiting = backend.start(TestEngine.PROFILE);
            // So that it outlasts its connection, as under an engine that was killed.
            docker("pause", containers().getFirst());

            relay.stop();
            await("the waiting guest is known to be lost", () -> !waiting.isAlive());
            waiting.close();
            refusal(Reason.DOCKER_UNREACHABLE, () -> backend.start(TestEngine.PROFILE));
            assertThat(containers()).hasSize(1);

            relay.start();
            await(
                    "what could not be removed is swept, with no call",
                    () -> containers().isEmpty());
            prove(backend);
        }
    }

    @Test
    void containerEndsByItselfWhenItsOwnersConnectionDoes() throws Exception {
        try (var relay = new Relay(folder.resolve("engine.sock"));
                var backend = open(provider(relay.host(), IMAGE));
                var _ = start(backend, Language.NODE)) {
            assertThat(containers()).hasSize(1);
            relay.stop();
            await("the container is gone", () -> containers().isEmpty());
        }
    }

    private static List<String> missingOn(Relay relay) {
        try (var backend = open(provider(relay.host(), IMAGE))) {
            return backend.protections().stream()
                    .filter(Protection.Missing.class::isInstance)
                    .map(Protection::name)
                    .toList();
        }
    }
}
