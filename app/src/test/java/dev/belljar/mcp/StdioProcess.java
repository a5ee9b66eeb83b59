package dev.belljar.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A real {@code belljar mcp}, spoken to line by line. Each line that it prints must be JSON. */
final class StdioProcess implements AutoCloseable {
    private final Process process;
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();
    private final Thread reader;

    StdioProcess(Cli cli, String... flags) throws IOException {
        var command = cli.command("mcp").redirectError(ProcessBuilder.Redirect.INHERIT);
        command.command().addAll(List.of(flags));
        process = command.start();
        reader = Thread.ofPlatform()
                .daemon()
                .start(() -> process.inputReader(StandardCharsets.UTF_8).lines().forEach(lines::add));
    }

    static String[] onDocker(Path socket) {
        return new String[] {"--backend=docker", "--docker-host=unix://" + socket, "--image=belljar-absent:test"};
    }

    void send(Object line) throws IOException {
        var input = process.outputWriter(StandardCharsets.UTF_8);
        input.write(line + "\n");
        input.flush();
    }

    JsonNode next() throws InterruptedException {
        return Messages.parse(Objects.requireNonNull(lines.poll(60, TimeUnit.SECONDS), "The server sent nothing"));
    }

    JsonNode ask(Object line) throws IOException, InterruptedException {
        send(line);
        return next();
    }

    /** Ends stdin, waits for a clean exit, and returns the messages that have not been taken. */
    List<JsonNode> finish() throws IOException, InterruptedException {
        process.getOutputStream().close();
        if (!process.waitFor(60, TimeUnit.SECONDS) || process.exitValue() != 0) {
            throw new AssertionError("The server did not exit cleanly: " + process);
        }
        reader.join();
        return lines.stream().map(Messages::parse).toList();
    }

    @Override
    public void close() {
        process.toHandle().destroy();
        process.onExit().join();
    }
}
