package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing outlives its run or its owner. */
@Tag("docker")
class LeftoversTest {
    /** The name of this test's processes, as the host sees them. */
    private final String mark = "mark-" + UUID.randomUUID();

    private final String stubborn =
            "trap '' TERM HUP; (setsid bash -c 'exec -a %1$s sleep 300' &); exec -a %1$s sleep 300".formatted(mark);

    @ParameterizedTest
    @ValueSource(strings = {"forked", "separate", "docker"})
    void timeoutsCancellationsAndKillingTheJvmLeaveNothing(String kind) throws Exception {
        try (var cli = new Cli()) {
            var temporary = Files.createDirectory(cli.scratch().resolve("tmp"));
            configure(cli, kind)
                    .with("TMPDIR", temporary.toString())
                    .with("JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);
            List<String> cgroups;
            try (var server = Server.start(cli, "--pool", "1")) {
                var timedOut =
                        server.call(ToolNames.CODE_SANDBOX, Map.of("language", "bash", "code", stubborn, "timeout", 1));
                assertThat(timedOut.path("timed_out").asBoolean()).isTrue();
                assertThat(marked()).isEmpty();

                startStubborn(server).close();
                await("the cancelled run has gone", () -> marked().isEmpty());

                try (var _ = startStubborn(server)) {
                    cgroups = parentCgroups(marked().getFirst());
                    assertThat(existing(cgroups).isEmpty()).isEqualTo(kind.equals("docker"));
                    var family = server.process().descendants().toList();
                    server.process().destroyForcibly().waitFor();
                    await(
                            "its processes have gone",
                            () -> marked().isEmpty() && family.stream().noneMatch(LeftoversTest::runs));
                    await(
                            "no container runs",
                            () -> Commands.docker(List.of("ps", "-q")).isEmpty());
                }
            }

            assertThat(cli.run("setup").exitCode()).isZero();
            assertThat(existing(cgroups)).isEmpty();
            await(
                    "no container is left",
                    () -> Commands.docker(List.of("ps", "-aq")).isEmpty());
            assertThat(temporary).isEmptyDirectory();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"forked", "docker"})
    void stoppingTheCommandEndsItsRunAndRemovesItsCgroups(String kind) throws Exception {
        try (var cli = new Cli()) {
            var process = configure(cli, kind)
                    .command("run", "-l", "bash", "-c", stubborn)
                    .start();
            try {
                await("it runs", () -> marked().size() == 2);
                var cgroups = parentCgroups(marked().getFirst());
                process.destroy();
                process.waitFor();
                assertThat(marked()).isEmpty();
                assertThat(existing(cgroups)).isEmpty();
            } finally {
                process.destroyForcibly();
            }
        }
    }

    private static Cli configure(Cli cli, String kind) {
        return kind.equals("docker")
                ? cli.with("BELLJAR_BACKEND", "docker")
                        .with("BELLJAR_DOCKER_HOST", Commands.variable("TEST_DOCKER_HOST"))
                        .with("BELLJAR_IMAGE", Commands.variable("TEST_DOCKER_IMAGE"))
                : cli.with("BELLJAR_IMAGE", "host").with("BELLJAR_FORK", kind.equals("forked") ? "on" : "off");
    }

    /** Closing the result hangs up. */
    private AutoCloseable startStubborn(Server server) throws Exception {
        var request = server.toolRequest(
                ToolNames.CODE_SANDBOX, Map.of("language", "bash", "code", stubborn, "timeout", 300));
        var response = server.client().sendAsync(request.build(), BodyHandlers.discarding());
        await("it runs", () -> marked().size() == 2);
        return () -> response.cancel(true);
    }

    private List<ProcessHandle> marked() {
        return ProcessHandle.allProcesses()
                .filter(each -> read(each, "cmdline").startsWith(mark))
                .toList();
    }

    /** A dead process stays listed until the machine's init reaps it. */
    private static boolean runs(ProcessHandle process) {
        return process.isAlive() && !read(process, "status").contains("State:\tZ");
    }

    private static List<String> parentCgroups(ProcessHandle process) {
        return Pattern.compile("belljar-[0-9a-f]{32}")
                .matcher(read(process, "cgroup"))
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
    }

    private static List<String> existing(List<String> cgroups) throws IOException {
        var command = List.of("find", "/sys/fs/cgroup", "-ignore_readdir_race", "-type", "d", "-name", "belljar-*");
        return Commands.output(command)
                .lines()
                .filter(path -> cgroups.stream().anyMatch(path::endsWith))
                .toList();
    }

    private static String read(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid(), file));
        } catch (IOException e) {
            return "";
        }
    }

    private static void await(String what, Callable<Boolean> condition) throws Exception {
        for (int tries = 0; !condition.call(); tries++) {
            assertThat(tries).as("Waiting until " + what).isLessThan(1200);
            Thread.sleep(50);
        }
    }
}
