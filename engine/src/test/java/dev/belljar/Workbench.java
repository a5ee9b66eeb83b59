package dev.belljar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Mode;
import dev.belljar.core.Progress;
import dev.belljar.runtime.Figures;
import dev.belljar.runtime.Runtimes;
import dev.belljar.sandbox.Backend;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.sandbox.Pool;
import dev.belljar.sandbox.Profile;
import dev.belljar.sandbox.Program;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagedFile;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.CallLimits;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs programs in the pooled sandbox of a project, with no store behind it, and shows all that they left there. */
public final class Workbench implements AutoCloseable {
    /** @param entries every file and folder under /work afterwards */
    record Ran(int exitCode, String stdout, String stderr, Figures figures, List<String> entries) {
        /** What it printed. It must have succeeded in silence. */
        String printed() {
            assertThat(stderr).isEmpty();
            assertThat(exitCode).isZero();
            return stdout;
        }
    }

    private final CallLimits limits;
    private final Backend backend;
    private final Pool pool;

    Workbench(Settings settings) {
        var budget = new Budget(settings);
        limits = budget.callLimits();
        backend = Providers.candidates(settings, budget, Progress.SILENT)
                .getFirst()
                .open(trying -> Sandbox.start(trying, limits.projectProfile(Language.BASH))
                        .close());
        pool = new Pool(backend, 1);
    }

    public static Settings toolbox() {
        return Jar.Kind.FORKED.settings().with(Options.IMAGE, Jar.variable("TEST_TOOLBOX"));
    }

    Ran python(String code) {
        return run(Language.PYTHON, code, Map.of());
    }

    Ran run(Language language, String code, Map<String, String> files) {
        return run(Runtimes.suiting(limits.projectProfile(language), code), code, files);
    }

    /** With no library imported beforehand, whatever the code names. */
    Ran plainPython(String code) {
        return run(limits.projectProfile(Language.PYTHON), code, Map.of());
    }

    @Override
    public void close() {
        pool.close();
        backend.close();
    }

    private Ran run(Profile profile, String code, Map<String, String> files) {
        try (var lease = pool.take(profile)) {
            var sandbox = lease.sandbox();
            for (var file : files.entrySet()) {
                byte[] content = file.getValue().getBytes(UTF_8);
                var _ = sandbox.stage(
                        new StagedFile(file.getKey(), content.length, Mode.FILE, Instant.EPOCH, Optional.empty()),
                        new ByteArrayInputStream(content));
            }
            var stdout = new ByteArrayOutputStream();
            var stderr = new ByteArrayOutputStream();
            int exitCode = execute(sandbox, code, stdout, stderr);
            var figures = Figures.takeFrom(sandbox);
            var listing = new ByteArrayOutputStream();
            try (var find = sandbox.spawn(Command.of("find", ".", "-mindepth", "1", "-printf", "%P\\n"))) {
                assertThat(find.await((_, bytes) -> listing.writeBytes(bytes))).isZero();
            }
            return new Ran(
                    exitCode,
                    stdout.toString(UTF_8),
                    stderr.toString(UTF_8),
                    figures,
                    listing.toString(UTF_8).lines().sorted().toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int execute(Sandbox sandbox, String code, ByteArrayOutputStream stdout, ByteArrayOutputStream stderr)
            throws IOException {
        var program = new Program(code, "", Optional.empty(), Duration.ofMinutes(2), ByteSize.mebibytes(1));
        OutputListener listener =
                (channel, bytes) -> (channel == OutputListener.Channel.STDOUT ? stdout : stderr).writeBytes(bytes);
        return sandbox.run(program, listener, new Cancellation()).exitCode();
    }
}
