package dev.belljar.operation;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.helpers.MessageFormatter;

/**
 * Keeps callers' text out of the log. An exception's message or a library's argument may quote anything: a parser its
 * input, a database the values of a statement. So nothing is searched for secrets; only what cannot hold one is kept.
 */
final class Redaction {
    private static final String WITHHELD = "[withheld]";
    private static final int MAX_CAUSES = 6;
    private static final int MAX_FRAMES = 12;

    /** Jetty makes some messages of a request's address. */
    private static final Pattern ADDRESS = Pattern.compile("(?<!\\S)[^\\s/?]*+[/?]\\S*+");

    /** Fixed phrases that tell an operator what the machine lacks. */
    private static final List<String> REASONS = List.of(
            "No space left on device",
            "Disk quota exceeded",
            "Read-only file system",
            "Input/output error",
            "Too many open files",
            "Permission denied",
            "Operation not permitted",
            "No such file or directory",
            "Device or resource busy",
            "Cannot allocate memory",
            "Resource temporarily unavailable",
            "Connection refused",
            "Connection reset",
            "Broken pipe",
            "Java heap space",
            "unable to create native thread",
            "database is locked",
            "database or disk is full",
            "database disk image is malformed");

    private Redaction() {}

    /** Belljar's own arguments are chosen with the log in mind. Of a library's, only numbers and constants are kept. */
    static String message(String pattern, @Nullable Object @Nullable [] arguments, boolean own) {
        var shown = arguments == null
                ? new Object[0]
                : Arrays.stream(arguments).map(each -> argument(each, own)).toArray();
        return MessageFormatter.basicArrayFormat(
                own ? pattern : ADDRESS.matcher(pattern).replaceAll(WITHHELD), shown);
    }

    /** The class and first frames of a failure and of its causes. */
    static List<String> trace(Throwable problem) {
        var lines = new ArrayList<String>();
        var cause = problem;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            lines.add((depth == 0 ? "" : "caused by ") + kind(cause));
            Arrays.stream(cause.getStackTrace()).limit(MAX_FRAMES).forEach(frame -> lines.add("at " + frame));
            cause = cause.getCause();
        }
        return lines;
    }

    private static String argument(@Nullable Object value, boolean own) {
        if (value instanceof Throwable problem) {
            return kind(problem);
        }
        return own || value instanceof Number || value instanceof Boolean || value instanceof Enum<?>
                ? String.valueOf(value)
                : WITHHELD;
    }

    private static String kind(Throwable problem) {
        String message = String.valueOf(problem.getMessage());
        return problem.getClass().getName()
                + (problem instanceof SQLException sql ? " " + sql.getErrorCode() : "")
                + REASONS.stream()
                        .filter(message::contains)
                        .findFirst()
                        .map(reason -> ": " + reason)
                        .orElse("");
    }
}
