package dev.belljar.workspace.path;

import dev.belljar.core.Text;
import java.text.Normalizer;
import java.text.Normalizer.Form;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A name such as Ü is one character or two. A Mac saves two, people and models type one, and Linux tells them apart. */
public final class UnicodeForms {
    private static final int MOST_NAMES = 2000;
    private static final int MOST_TEXT = 1 << 16;

    private UnicodeForms() {}

    public static boolean hasOther(String name) {
        return !isAscii(name) && !composed(name).equals(Normalizer.normalize(name, Form.NFD));
    }

    static String composed(String name) {
        return isAscii(name) ? name : Normalizer.normalize(name, Form.NFC);
    }

    /** The path, with each name spelt as it exists, and else as it was given. */
    public static ProjectPath resolve(ProjectPath given, Predicate<ProjectPath> exists) {
        var path = ProjectPath.ROOT;
        for (String name : given.names()) {
            var found = hasOther(name)
                    ? spellings(name)
                            .map(path::child)
                            .filter(exists)
                            .findFirst()
                            .orElse(null)
                    : null;
            path = found == null ? path.child(name) : found;
        }
        return path;
    }

    /** For each of the paths whose name a run's code or output has only in its other spelling. */
    public static List<String> warnings(Collection<ProjectPath> paths, Predicate<ProjectPath> exists, String said) {
        String text = said.substring(0, Math.min(said.length(), MOST_TEXT));
        return isAscii(text)
                ? List.of()
                : paths.stream()
                        .limit(MOST_NAMES)
                        .filter(path -> spellings(path.name())
                                .anyMatch(other -> text.contains(other)
                                        && !exists.test(path.parent().child(other))))
                        .sorted()
                        .limit(3)
                        .map(UnicodeForms::warning)
                        .toList();
    }

    private static String warning(ProjectPath path) {
        String form = Normalizer.isNormalized(path.name(), Form.NFC) ? "NFC" : "NFD";
        return Text.quote(path.toString()) + " is spelt in Unicode's " + form + " form"
                + (form.equals("NFD") ? ", as a Mac saves names," : "")
                + " and the code has the other, which looks the same"
                + " but is another name. Take the name from a listing or a glob, or use unicodedata.normalize(\"" + form
                + "\", name).";
    }

    private static Stream<String> spellings(String name) {
        return Stream.of(name, composed(name), Normalizer.normalize(name, Form.NFD))
                .distinct();
    }

    private static boolean isAscii(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) >= 0x80) {
                return false;
            }
        }
        return true;
    }
}
