package dev.belljar.sandbox.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * What can be learnt about the host from its files and programs.
 *
 * @param root where /proc, /sys and /etc are found
 */
record Machine(Path root, Map<String, String> environment) {
    private static final int MAX_FILE = 16 << 20;
    private static final int HELPER_SECONDS = 20;
    private static final int MAX_HELPER_OUTPUT = 16 * 1024;

    static Machine current() {
        return new Machine(Path.of("/"), System.getenv());
    }

    Path path(String absolute) {
        return root.resolve(absolute.substring(1));
    }

    /** The file's text without its last line end; empty where it cannot be read. */
    String read(String file) {
        // Not Files.readAllBytes: it first reads one byte, and a file under /proc/sys answers only one read.
        try (var in = Files.newInputStream(path(file))) {
            return new String(in.readNBytes(MAX_FILE), UTF_8).stripTrailing();
        } catch (IOException e) {
            return "";
        }
    }

    Optional<String> link(String file) {
        try {
            return Optional.of(Files.readSymbolicLink(path(file)).toString());
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    boolean isContainer() {
        return isPod()
                || Files.exists(path("/.dockerenv"))
                || Files.exists(path("/run/.containerenv"))
                || environment.containsKey("container");
    }

    boolean isPod() {
        return environment.containsKey("KUBERNETES_SERVICE_HOST");
    }

    /** Searches PATH, less its relative entries, or the usual folders where there is no PATH. */
    Optional<Path> program(String name) {
        return Arrays.stream(environment
                        .getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin")
                        .split(":", -1))
                .filter(folder -> folder.startsWith("/"))
                .map(folder -> path(folder).resolve(name))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    /** Runs one of the operator's own programs, outside any sandbox, and returns what it printed. */
    static String ask(List<String> command, Map<String, String> variables) throws IOException {
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().putAll(variables);
        var process = builder.start();
        try (var output = process.getInputStream()) {
            process.getOutputStream().close();
            if (!process.waitFor(HELPER_SECONDS, TimeUnit.SECONDS)) {
                throw new IOException(command.getFirst() + " did not answer within " + HELPER_SECONDS + " s");
            }
            String printed = new String(output.readNBytes(MAX_HELPER_OUTPUT), UTF_8).strip();
            if (process.exitValue() != 0) {
                throw new IOException(command.getFirst() + " failed: " + printed);
            }
            return printed;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
        } finally {
            process.destroyForcibly();
        }
    }
}
