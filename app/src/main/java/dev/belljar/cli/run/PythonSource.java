package dev.belljar.cli.run;

import java.util.regex.Pattern;

/** Tells whether typed Python is finished. It only decides when to send it: Python itself finds the mistakes. */
public final class PythonSource {
    private static final Pattern LAST_LINE_IS_BLANK = Pattern.compile("\n[ \t]*\\z");
    private static final Pattern BLOCK_START = Pattern.compile(
            "(?:@|(?:def|class|if|elif|else|for|while|with|try|except|finally|async)\\b).*|.*:|[ \t].*");
    private static final Pattern BLOCK_LINE = Pattern.compile("(?s)(?:[ \t#]|(?:elif|else|except|finally)\\b|\\z).*");

    /** The code without its strings, comments, and what is inside brackets; each statement on one line. */
    private final StringBuilder outline = new StringBuilder();

    private final String code;
    private boolean open;

    public PythonSource(String code) {
        this.code = code;
        int depth = 0;
        for (int at = 0; at < code.length(); at++) {
            char sign = code.charAt(at);
            switch (sign) {
                case '#' -> at = endOfLine(at) - 1;
                case '\'', '"' -> at = endOfString(at) - 1;
                case '\\' -> open |= ++at >= code.length();
                case '(', '[', '{' -> depth++;
                case ')', ']', '}' -> depth = Math.max(0, depth - 1);
                default -> {}
            }
            if (depth == 0 && sign != '#' && sign != '\\') {
                outline.append(sign);
            }
        }
        open |= depth > 0;
    }

    /** As at Python's own prompt, a block goes on until an empty line. */
    public boolean isFinished() {
        return code.stripLeading().startsWith("%")
                || (!open
                        && (LAST_LINE_IS_BLANK.matcher(code).find()
                                || !BLOCK_START.matcher(lastStatement()).matches()));
    }

    /** Whether a line that follows an unfinished block still belongs to it. */
    boolean takes(String line) {
        return open
                || lastStatement().startsWith("@")
                || BLOCK_LINE.matcher(line).matches();
    }

    private String lastStatement() {
        String all = outline.toString().stripTrailing();
        return all.substring(all.lastIndexOf('\n') + 1);
    }

    private int endOfLine(int from) {
        int end = code.indexOf('\n', from);
        return end < 0 ? code.length() : end;
    }

    private int endOfString(int from) {
        String quote = code.substring(from, from + 1);
        String closing = code.startsWith(quote.repeat(3), from) ? quote.repeat(3) : quote;
        for (int at = from + closing.length(); at < code.length(); at++) {
            if (code.startsWith(closing, at)) {
                return at + closing.length();
            }
            if (code.charAt(at) == '\n' && closing.length() == 1) {
                return at;
            }
            if (code.charAt(at) == '\\') {
                open |= ++at >= code.length();
            }
        }
        open |= closing.length() > 1;
        return code.length();
    }
}
