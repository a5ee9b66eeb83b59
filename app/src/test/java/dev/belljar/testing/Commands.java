package dev.belljar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Runs other programs for a test. */
public final class Commands {
    private Commands() {}

    /** Returns stdout and stderr together, whatever the exit code. */
    public static String output(List<String> command) throws IOException {
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.matches("(BELLJAR|AXIS|DOCKER)_.*"));
        var process = builder.start();
        process.getOutputStream().close();
        return new String(process.getInputStream().readAllBytes(), UTF_8);
    }

    /** The docker command, on the tests' own engine. */
    public static String docker(List<String> arguments) throws IOException {
        var command = new ArrayList<>(List.of("docker", "--host", variable("TEST_DOCKER_HOST")));
        command.addAll(arguments);
        return output(command);
    }

    public static String variable(String name) {
        return Objects.requireNonNull(System.getenv(name), name + " is not set. Run the tests with ./test");
    }
}
