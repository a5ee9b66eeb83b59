package dev.belljar.testing;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.core.Progress;
import dev.belljar.run.RunResult;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.code.RunReply;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A real engine in the test's own process. */
public final class Jar implements AutoCloseable {
    /** The ways to make a sandbox that must all behave alike. */
    public enum Kind {
        FORKED,
        SEPARATE,
        ROOT_FOLDER,
        DOCKER;

        public Settings settings() {
            var base = Settings.defaults()
                    .with(Options.BACKEND, this == DOCKER ? "docker" : "native")
                    .with(Options.DATA, "target/test-data");
            return switch (this) {
                case FORKED -> base;
                case SEPARATE -> base.with(Options.FORK, "off");
                case ROOT_FOLDER -> base.with(Options.IMAGE, variable("TEST_ROOT_FOLDER"));
                case DOCKER ->
                    base.with(Options.DOCKER_HOST, variable("TEST_DOCKER_HOST"))
                            .with(Options.IMAGE, variable("TEST_DOCKER_IMAGE"));
            };
        }
    }

    private final Belljar engine;

    public Jar(Settings settings) {
        engine = Belljar.open(settings, Progress.SILENT);
    }

    /** The root folder is the Docker engine's image. */
    public static List<Kind> kinds() {
        return Selected.allows("docker") ? List.of(Kind.values()) : List.of(Kind.FORKED, Kind.SEPARATE);
    }

    public static List<Kind> backends() {
        return Selected.allows("docker") ? List.of(Kind.FORKED, Kind.DOCKER) : List.of(Kind.FORKED);
    }

    public Belljar engine() {
        return engine;
    }

    public RunResult run(String language, String code) {
        return run(Map.of("language", language, "code", code));
    }

    public RunResult run(Map<String, ?> arguments) {
        return run(arguments, ToolCall.by(Caller.LOCAL));
    }

    public RunResult run(Map<String, ?> arguments, ToolCall call) {
        return ((RunReply) engine.tools().call(ToolNames.CODE_SANDBOX, Json.MAPPER.valueToTree(arguments), call)).run();
    }

    /** What a program printed. It must succeed. */
    public String print(String language, String code) {
        var result = run(language, code);
        if (result.exitCode() != 0) {
            throw new AssertionError("The program failed: " + result);
        }
        return result.stdout();
    }

    public static String resource(String name) {
        try (var in = Objects.requireNonNull(Jar.class.getResourceAsStream("/dev/belljar/" + name))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String variable(String name) {
        return Objects.requireNonNull(System.getenv(name), name + " is not set. Run the tests with ./test");
    }

    @Override
    public void close() {
        engine.close();
    }
}
