package dev.belljar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Runs the built product as a user would, with a data directory and settings of its own. The back end is native unless
 * a flag or variable says otherwise, and the Docker socket is one that does not exist.
 */
public final class Cli implements AutoCloseable {
    public static final Path ROOT = Path.of(System.getProperty("belljar.root"));

    public record Result(int exitCode, String stdout, String stderr) {
        public JsonNode json() {
            return Json.parse(stdout.getBytes(UTF_8), "The command's stdout");
        }
    }

    private final Path scratch;
    private final Map<String, String> variables = new HashMap<>();

    public Cli() throws IOException {
        scratch = Files.createTempDirectory("belljar-test-");
        variables.put("BELLJAR_DATA", data().toString());
        variables.put("BELLJAR_BACKEND", "native");
        variables.put("BELLJAR_MCP_RESULTS", "structured");
        variables.put("DOCKER_HOST", "unix://" + scratch.resolve("no-docker.sock"));
        variables.put("XDG_CONFIG_HOME", scratch.resolve("xdg-config").toString());
        variables.put("XDG_DATA_HOME", scratch.resolve("xdg-data").toString());
    }

    /** A folder for the test's own files, removed on closing. */
    public Path scratch() {
        return scratch;
    }

    public Path data() {
        return scratch.resolve("data");
    }

    /** Sets a variable for every later command. To Belljar an empty one is unset. */
    public Cli with(String variable, String value) {
        variables.put(variable, value);
        return this;
    }

    /** The command, not yet started, for a test that handles the streams itself. */
    public ProcessBuilder command(String... arguments) {
        var line = new ArrayList<>(List.of(ROOT.resolve("belljar").toString()));
        line.addAll(List.of(arguments));
        var builder = new ProcessBuilder(line).directory(scratch.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("(BELLJAR|AXIS|DOCKER)_.*"));
        builder.environment().putAll(variables);
        return builder;
    }

    public Result run(String... arguments) throws IOException, InterruptedException {
        return runWithStdin(new byte[0], arguments);
    }

    public Result runWithStdin(byte[] stdin, String... arguments) throws IOException, InterruptedException {
        var streams = Files.createTempDirectory(scratch, "streams-");
        var process = command(arguments)
                .redirectInput(Files.write(streams.resolve("in"), stdin).toFile())
                .redirectOutput(streams.resolve("out").toFile())
                .redirectError(streams.resolve("err").toFile())
                .start();
        try {
            if (!process.waitFor(2, TimeUnit.MINUTES)) {
                throw new AssertionError("The command did not end: " + text(streams.resolve("err")));
            }
            return new Result(process.exitValue(), text(streams.resolve("out")), text(streams.resolve("err")));
        } finally {
            process.destroyForcibly();
        }
    }

    public String newKey(String account) throws IOException, InterruptedException {
        var made = run("keys", "create", "--account", account);
        if (made.exitCode() != 0) {
            throw new AssertionError("No key was made: " + made.stderr());
        }
        return made.stdout().strip();
    }

    static String text(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }

    @Override
    public void close() throws IOException {
        try (var paths = Files.walk(scratch)) {
            for (var path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
    }
}
