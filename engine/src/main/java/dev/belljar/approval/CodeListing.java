package dev.belljar.approval;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Code as a person is shown it: whole, each line behind its number, and with a mark in place of whatever could not be
 * seen or would push the rest out of sight. The marks' brackets are themselves marked, so code cannot write one.
 */
final class CodeListing {
    private static final String OPEN = "⟦";
    private static final String CLOSE = "⟧";

    /** Blanks up to this width, and fewer blank lines than this, are only layout. */
    private static final int WIDEST_GAP = 40;

    private static final int MANY_LINES = 3;
    private static final int TAB_WIDTH = 8;

    /** Letters and symbols that are drawn as nothing, and the brackets with their twins. */
    private static final String UNSEEN_OTHERS =
            "\\u034F\\u115F\\u1160\\u17B4\\u17B5\\u180B-\\u180F\\u2800\\u3164\\uFE00-\\uFE0F\\uFFA0\\uFFFC"
                    + "\\x{1D159}\\x{E0100}-\\x{E01EF}\\u27E6\\u27E7\\u301A\\u301B";

    /** Blanks, what cannot be seen, and piles of accents, which are drawn over the lines above and below. */
    private static final Pattern SUSPECT =
            Pattern.compile("[ \\t]++|[[\\p{C}\\p{Z}" + UNSEEN_OTHERS + "]&&[^ \\t]]++|\\p{M}{4,}+");

    private static final Pattern BLANK = Pattern.compile("[ \\t]*+");

    private CodeListing() {}

    static String of(String code) {
        var lines = List.of((code.endsWith("\n") ? code.substring(0, code.length() - 1) : code).split("\n", -1));
        String count = lines.size() + (lines.size() == 1 ? " line" : " lines");
        var shown = new ArrayList<>(notes(code));
        shown.add("The code, " + count + ":");
        String gutter = "%" + (String.valueOf(lines.size()).length() + 2) + "d | ";
        int at = 0;
        while (at < lines.size()) {
            int blank = blankLines(lines, at);
            if (blank >= MANY_LINES) {
                shown.add(gutter.formatted(at + 1) + OPEN + blank + " blank lines" + CLOSE);
                at += blank;
            } else {
                shown.add(gutter.formatted(at + 1) + line(lines.get(at)));
                at++;
            }
        }
        shown.add("End of the code (" + count + ").");
        return String.join("\n", shown);
    }

    /** Any text, on one line. */
    static String line(String text) {
        var shown = new StringBuilder();
        int done = 0;
        for (var matcher = SUSPECT.matcher(text); matcher.find(); done = matcher.end()) {
            shown.append(text, done, matcher.start());
            shown.append(isLayout(matcher, text) ? matcher.group() : marks(matcher.group()));
        }
        return shown.append(text, done, text.length()).toString();
    }

    private static List<String> notes(String code) {
        var notes = new ArrayList<String>();
        if (code.contains("\r")) {
            notes.add("Note: Python begins a new line at each " + marks("\r") + ", even within a comment.");
        }
        if (code.codePoints().anyMatch(CodeListing::runsLeftward)) {
            notes.add("Note: the code has right-to-left letters, around which a line may be displayed out of order.");
        }
        return notes;
    }

    private static boolean runsLeftward(int character) {
        int direction = Character.getDirectionality(character);
        return direction == Character.DIRECTIONALITY_RIGHT_TO_LEFT
                || direction == Character.DIRECTIONALITY_RIGHT_TO_LEFT_ARABIC;
    }

    private static int blankLines(List<String> lines, int from) {
        return (int) lines.subList(from, lines.size()).stream()
                .takeWhile(BLANK.asMatchPredicate())
                .count();
    }

    /** Blanks at the end of a line are not: there they undo a backslash, or the word that ends a here-document. */
    private static boolean isLayout(MatchResult found, String line) {
        return BLANK.matcher(found.group()).matches()
                && found.end() < line.length()
                && found.group()
                                .chars()
                                .map(each -> each == '\t' ? TAB_WIDTH : 1)
                                .sum()
                        <= WIDEST_GAP;
    }

    private static String marks(String text) {
        var marks = new StringBuilder();
        int[] characters = text.codePoints().toArray();
        int first = 0;
        for (int next = 1; next <= characters.length; next++) {
            if (next == characters.length || characters[next] != characters[first]) {
                marks.append(OPEN + name(characters[first]) + (next - first > 1 ? " x" + (next - first) : "") + CLOSE);
                first = next;
            }
        }
        return marks.toString();
    }

    private static String name(int character) {
        return switch (character) {
            case ' ' -> "space";
            case '\t' -> "tab";
            default -> (Character.isBmpCodePoint(character) ? "\\u%04x" : "\\U%08x").formatted(character);
        };
    }
}
