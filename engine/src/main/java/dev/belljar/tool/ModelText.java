package dev.belljar.tool;

import dev.belljar.run.RunResult;
import java.util.ArrayList;

/** A run's result as a model reads it. Long output loses its middle, so that the first lines and the error remain. */
public final class ModelText {
    public static final int MAX_LENGTH = 30_000;

    private static final int ROOM_FOR_HEADINGS = 200;
    private static final int ROOM_FOR_MARK = 60;
    private static final int MAX_WARNINGS_LENGTH = 4000;

    private ModelText() {}

    static String of(RunResult run) {
        String ending = ending(run);
        String warnings = shorten(
                String.join(
                        "\n",
                        run.warnings().stream().map(each -> "Warning: " + each).toList()),
                MAX_WARNINGS_LENGTH);
        int room = MAX_LENGTH - ROOM_FOR_HEADINGS - ending.length() - warnings.length();
        // Each stream is sure of half the room, and may use what the other leaves.
        String stderr =
                shorten(run.stderr(), Math.max(room / 2, room - run.stdout().length()));
        String stdout = shorten(run.stdout(), room - stderr.length());

        var parts = new ArrayList<String>();
        parts.add(ending);
        parts.add(section("stdout", stdout, run.stdoutTruncated()));
        parts.add(section("stderr", stderr, run.stderrTruncated()));
        parts.add(stdout.isEmpty() && stderr.isEmpty() ? "The program printed nothing." : "");
        parts.add(warnings);
        parts.removeIf(String::isEmpty);
        return String.join("\n", parts);
    }

    private static String ending(RunResult run) {
        return "Exit code: " + run.exitCode()
                + switch (run.endedBy()) {
                    case EXIT -> "";
                    case SIGNAL -> " (ended by signal " + (run.exitCode() - 128) + ")";
                    case TIMEOUT -> " (timed out after " + run.durationMs() + " ms)";
                    case MEMORY -> " (out of memory)";
                    case CANCEL -> " (cancelled)";
                };
    }

    private static String section(String name, String text, boolean truncated) {
        String heading = name + (truncated ? " (its end was dropped at the output limit):\n" : ":\n");
        return text.isEmpty() ? "" : heading + (text.endsWith("\n") ? text.substring(0, text.length() - 1) : text);
    }

    private static String shorten(String text, int most) {
        if (text.length() <= most) {
            return text;
        }
        int kept = (most - ROOM_FOR_MARK) / 2;
        int headEnd = Character.isLowSurrogate(text.charAt(kept)) ? kept - 1 : kept;
        int tailStart = text.length() - kept;
        tailStart += Character.isLowSurrogate(text.charAt(tailStart)) ? 1 : 0;
        return text.substring(0, headEnd) + "\n[... " + (tailStart - headEnd) + " characters cut ...]\n"
                + text.substring(tailStart);
    }
}
