package dev.belljar.sandbox.docker;

import static dev.belljar.sandbox.docker.TestEngine.HOST;
import static dev.belljar.sandbox.docker.TestEngine.IMAGE;
import static dev.belljar.sandbox.docker.TestEngine.LIMITS;
import static dev.belljar.sandbox.docker.TestEngine.await;
import static dev.belljar.sandbox.docker.TestEngine.containers;
import static dev.belljar.sandbox.docker.TestEngine.derive;
import static dev.belljar.sandbox.docker.TestEngine.docker;
import static dev.belljar.sandbox.docker.TestEngine.inspect;
import static dev.belljar.sandbox.docker.TestEngine.open;
import static dev.belljar.sandbox.docker.TestEngine.provider;
import static dev.belljar.sandbox.docker.TestEngine.run;
import static dev.belljar.sandbox.docker.TestEngine.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Protection;
import dev.belljar.sandbox.Sandbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("docker")
class DockerContainerTest {
    private static final Duration LONG = Duration.ofSeconds(60);

    @Test
    void engineIsAskedForEveryConfinement() throws Exception {
        try (var backend = open();
                var _ = start(backend, Language.BASH)) {
            var container = inspect(containers().getFirst());
            var expected = Json.MAPPER.readTree("""
                    {"NetworkMode": "none", "IpcMode": "private", "CgroupnsMode": "private", "PidMode": "",
                     "ReadonlyRootfs": true, "Privileged": false, "Init": false, "AutoRemove": true, "Binds": null,
                     "CapDrop": ["ALL"], "CapAdd": null, "SecurityOpt": ["no-new-privileges"],
                     "Memory": 209715200, "MemorySwap": 209715200, "PidsLimit": 128,
                     "CpuPeriod": 100000, "CpuQuota": 150000}""");
            expected.propertyStream()
                    .forEach(field -> assertThat(container.path("HostConfig").path(field.getKey()))
                            .as(field.getKey())
                            .isEqualTo(field.getValue()));
            assertThat(container.at("/HostConfig/LogConfig/Type").asText()).isEqualTo("none");
            assertThat(container.at("/HostConfig/Tmpfs/~1tmp").asText().split(",", -1))
                    .contains("exec", "nosuid", "nodev", "size=16777216", "nr_inodes=4096", "mode=1777");
            assertThat(container.at("/Config/User").asText()).isEqualTo("65534:65534");
            assertThat(container.at("/Config/StdinOnce").asBoolean()).isTrue();
            assertThat(backend.protections()).noneMatch(Protection.Missing.class::isInstance);
        }
    }

    @Test
    void imageCannotChooseItsEntrypointUserVolumesHealthCheckOrProxy() throws Exception {
        String image = derive(
                "ENTRYPOINT [\"/bin/false\"]",
                "USER root",
                "WORKDIR /root",
                "VOLUME /var/tmp/ /tmp /data",
                "HEALTHCHECK --interval=1s CMD true",
                "ENV https_proxy=http://proxy.invalid HTTP_PROXY=http://proxy.invalid HOME=/root");
        try (var backend = open(provider(HOST, image));
                var sandbox = start(backend, Language.BASH)) {
            var container = inspect(containers().getFirst());
            assertThat(container.path("State").has("Health")).isFalse();
            assertThat(container.path("Mounts").findValuesAsText("Type")).doesNotContain("volume");

            String code = """
                    echo "$UID $HOME $(env | grep -ci proxy)"
                    for each in /var/tmp /data /dev/mqueue /tmp /dev/shm; do
                        if touch $each/x 2>/dev/null; then echo $each; fi
                    done""";
            assertThat(run(sandbox, code, "", LONG).output()).isEqualTo("65534 /tmp 0\n/tmp\n/dev/shm\n");
        }
    }

    @Test
    void mebibyteCrossesTheAttachedStreamBothWaysUnchanged() throws Exception {
        String text = new Random(1)
                .ints(1 << 20, 0, 128)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        try (var backend = open();
                var sandbox = start(backend, Language.BASH)) {
            assertThat(run(sandbox, "cat", text, LONG).output().equals(text)).isTrue();
        }
    }

    @Test
    void frozenContainerIsKilledAndRemovedAtItsTimeout() throws Exception {
        try (var backend = open()) {
            try (var sandbox = start(backend, Language.BASH)) {
                docker("pause", containers().getFirst());
                var ran = run(sandbox, "true", "x".repeat(1 << 20), Duration.ofSeconds(1));
                assertThat(ran.outcome().endedBy()).isEqualTo(EndedBy.TIMEOUT);
            }
            assertThat(containers()).isEmpty();
        }
    }

    @Test
    void containerKilledFromOutsideIsAnErrorAndNotAMemoryDeath() throws Exception {
        try (var backend = open();
                var sandbox = start(backend, Language.BASH)) {
            docker("kill", containers().getFirst());
            assertThatIOException().isThrownBy(() -> run(sandbox, "true", "", LONG));
        }
    }

    @Test
    void closingTheBackendRemovesEveryContainerAndStartsNoMore() throws Exception {
        var backend = open();
        try (backend) {
            // More than an HTTP client's usual pool allows for one host.
            for (int i = 0; i < 7; i++) {
                backend.start(TestEngine.PROFILE);
            }
            assertThat(containers()).hasSize(7);
        }
        assertThat(containers()).isEmpty();
        assertThatIOException().isThrownBy(() -> backend.start(TestEngine.PROFILE));
    }

    @Test
    void interruptedCallerStillRemovesItsContainer() throws Exception {
        try (var backend = open()) {
            var guest = backend.start(TestEngine.PROFILE);
            Thread.currentThread().interrupt();
            guest.close();
            assertThat(Thread.interrupted()).isTrue();
            assertThat(containers()).isEmpty();
        }
    }

    @Test
    void aScratchFolderIsWritableEvenWhereTheImageHasItAsRootsOwn() throws Exception {
        var scratch = new ArrayList<>(LIMITS.scratch());
        scratch.add(new Limits.Scratch("/srv", ByteSize.mebibytes(1)));
        var limits = new Limits(LIMITS.memory(), LIMITS.processes(), 1, scratch);
        try (var backend = open();
                var sandbox = Sandbox.start(backend, Runtimes.program(Language.BASH, limits, "/tmp"))) {
            assertThat(run(sandbox, "echo text >/srv/a; cat /srv/a", "", LONG).output())
                    .isEqualTo("text\n");
        }
    }

    @Test
    void capacityFollowsTheMemoryThatContainersReallyUse() throws Exception {
        var provider = new DockerProvider(
                Optional.of(HOST), Optional.empty(), Optional.of(IMAGE), ByteSize.mebibytes(100), Progress.SILENT);
        try (var backend = open(provider)) {
            var roomy = new Limits(
                    LIMITS.memory(),
                    LIMITS.processes(),
                    1,
                    List.of(
                            new Limits.Scratch("/tmp", ByteSize.mebibytes(128)),
                            LIMITS.scratch().getLast()));
            try (var sandbox = Sandbox.start(backend, Runtimes.program(Language.BASH, roomy, "/tmp"))) {
                assertThat(backend.usesMoreMemoryThan(90 << 20)).isFalse();
                run(sandbox, "head -c 100M /dev/zero > ballast", "", LONG);
                await("near capacity", () -> sandbox.memoryInUse() > 90 << 20 && backend.usesMoreMemoryThan(90 << 20));
            }
            assertThat(backend.usesMoreMemoryThan(90 << 20)).isFalse();
        }
    }
}
