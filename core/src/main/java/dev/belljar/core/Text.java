package dev.belljar.core;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.regex.Pattern;

/** Puts a stranger's text, such as a file's name, into Belljar's own sentences. */
public final class Text {
    private static final int MAX_QUOTED = 600;

    /** Control characters, line breaks, half pairs, and the marks that reverse the direction of writing. */
    private static final Pattern UNSEEN =
            Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

    private Text() {}

    /** In quotation marks, on one line, and without its middle if it is very long. */
    public static String quote(String text) {
        String shown = text.length() <= MAX_QUOTED
                ? text
                : text.substring(0, MAX_QUOTED / 2) + "..." + text.substring(text.length() - MAX_QUOTED / 2);
        return '"' + visible(shown) + '"';
    }

    /** Such as "30 minutes". */
    public static String of(Duration time) {
        boolean inMinutes = time.toSecondsPart() == 0;
        long count = inMinutes ? time.toMinutes() : time.toSeconds();
        return count + (inMinutes ? " minute" : " second") + (count == 1 ? "" : "s");
    }

    /** Why a file could not be used, without its path, which is not every caller's business. */
    public static String reason(IOException failure) {
        String reason = switch (failure) {
            case AccessDeniedException _ -> "Permission denied";
            case NoSuchFileException _ -> "No such file or folder";
            case FileSystemException other -> other.getReason();
            default -> failure.getMessage();
        };
        return reason == null ? failure.getClass().getSimpleName() : reason;
    }

    /** With an escape for each character that a terminal would obey. */
    public static String visible(String text) {
        return UNSEEN.matcher(text)
                .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
    }
}
