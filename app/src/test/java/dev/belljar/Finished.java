package dev.belljar;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a command left behind. */
record Finished(int exitCode, String stdout, String stderr) {
    static final Path ROOT = Path.of(System.getProperty("belljar.root"));

    static Finished run(ProcessBuilder command, String stdin) throws IOException, InterruptedException {
        var in = Files.writeString(Files.createTempFile("stdin", null), stdin);
        var out = Files.createTempFile("stdout", null);
        var err = Files.createTempFile("stderr", null);
        var process = command.redirectInput(in.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        try {
            return new Finished(process.waitFor(), text(out), text(err));
        } finally {
            process.destroyForcibly();
            Files.delete(in);
            Files.delete(out);
            Files.delete(err);
        }
    }

    private static String text(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
