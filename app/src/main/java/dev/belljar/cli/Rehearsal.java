package dev.belljar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A step of the build: goes through the usual commands in one process, while the JVM records what they need. One that
 * is refused, as a run is on macOS, still shows most of that. See docs/startup.md.
 */
final class Rehearsal {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private static final String MCP_SESSION = """
            {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}
            {"jsonrpc": "2.0", "id": 2, "method": "tools/list"}
            """;

    private Rehearsal() {}

    /** The one argument is a data directory to make. */
    public static void main(String[] arguments) throws InterruptedException {
        var _ = Thread.ofPlatform().daemon().start(() -> play(arguments[0])).join(PATIENCE);
        System.exit(0);
    }

    private static void play(String data) {
        command(data, "run", "-l", "python", "-c", "print(1)");
        command(data, "run", "-l", "python", "-c", "open('a', 'w')", "-p", "rehearsal");
        System.setIn(new ByteArrayInputStream(MCP_SESSION.getBytes(UTF_8)));
        command(data, "mcp", "--pool=1");
    }

    private static void command(String data, String... words) {
        var arguments = new ArrayList<>(List.of(words));
        arguments.addAll(List.of("--data=" + data, "--backend=native"));
        var _ = Main.execute(arguments.toArray(String[]::new));
    }
}
