package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Mishaps;
import dev.belljar.testing.Processes;
import dev.belljar.tool.api.ToolCall;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On an engine of its own, since other tests share theirs. */
@Tag("docker")
class DockerRecoveryTest {
    private static final String MARK = "runaway";

    @Test
    void aDaemonKilledInMidRunIsARetryableErrorAndItsReturnNeedsNoRestart(@TempDir Path data) throws Exception {
        var engine = new ProcessBuilder("../scripts/test-engine", "--obey")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (var orders = new PrintStream(engine.getOutputStream(), true, UTF_8)) {
            String host = engine.inputReader(UTF_8).readLine();
            var settings = Jar.Kind.DOCKER
                    .settings()
                    .with(Options.DOCKER_HOST, host)
                    .with(Options.DATA, data.toString())
                    .with(Options.POOL, "1")
                    .with(Options.CONCURRENCY, "8");
            try (var jar = new Jar(settings)) {
                jar.engine().keepWarm();
                var mishaps = new Mishaps(jar);
                // Its output fills the pipes that the daemon no longer reads, so its supervisor waits in a write.
                var runaway = Map.of(
                        "language",
                        "bash",
                        "code",
                        "exec -a " + MARK + " bash -c 'echo begun; sleep 0.5; yes; true'",
                        "timeout",
                        1);
                var killed = new AtomicBoolean();
                var kill = new ToolCall(
                        Caller.LOCAL,
                        (_, _) -> {
                            if (!killed.getAndSet(true)) {
                                orders.println("kill");
                            }
                        },
                        new Cancellation());
                mishaps.strike(() -> {
                    // An error, unless a slow machine lets its deadline come first.
                    var _ = catchThrowable(() -> jar.run(runaway, kill));
                });
                TestEngine.refusal(Reason.DOCKER_UNREACHABLE, jar.engine()::health);
                TestEngine.refusal(Reason.DOCKER_UNREACHABLE, () -> jar.run("bash", "true"));
                Await.until(
                        "no code runs on with nobody to end it",
                        () -> engine.descendants()
                                .noneMatch(
                                        each -> Processes.read(each, "cmdline").contains(MARK)));

                orders.println("start");
                Await.until("health is back", () -> catchThrowable(jar.engine()::health) == null);
                mishaps.assertServing();
            }
            // Killed while it removes a container, the daemon keeps a nameless, dead record of it.
            assertThat(containers(host).lines()).isSubsetOf(" Dead");
        } finally {
            assertThat(engine.waitFor()).isZero();
        }
    }

    private static String containers(String host) throws IOException, InterruptedException {
        var listing =
                new ProcessBuilder("docker", "--host", host, "ps", "-a", "--format", "{{.Names}} {{.Status}}").start();
        String printed = new String(listing.getInputStream().readAllBytes(), UTF_8);
        assertThat(listing.waitFor()).isZero();
        return printed;
    }
}
