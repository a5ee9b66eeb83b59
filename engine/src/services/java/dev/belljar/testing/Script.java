package dev.belljar.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;

/** What an operator would type. */
public final class Script {
    private Script() {}

    /** Throws unless it succeeds. */
    public static void run(String script) {
        try {
            var process = new ProcessBuilder("bash", "-eo", "pipefail", "-c", script)
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(script + " failed: " + output);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
