package dev.belljar.sandbox.docker;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What an engine calls the images that Belljar has built. */
public final class BuiltReference {
    /** Not a name on any public registry, so nothing of a stranger's can be pulled in its place. */
    public static final String REPOSITORY = "localhost/belljar/";

    private static final Pattern BUILT = Pattern.compile(REPOSITORY + "([a-z0-9]+(?:[._-][a-z0-9]+)*)(?::latest)?");

    private BuiltReference() {}

    public static String of(String name) {
        return REPOSITORY + name + ":latest";
    }

    /** The built image's name, if the reference is to one. */
    public static Optional<String> nameIn(String reference) {
        return Optional.of(BUILT.matcher(reference)).filter(Matcher::matches).map(found -> found.group(1));
    }
}
