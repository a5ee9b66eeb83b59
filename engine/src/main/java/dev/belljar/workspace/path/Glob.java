package dev.belljar.workspace.path;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;

/**
 * A path that may have {@code *}, {@code ?}, {@code [a-z]} and {@code {a,b}} in its names, and {@code **} for any
 * number of folders. Matching takes linear time, since patterns and names both come from strangers.
 */
public final class Glob {
    private static final String ANY_FOLDERS = "**";
    private static final Pattern WILD = Pattern.compile("[*?\\[{]");

    private final ProjectPath path;
    private final List<String> parts;

    Glob(ProjectPath path) {
        this.path = path;
        this.parts = path.names();
    }

    /** The same text, with no special meaning. */
    public ProjectPath literal() {
        return path;
    }

    public boolean isWild() {
        return isWild(path.toString());
    }

    /** The folder beneath which every match lies. */
    public ProjectPath base() {
        return ProjectPath.of(
                String.join("/", parts.stream().takeWhile(part -> !isWild(part)).toList()));
    }

    public Matcher matcher() {
        return new Matcher();
    }

    public final class Matcher {
        private final List<Predicate<String>> tests =
                parts.stream().map(UnicodeForms::composed).map(Glob::test).toList();

        /** Whether the pattern matches the path, or a folder above it. */
        public boolean matches(ProjectPath file) {
            return follow(file).get(parts.size());
        }

        public boolean mayMatchBeneath(ProjectPath folder) {
            return !follow(folder).isEmpty();
        }

        /** How many of the pattern's parts can have been used up by the end of the path. */
        private BitSet follow(ProjectPath other) {
            var used = new BitSet();
            reach(used, 0);
            for (String name : other.names()) {
                var next = new BitSet();
                for (int count = used.nextSetBit(0); count >= 0; count = used.nextSetBit(count + 1)) {
                    if (count == parts.size() || parts.get(count).equals(ANY_FOLDERS)) {
                        reach(next, count);
                    } else if (tests.get(count).test(UnicodeForms.composed(name))) {
                        reach(next, count + 1);
                    }
                }
                used = next;
            }
            return used;
        }

        private void reach(BitSet used, int count) {
            used.set(count);
            if (count < parts.size() && parts.get(count).equals(ANY_FOLDERS) && !used.get(count + 1)) {
                reach(used, count + 1);
            }
        }
    }

    private static boolean isWild(String text) {
        return WILD.matcher(text).find();
    }

    private static Predicate<String> test(String part) {
        if (!isWild(part)) {
            return part::equals;
        }
        try {
            var pattern = Pattern.compile(expression(part), Pattern.DOTALL);
            // A folder may really be called [id].
            return name -> name.equals(part) || pattern.matches(name);
        } catch (PatternSyntaxException e) {
            return part::equals;
        }
    }

    private static String expression(String part) {
        var expression = new StringBuilder();
        int braces = 0;
        for (int at = 0; at < part.length(); at = part.offsetByCodePoints(at, 1)) {
            int sign = part.codePointAt(at);
            int classEnd = sign == '[' ? part.indexOf(']', at + 2) : -1;
            if (classEnd > 0) {
                String members = part.substring(at + 1, classEnd).replaceAll("[\\\\\\[\\]]", "\\\\$0");
                expression.append('[').append(members.replaceFirst("^!", "^")).append(']');
                at = classEnd;
                continue;
            }
            expression.append(
                    switch (sign) {
                        case '*' -> ".*";
                        case '?' -> ".";
                        case '{' -> "(?:";
                        case ',' -> braces > 0 ? "|" : ",";
                        case '}' -> braces > 0 ? ")" : "\\}";
                        default -> Pattern.quote(Character.toString(sign));
                    });
            braces = Math.max(0, braces + (sign == '{' ? 1 : sign == '}' ? -1 : 0));
        }
        return expression.toString();
    }
}
