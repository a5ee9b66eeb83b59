package dev.belljar.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.core.ByteSize;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Optional;

/** Statements from a file or a pipe, with no prompts. A block ends at an empty line, or at one that is not part of it. */
final class PipedInput implements ReplInput {
    private final BufferedReader reader;
    private final ByteSize limit;
    private Optional<String> ahead = Optional.empty();

    PipedInput(InputStream stream, ByteSize limit) {
        this.reader = new BufferedReader(new InputStreamReader(stream, UTF_8));
        this.limit = limit;
    }

    @Override
    public Optional<String> next() throws IOException {
        var first = ahead.isPresent() ? ahead : line(0);
        ahead = Optional.empty();
        if (first.isEmpty()) {
            return first;
        }
        var code = new StringBuilder(first.get());
        for (var source = new PythonSource(first.get());
                !source.isFinished();
                source = new PythonSource(code.toString())) {
            var line = line(code.length());
            if (line.isEmpty() || !source.takes(line.get())) {
                ahead = line;
                break;
            }
            code.append('\n').append(line.get());
        }
        return Optional.of(code.toString());
    }

    /** With nobody at the keyboard, Ctrl-C ends Belljar as usual. */
    @Override
    public void onInterrupt(Runnable action) {}

    @Override
    public void close() {}

    private Optional<String> line(int used) throws IOException {
        var line = new StringBuilder();
        for (int sign = reader.read(); sign != '\n'; sign = reader.read()) {
            if (sign < 0) {
                return Optional.of(line.toString()).filter(text -> !text.isEmpty());
            }
            if (used + line.length() > limit.bytes()) {
                throw Diagnostics.invalid("A statement is longer than " + limit + ", the limit of max-code.");
            }
            if (sign != '\r') {
                line.append((char) sign);
            }
        }
        return Optional.of(line.toString());
    }
}
