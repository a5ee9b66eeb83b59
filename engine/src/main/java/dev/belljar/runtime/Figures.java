package dev.belljar.runtime;

import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The pictures that a run showed, in order. The code could have written any bytes in their place.
 *
 * @param more whether any was left out, for its size or because there were too many
 */
public record Figures(List<Figure> shown, boolean more) {
    public static final Figures NONE = new Figures(List.of(), false);

    static final int MAX_COUNT = 8;
    /** For one figure, and for all together: they are held in memory. */
    static final int MAX_BYTES = 8 << 20;

    static final int MAX_NOTE_BYTES = 64 << 10;

    private static final Pattern DRAWS = Pattern.compile("\\b(?:matplotlib|pylab|seaborn|PIL|plotly)\\b");
    private static final Pattern SHOWS = Pattern.compile("(?m)^[^#\\n]*\\bshow\\(");

    /** A figure, with the paths inside the working directory that it was also saved to. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
    public record Figure(byte[] png, List<String> savedAs) {}

    /** For a run with no project, whose sandbox is too plain to keep pictures or to notice them. */
    public static List<String> warnIfShownBy(String code) {
        return code.contains("show(")
                        && DRAWS.matcher(code).find()
                        && SHOWS.matcher(code).find()
                ? List.of("This tool returns no pictures, so show() displays nothing. To see them, use code_execute.")
                : List.of();
    }

    /** Takes those that a run has left in its sandbox: at most 8, of 8 MiB together. */
    public static Figures takeFrom(Sandbox sandbox) throws IOException {
        var files = new FigureFiles();
        return files.toFigures(sandbox.take(FigureFiles.FOLDER, FigureFiles.CAPS, files));
    }

    public Figures {
        shown = List.copyOf(shown);
    }
}
