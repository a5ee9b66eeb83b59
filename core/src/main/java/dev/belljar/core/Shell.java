package dev.belljar.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.stream.Collectors;

/** Quoting for commands that are shown to people. */
public final class Shell {
    private Shell() {}

    /** One argument of a command that the user may paste into a shell. */
    public static String word(String text) {
        if (text.matches("[\\w./:@+=,-]+")) {
            return text;
        }
        return Text.visible(text).equals(text)
                ? "'" + text.replace("'", "'\\''") + "'"
                : "$'" + escaped(text).replace("'", "\\'") + "'";
    }

    /** With the escapes of C. */
    public static String escaped(String text) {
        return text.codePoints()
                .mapToObj(Character::toString)
                .map(Shell::escape)
                .collect(Collectors.joining());
    }

    private static String escape(String character) {
        return switch (character) {
            case "\n" -> "\\n";
            case "\t" -> "\\t";
            case "\"", "\\" -> "\\" + character;
            default -> Text.visible(character).equals(character) ? character : octal(character);
        };
    }

    private static String octal(String character) {
        var octal = new StringBuilder();
        for (byte each : character.getBytes(UTF_8)) {
            octal.append("\\%03o".formatted(Byte.toUnsignedInt(each)));
        }
        return octal.toString();
    }
}
