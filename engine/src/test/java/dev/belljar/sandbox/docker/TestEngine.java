package dev.belljar.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.core.Progress;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Outcome;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The private engine of scripts/test-engine. The docker command is the witness, since it shares no code with Belljar. */
final class TestEngine {
    static final String HOST = variable("TEST_DOCKER_HOST");
    static final String IMAGE = variable("TEST_DOCKER_IMAGE");
    static final ByteSize TOTAL = ByteSize.mebibytes(4096);
    static final Limits LIMITS = new Limits(
            ByteSize.mebibytes(200),
            128,
            1.5,
            List.of(
                    new Limits.Scratch("/tmp", ByteSize.mebibytes(16)),
                    new Limits.Scratch("/dev/shm", ByteSize.mebibytes(8))));

    /** @param output both streams */
    record Ran(String output, Outcome outcome) {}

    private TestEngine() {}

    static DockerProvider provider(String host, String image) {
        return new DockerProvider(Optional.of(host), Optional.empty(), Optional.of(image), TOTAL, Progress.SILENT);
    }

    static DockerProvider withRuntime(String host, String runtime, String image) {
        return new DockerProvider(Optional.of(host), Optional.of(runtime), Optional.of(image), TOTAL, Progress.SILENT);
    }

    static final Profile PROFILE = Runtimes.program(Language.PYTHON, LIMITS, "/tmp");

    static Backend open() {
        return open(provider(HOST, IMAGE));
    }

    static Backend open(DockerProvider provider) {
        return provider.open(TestEngine::prove);
    }

    static void prove(Backend backend) throws IOException {
        assertThat(run(backend, Language.PYTHON, "print(6 * 7)").output()).isEqualTo("42\n");
    }

    static Sandbox start(Backend backend, Language language) throws IOException {
        return Sandbox.start(backend, Runtimes.program(language, LIMITS, "/tmp"));
    }

    static Ran run(Backend backend, Language language, String code) throws IOException {
        try (var sandbox = start(backend, language)) {
            return run(sandbox, code, "", Duration.ofSeconds(60));
        }
    }

    static Ran run(Sandbox sandbox, String code, String stdin, Duration timeout) throws IOException {
        var output = new ByteArrayOutputStream();
        var outcome = sandbox.run(
                new Program(code, stdin, Optional.empty(), timeout, ByteSize.mebibytes(1)),
                (_, bytes) -> output.writeBytes(bytes),
                new Cancellation());
        return new Ran(output.toString(UTF_8), outcome);
    }

    static NotConfiguredException refusal(Reason reason, ThrowingCallable action) {
        var refusal = catchThrowableOfType(NotConfiguredException.class, action);
        assertThat(refusal).isNotNull();
        assertThat(refusal.reason()).as(refusal.getMessage()).isEqualTo(reason);
        return refusal;
    }

    static String docker(String... arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of("docker", "--host", HOST));
        command.addAll(List.of(arguments));
        var process = new ProcessBuilder(command).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s: %s", command, errors).isZero();
        return output.strip();
    }

    /** The ids of this process's containers, in any state. */
    static List<String> containers() throws IOException, InterruptedException {
        return docker(
                        "ps",
                        "-aq",
                        "--filter",
                        "label=" + Owner.LABEL + "=" + Owner.current().label())
                .lines()
                .toList();
    }

    static JsonNode inspect(String id) throws IOException, InterruptedException {
        return Json.MAPPER.readTree(docker("inspect", id)).path(0);
    }

    /** The test image with the given Dockerfile instructions on top. */
    static String derive(String... instructions) throws IOException, InterruptedException {
        String name = "belljar-test:" + UUID.randomUUID();
        String base = docker("create", IMAGE, "true");
        var command = new ArrayList<>(List.of("commit"));
        List.of(instructions).forEach(each -> command.addAll(List.of("--change", each)));
        command.addAll(List.of(base, name));
        docker(command.toArray(String[]::new));
        docker("rm", base);
        return name;
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + Duration.ofSeconds(45).toNanos();
        while (!condition.call()) {
            assertThat(System.nanoTime() - deadline).as(what).isNegative();
            Thread.sleep(50);
        }
    }

    private static String variable(String name) {
        return Objects.requireNonNull(System.getenv(name), name + " is not set: run this under scripts/test-engine");
    }
}
