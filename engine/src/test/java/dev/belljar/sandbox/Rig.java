package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Mode;
import dev.belljar.core.Progress;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.docker.DockerProvider;
import dev.belljar.sandbox.linux.NativeProvider;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Selected;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives each test of a subclass a new Python sandbox with a /work, once on each back end. */
@ParameterizedClass
@MethodSource("backends")
abstract class Rig {
    static final ByteSize ROOM = ByteSize.mebibytes(16);
    static final Collector.Caps CAPS = new Collector.Caps(4, 50, 1 << 20, 3 << 20, 50);

    /** Its /dev/shm is larger than its memory, so files alone can fill that. */
    private static final Limits LIMITS = limits(ROOM);

    private static Backend backend;

    @Parameter
    String backendName;

    final StringBuilder printed = new StringBuilder();
    final Notes notes = new Notes();
    Sandbox sandbox;

    static List<String> backends() {
        return Selected.allows("docker") ? List.of("native", "docker") : List.of("native");
    }

    @BeforeParameterizedClassInvocation
    static void openBackend(String name) {
        var total = ByteSize.mebibytes(1024);
        BackendProvider provider = name.equals("native")
                ? new NativeProvider(
                        Optional.empty(), Optional.empty(), Optional.empty(), List.of(), true, Optional.empty(), total)
                : new DockerProvider(
                        Optional.of(Jar.variable("TEST_DOCKER_HOST")),
                        Optional.empty(),
                        Optional.of(Jar.variable("TEST_DOCKER_IMAGE")),
                        total,
                        Progress.SILENT);
        backend = provider.open(trying -> Sandbox.start(
                        trying, Runtimes.program(Language.BASH, LIMITS, "/work").withFiles())
                .close());
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void closeBackend() {
        backend.close();
    }

    @BeforeEach
    void startSandbox() throws IOException {
        sandbox = Sandbox.start(
                backend,
                adapt(Runtimes.program(Language.PYTHON, LIMITS, "/work").withFiles()));
    }

    @AfterEach
    void closeSandbox() {
        sandbox.close();
    }

    void restartWithWorkOf(ByteSize size) throws IOException {
        restart(_ -> limits(size));
    }

    void restart(UnaryOperator<Limits> change) throws IOException {
        sandbox.close();
        sandbox = Sandbox.start(
                backend,
                adapt(Runtimes.program(Language.PYTHON, change.apply(LIMITS), "/work")
                        .withFiles()));
    }

    void restartFor(Language language) throws IOException {
        sandbox.close();
        sandbox = Sandbox.start(
                backend, Runtimes.program(language, LIMITS, "/work").withFiles());
    }

    /** Runs a command that must succeed, beside the worker or after it. */
    void shell(String command) throws IOException {
        try (var process = sandbox.spawn(Command.of("bash", "-c", command))) {
            assertThat(process.await((_, bytes) -> printed.append(new String(bytes, UTF_8))))
                    .as(printed::toString)
                    .isZero();
        }
    }

    Profile adapt(Profile profile) {
        return profile;
    }

    String stage(String path, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        return sandbox.stage(
                new StagedFile(path, bytes.length, Mode.FILE, Instant.EPOCH, Optional.empty()),
                new ByteArrayInputStream(bytes));
    }

    void run(String code) throws IOException {
        assertThat(run(code, Duration.ofSeconds(60)).exitCode())
                .as(printed::toString)
                .isZero();
    }

    Outcome run(String code, Duration timeout) throws IOException {
        return sandbox.run(
                new Program(code, "", Optional.empty(), timeout, ROOM),
                (_, bytes) -> printed.append(new String(bytes, UTF_8)),
                new Cancellation());
    }

    /** What a whole collection reports. */
    List<String> collect() throws IOException {
        assertThat(sandbox.collect(CAPS, notes)).isTrue();
        return notes.lines;
    }

    private static Limits limits(ByteSize work) {
        return new Limits(
                ByteSize.mebibytes(128),
                64,
                1,
                List.of(
                        new Limits.Scratch("/tmp", ROOM),
                        new Limits.Scratch("/dev/shm", ByteSize.mebibytes(256)),
                        new Limits.Scratch("/work", work)));
    }
}
