package dev.belljar.tool.api;

import dev.belljar.core.Text;
import dev.belljar.run.RunResult;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.Page;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Results as a model reads them. Long output loses its middle, so that the first lines and the error remain. */
public final class ModelText {
    public static final int MAX_LENGTH = 30_000;

    public static final String PRINT_LESS =
            "The output was cut. To see the rest, run it again and print only that part.";
    public static final String USE_A_FILE =
            "The output was cut. To see the rest, print only that part; or write the output to a"
                    + " file in /work, and search that or page through it with file_read.";

    /** For headings, the advice on a cut, and a note on pictures that were left out. */
    private static final int ROOM_FOR_HEADINGS = 700;

    private static final int ROOM_FOR_MARK = 90;
    private static final int ROOM_FOR_CURSOR = 6000;
    private static final int MAX_WARNINGS_LENGTH = 4000;
    private static final int MAX_CHANGES_LENGTH = 6000;

    private ModelText() {}

    /**
     * A run as text.
     *
     * @param files what became of the project's files
     * @param advice how to read output that was cut
     */
    public static String of(RunResult run, String files, String advice) {
        String ending = ending(run);
        String changes = shorten(files, MAX_CHANGES_LENGTH + MAX_WARNINGS_LENGTH);
        String warnings = warnings(run.warnings());
        int room = MAX_LENGTH - ROOM_FOR_HEADINGS - ending.length() - changes.length() - warnings.length();
        // Each stream is sure of half the room, and may use what the other leaves.
        String stderr =
                shorten(run.stderr(), Math.max(room / 2, room - run.stdout().length()));
        String stdout = shorten(run.stdout(), room - stderr.length());

        var parts = new ArrayList<String>();
        parts.add(ending);
        parts.add(section("stdout", stdout, run.stdoutTruncated()));
        parts.add(section("stderr", stderr, run.stderrTruncated()));
        parts.add(stdout.isEmpty() && stderr.isEmpty() ? "The program printed nothing." : "");
        boolean whole = stdout.equals(run.stdout()) && stderr.equals(run.stderr()) && !isTruncated(run);
        parts.add(whole ? "" : advice);
        parts.add(changes);
        parts.add(warnings);
        parts.removeIf(String::isEmpty);
        return String.join("\n", parts);
    }

    /** With both streams as one. */
    public static String ofShell(String output, RunResult run, String files) {
        return around(
                ending(run),
                output.isEmpty() ? "The command printed nothing." : heading("output", isTruncated(run)),
                withoutLastBreak(output),
                run,
                files,
                isTruncated(run));
    }

    /**
     * A call that went well reads as its text alone.
     *
     * @param dropped whether output was dropped, and no warning says so
     */
    public static String ofCell(String text, RunResult run, String files, boolean dropped) {
        String ending = run.exitCode() == 0 ? "" : "Exit code: " + run.exitCode();
        String all = around(ending, dropped ? heading("output", true) : "", text, run, files, dropped);
        return all.isEmpty() ? "Done, with no output." : all;
    }

    public static boolean isTruncated(RunResult run) {
        return run.stdoutTruncated() || run.stderrTruncated();
    }

    private static String around(
            String ending, String heading, String body, RunResult run, String files, boolean dropped) {
        String changes = shorten(files, MAX_CHANGES_LENGTH + MAX_WARNINGS_LENGTH);
        String warnings = warnings(run.warnings());
        int room = MAX_LENGTH - ROOM_FOR_HEADINGS - ending.length() - changes.length() - warnings.length();
        String advice = dropped || body.length() > room ? USE_A_FILE : "";
        return Stream.of(ending, heading, shorten(body, room), advice, changes, warnings)
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("\n"));
    }

    public static String warnings(List<String> warnings) {
        return shorten(lines(warnings, each -> "Warning: " + each), MAX_WARNINGS_LENGTH);
    }

    public static String changes(List<ChangedFile> files) {
        String all = lines(files, ModelText::change);
        return all.length() <= MAX_CHANGES_LENGTH
                ? all
                : shorten(all, MAX_CHANGES_LENGTH) + "\n(" + files.size() + " files in all)";
    }

    /** A line for each item that fits, and the cursor after the last of those, so that a reader skips none. */
    public static <T> String page(Page<T> page, Function<T, String> line, String none) {
        var lines = new ArrayList<String>();
        int length = 0;
        for (var item : page.items()) {
            String next = shorten(line.apply(item), MAX_LENGTH / 2);
            length += next.length() + 1;
            if (length > MAX_LENGTH - ROOM_FOR_CURSOR) {
                break;
            }
            lines.add(next);
        }
        page.first(lines.size())
                .next()
                .ifPresent(cursor -> lines.add("There are more. Call again with cursor \"" + cursor + "\"."));
        return lines.isEmpty() ? none : String.join("\n", lines);
    }

    public static String content(boolean deleted, long size, @Nullable String linkTarget) {
        return linkTarget != null ? "link to " + Text.quote(linkTarget) : deleted ? "deleted" : size + " bytes";
    }

    private static String change(ChangedFile file) {
        String size = file.change() == ChangedFile.Change.DELETED ? "" : ", " + file.size() + " bytes";
        return file.change().wireName() + " " + Text.visible(file.path()) + " (version " + file.version() + size + ")";
    }

    private static <T> String lines(List<T> items, Function<T, String> line) {
        return items.stream().map(line).collect(Collectors.joining("\n"));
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
        return text.isEmpty() ? "" : heading(name, truncated) + "\n" + withoutLastBreak(text);
    }

    private static String heading(String name, boolean truncated) {
        return name + (truncated ? " (its end was dropped at the output limit):" : ":");
    }

    private static String withoutLastBreak(String text) {
        return text.endsWith("\n") ? text.substring(0, text.length() - 1) : text;
    }

    public static long lineOf(String text, int index) {
        return 1 + text.chars().limit(index).filter(each -> each == '\n').count();
    }

    private static String shorten(String text, int most) {
        if (text.length() <= most) {
            return text;
        }
        int kept = (most - ROOM_FOR_MARK) / 2;
        int headEnd = Character.isLowSurrogate(text.charAt(kept)) ? kept - 1 : kept;
        int tailStart = text.length() - kept;
        tailStart += Character.isLowSurrogate(text.charAt(tailStart)) ? 1 : 0;
        return text.substring(0, headEnd) + "\n[... " + (tailStart - headEnd) + " characters cut, in lines "
                + lineOf(text, headEnd) + " to " + lineOf(text, tailStart - 1) + " ...]\n"
                + text.substring(tailStart);
    }
}
