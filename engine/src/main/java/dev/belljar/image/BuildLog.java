package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Progress;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Predicate;

/** Thins a build's output to each step and a line every few seconds, and keeps its end for when it fails. */
public final class BuildLog {
    private static final String STEP = "==> ";
    private static final Duration INTERVAL = Duration.ofSeconds(3);
    private static final int KEPT_LINES = 25;
    private static final int MAX_LINE = 400;

    private final Progress progress;
    private final Deque<String> last = new ArrayDeque<>();
    private long quietUntil = System.nanoTime() + INTERVAL.toNanos();

    public BuildLog(Progress progress) {
        this.progress = progress;
    }

    /** Reads up to the line that ends the build and returns it, or to the end of the stream. */
    public Optional<String> follow(InputStream output, Predicate<String> isLast) throws IOException {
        var in = new BufferedInputStream(output);
        var bytes = new ByteArrayOutputStream();
        for (int next = in.read(); next >= 0; next = in.read()) {
            if (next == '\n') {
                String line =
                        bytes.toString(UTF_8).replaceAll("\\p{Cntrl}", " ").strip();
                if (isLast.test(line)) {
                    return Optional.of(line);
                }
                accept(line);
                bytes.reset();
            } else if (bytes.size() < MAX_LINE) {
                bytes.write(next);
            }
        }
        return Optional.empty();
    }

    public synchronized IOException failure() {
        return new IOException("its last lines were:\n  " + String.join("\n  ", last));
    }

    private synchronized void accept(String line) {
        if (line.isEmpty()) {
            return;
        }
        if (last.size() == KEPT_LINES) {
            last.removeFirst();
        }
        last.addLast(line);
        if (line.startsWith(STEP) || System.nanoTime() - quietUntil >= 0) {
            progress.report(line.startsWith(STEP) ? line.substring(STEP.length()) : "  " + line);
            quietUntil = System.nanoTime() + INTERVAL.toNanos();
        }
    }
}
