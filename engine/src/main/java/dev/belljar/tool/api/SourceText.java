package dev.belljar.tool.api;

import dev.belljar.sandbox.Language;
import java.util.regex.Pattern;

/** Undoes what editors and models add to code: a byte-order mark, a Markdown fence, and in Bash CRLF line ends. */
public final class SourceText {
    private static final String BYTE_ORDER_MARK = "\uFEFF";
    private static final Pattern OPENING = Pattern.compile("(?:\\s*\\n)?+( *+)(`{3,}+|~{3,}+)[^`\\r\\n]*+\\R");

    private SourceText() {}

    /**
     * The code as it is to be run.
     *
     * @param argument names the code in a refusal
     */
    public static String tidy(String argument, Language language, String code) {
        String bare = unfenced(argument, language, code.startsWith(BYTE_ORDER_MARK) ? code.substring(1) : code);
        // Python and Node read every line end by themselves.
        return language == Language.BASH ? withLineFeeds(argument, bare) : bare;
    }

    private static String unfenced(String argument, Language language, String code) {
        var opening = OPENING.matcher(code);
        if (!opening.lookingAt()) {
            return code;
        }
        String fence = opening.group(2);
        String rest = code.substring(opening.end()).stripTrailing();
        if (!rest.endsWith(fence)) {
            return code;
        }
        String body = rest.substring(0, rest.length() - fence.length());
        // Bash would run the prose between two blocks. A here-document may well hold a fence.
        int inner = body.indexOf("\n" + fence);
        if (language == Language.BASH && inner >= 0 && body.lastIndexOf("<<", inner) < 0) {
            throw Parameter.invalid(argument, "has more than one Markdown fence. Send the code alone");
        }
        int indent = opening.group(1).length();
        return indent == 0 ? body : body.replaceAll("(?m)^ {1," + indent + "}", "");
    }

    /** Bash would take a script whose lines end in CR alone for one line, and after a comment run nothing. */
    private static String withLineFeeds(String argument, String script) {
        String lines = script.replace("\r\n", "\n");
        String bare = lines.stripTrailing();
        if (bare.indexOf('\n') >= 0) {
            return lines;
        }
        if (hasUnquotedReturn(bare)) {
            throw Parameter.invalid(
                    argument, "has carriage returns (CR) alone as line ends, which Bash cannot read. Use line feeds");
        }
        return bare + lines.substring(bare.length()).replace('\r', '\n');
    }

    private static boolean hasUnquotedReturn(String line) {
        char quote = 0;
        boolean escaped = false;
        for (int at = 0; at < line.length(); at++) {
            char each = line.charAt(at);
            boolean comment = each == '#' && (at == 0 || Character.isWhitespace(line.charAt(at - 1)));
            if (quote == 0 && (each == '\r' || comment)) {
                return line.indexOf('\r', at) >= 0;
            }
            if (!escaped && (quote == 0 ? each == '\'' || each == '"' : each == quote)) {
                quote = quote == 0 ? each : 0;
            }
            escaped = !escaped && each == '\\' && quote != '\'';
        }
        return false;
    }
}
