package dev.belljar.tool.files;

import static dev.belljar.tool.api.ModelText.lineOf;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.workspace.path.ProjectPath;
import java.util.Arrays;
import java.util.BitSet;

/**
 * A search and replace on a file's bytes, each held as one char, so that those outside a match stay as they are in any
 * encoding. Models write LF whatever the file has, so LF matches its line ends, and the new text takes its line's.
 */
final class TextEdit {
    static final ByteSize MAX_FILE = ByteSize.mebibytes(8);

    private static final int LINES_NAMED = 5;
    private static final int SHORTEST_CLUE = 8;
    private static final int CONTEXT = 20;

    private final String old;
    private final String replacement;
    private final boolean all;

    TextEdit(String old, String replacement, boolean all) {
        if (old.isEmpty()) {
            throw Parameter.invalid("old", "is empty. To create a file, use file_write");
        }
        if (old.equals(replacement)) {
            throw Parameter.invalid("new", "is the same as old, so there is nothing to change");
        }
        this.old = new String(old.getBytes(UTF_8), ISO_8859_1);
        this.replacement = new String(replacement.getBytes(UTF_8), ISO_8859_1);
        this.all = all;
    }

    static void requireWithinLimit(ProjectPath path, long size) {
        if (size > MAX_FILE.bytes()) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "file_edit takes files of up to " + MAX_FILE + ", before and after the edit, and "
                            + Text.quote(path.toString()) + " is over that. Edit it with code, such as sed -i.");
        }
    }

    byte[] apply(ProjectPath path, byte[] content) {
        String text = new String(content, ISO_8859_1);
        if (text.startsWith("\u00FF\u00FE") || text.startsWith("\u00FE\u00FF")) {
            throw Parameter.invalid("path", "names a UTF-16 file. Edit it with code that knows its encoding");
        }
        if (text.indexOf(0) >= 0) {
            throw Parameter.invalid("path", "names a file with NUL bytes, so binary or UTF-16. Edit it with code");
        }
        if (!isAscii(old + replacement) && !Arrays.equals(new String(content, UTF_8).getBytes(UTF_8), content)) {
            throw Parameter.invalid(
                    "path", "names a file that is not UTF-8, so old and new must be ASCII. Edit it with code");
        }
        // A caller who spells out the file's carriage returns means them, as when converting line ends.
        boolean literal = old.contains("\r") && !Search.of(text, old).starts().isEmpty();
        if (!literal && text.indexOf('\n') < 0 && text.indexOf('\r') >= 0) {
            // Its lines end in CR alone, as in a CSV from an old Mac.
            var edited = apply(path, text.replace('\r', '\n').getBytes(ISO_8859_1));
            return new String(edited, ISO_8859_1)
                    .replace("\r\n", "\r")
                    .replace('\n', '\r')
                    .getBytes(ISO_8859_1);
        }
        String searched = literal ? text : withLf(text);
        String sought = literal ? old : withLf(old);
        var starts = Search.of(searched, sought).starts();
        if (starts.isEmpty()) {
            throw Parameter.invalid("old", "occurs 0 times in " + Text.quote(path.toString()) + ". " + clue(searched));
        }
        if (starts.cardinality() > 1 && !all) {
            String lines = starts.stream()
                    .limit(LINES_NAMED)
                    .mapToObj(start -> String.valueOf(lineOf(searched, start)))
                    .distinct()
                    .collect(joining(", "));
            throw Parameter.invalid(
                    "old",
                    "occurs " + starts.cardinality() + " times in " + Text.quote(path.toString()) + " (line " + lines
                            + (starts.cardinality() > LINES_NAMED ? ", ..." : "")
                            + "). Include more of the text around it, or set replace_all");
        }
        return splice(path, text, starts, sought.length(), literal).getBytes(ISO_8859_1);
    }

    /** Unless it is literal, the starts and the length count a CRLF as one. */
    private String splice(ProjectPath path, String text, BitSet starts, int length, boolean literal) {
        String forCrlf = literal ? replacement : withLf(replacement).replace("\n", "\r\n");
        String forLf = literal || !old.contains("\r\n") ? replacement : withLf(replacement);
        var edited = new StringBuilder(text.length());
        int lastBreak = text.lastIndexOf('\n');
        int lineBreak = -1;
        int at = 0;
        int counted = 0;
        for (int start = starts.nextSetBit(0); start >= 0; start = starts.nextSetBit(counted)) {
            int from = advance(text, at, start - counted, literal);
            if (lineBreak < from) {
                lineBreak = from > lastBreak ? lastBreak : text.indexOf('\n', from);
            }
            edited.append(text, at, from).append(text.startsWith("\r\n", lineBreak - 1) ? forCrlf : forLf);
            requireWithinLimit(path, edited.length());
            at = advance(text, from, length, literal);
            counted = start + length;
        }
        requireWithinLimit(path, (long) edited.length() + text.length() - at);
        return edited.append(text, at, text.length()).toString();
    }

    private static int advance(String text, int from, int count, boolean literal) {
        int at = from;
        for (int step = 0; step < count; step++) {
            at += !literal && text.startsWith("\r\n", at) ? 2 : 1;
        }
        return at;
    }

    /** Where the file comes closest to having the old text. */
    private String clue(String text) {
        String bare = withLf(old).strip();
        var search = bare.isEmpty() ? new Search(new BitSet(), 0, 0) : Search.of(text, bare);
        int end = search.longestEnd();
        if (!search.starts().isEmpty()) {
            return "Line " + lineOf(text, end - bare.length()) + " has it, with other white space before or after";
        }
        String done = replacement.strip().length() >= SHORTEST_CLUE
                        && !Search.of(text, withLf(replacement)).starts().isEmpty()
                ? "The file has new already, so this edit may have been made. "
                : "";
        if (search.longest() < SHORTEST_CLUE) {
            return done + "Read the file, and copy the text exactly";
        }
        int before = Math.min(CONTEXT, search.longest());
        return done + "The closest match differs at line " + lineOf(text, end) + ", where the file has "
                + excerpt(text, end - before) + " and old has " + excerpt(bare, search.longest() - before);
    }

    private static String excerpt(String text, int from) {
        String part = text.substring(from, Math.min(text.length(), from + 3 * CONTEXT));
        return Arguments.quote(new String(part.getBytes(ISO_8859_1), UTF_8).replace("\uFFFD", ""));
    }

    private static String withLf(String text) {
        return text.replace("\r\n", "\n");
    }

    private static boolean isAscii(String text) {
        return text.chars().allMatch(each -> each < 0x80);
    }

    /**
     * Knuth-Morris-Pratt, since {@code indexOf} can take the product of the two lengths.
     *
     * @param starts of all matches, overlapping ones too
     * @param longest the length of the longest prefix of the pattern that the text has, and {@code longestEnd} its end
     */
    private record Search(BitSet starts, int longest, int longestEnd) {
        static Search of(String text, String pattern) {
            int[] border = new int[pattern.length() + 1];
            for (int at = 1; at < pattern.length(); at++) {
                border[at + 1] = extend(pattern, border, border[at], pattern.charAt(at));
            }
            var starts = new BitSet();
            int longest = 0;
            int longestEnd = 0;
            int matched = 0;
            for (int at = 0; at < text.length(); at++) {
                matched = extend(pattern, border, matched, text.charAt(at));
                if (matched > longest) {
                    longest = matched;
                    longestEnd = at + 1;
                }
                if (matched == pattern.length()) {
                    starts.set(at + 1 - matched);
                    matched = border[matched];
                }
            }
            return new Search(starts, longest, longestEnd);
        }

        private static int extend(String pattern, int[] border, int matched, char next) {
            int length = matched;
            while (length > 0 && pattern.charAt(length) != next) {
                length = border[length];
            }
            return pattern.charAt(length) == next ? length + 1 : 0;
        }
    }
}
