package dev.belljar.grading;

import java.util.Arrays;
import java.util.Iterator;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;

/** How a program's output is held against the expected one. White space is that of ASCII. */
public enum Compare {
    EXACT,

    /** White space at the end of each line, and at the end of the text, is ignored. */
    TRIMMED,

    /** Only the words count, and their order. */
    TOKENS;

    private static final String WHITE_SPACE = " \t\n\r\f\013";

    public static Optional<Compare> named(String name) {
        return Arrays.stream(values())
                .filter(each -> each.wireName().equals(name))
                .findFirst();
    }

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The number of the first line, or of the first token, that differs. Empty if none does. */
    OptionalLong firstDifference(String expected, String actual, Optional<Tolerance> tolerance) {
        String wanted = normal(expected);
        String given = normal(actual);
        if (wanted.equals(given)) {
            return OptionalLong.empty();
        }
        if (tolerance.isPresent()) {
            return firstBeyond(
                    tolerance.get(), wanted.lines().iterator(), given.lines().iterator());
        }
        int at = Arrays.mismatch(wanted.toCharArray(), given.toCharArray());
        return OptionalLong.of(
                1 + wanted.chars().limit(at).filter(each -> each == '\n').count());
    }

    private static OptionalLong firstBeyond(Tolerance tolerance, Iterator<String> wanted, Iterator<String> given) {
        long number = 1;
        for (; wanted.hasNext() && given.hasNext(); number++) {
            if (!tolerance.allows(wanted.next(), given.next())) {
                return OptionalLong.of(number);
            }
        }
        return wanted.hasNext() || given.hasNext() ? OptionalLong.of(number) : OptionalLong.empty();
    }

    /** Each line or token that counts, with a line feed after it. */
    private String normal(String text) {
        if (this == EXACT) {
            return text;
        }
        var normal = new StringBuilder(text.length() + 1);
        int end = trimmedEnd(text, 0, text.length());
        for (int from = 0, to; from < end; from = to + 1) {
            to = from;
            while (to < end && !separates(text.charAt(to))) {
                to++;
            }
            if (this == TRIMMED || to > from) {
                normal.append(text, from, trimmedEnd(text, from, to)).append('\n');
            }
        }
        return normal.toString();
    }

    private boolean separates(char character) {
        return this == TOKENS ? WHITE_SPACE.indexOf(character) >= 0 : character == '\n';
    }

    private static int trimmedEnd(String text, int from, int to) {
        int end = to;
        while (end > from && WHITE_SPACE.indexOf(text.charAt(end - 1)) >= 0) {
            end--;
        }
        return end;
    }
}
