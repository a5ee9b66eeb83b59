package dev.belljar.packages;

import dev.belljar.config.NetworkOptions.Registry;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * All that a sandbox can ask for: a package's page, or a file on it.
 *
 * @param file as {@link IndexFormat#rewrite} named it
 */
public record PackagePath(Registry registry, String name, Optional<String> file) {
    /** npm has the root, since it drops a registry's path from the addresses in a lock file. */
    public static final String SIMPLE = "/-/pypi/simple/";

    static final String FILE = "[\\w.+!~-]{1,255}";

    private static final int MAX_LENGTH = 1024;
    private static final String WORD = "[A-Za-z0-9][\\w.~-]{0,213}";
    private static final String SCOPED = "@" + WORD + "/[\\w-][\\w.~-]{0,213}";
    private static final Pattern PYPI =
            Pattern.compile(SIMPLE + "([A-Za-z0-9][\\w.-]{0,213})(?:/(\\d{1,2}/" + FILE + ")?)?");
    private static final Pattern NPM_PAGE = Pattern.compile("/(" + SCOPED + "|" + WORD + ")/?");

    /** After any path that the registry of a lock file had. */
    private static final Pattern NPM_FILE =
            Pattern.compile(".*?/(" + SCOPED + "|" + WORD + ")/-/(?:@" + WORD + "/)?(" + FILE + ")");

    /** Reads a path as it was sent, with its escapes. */
    public static Optional<PackagePath> parse(String sent) {
        if (sent.length() > MAX_LENGTH) {
            return Optional.empty();
        }
        String path = sent.replaceAll("%2[fF]", "/")
                .replaceAll("%2[bB]", "+")
                .replace("%21", "!")
                .replace("%40", "@");
        var pypi = PYPI.matcher(path);
        if (pypi.matches()) {
            return Optional.of(
                    new PackagePath(Registry.PYPI, normal(pypi.group(1)), Optional.ofNullable(pypi.group(2))));
        }
        var page = NPM_PAGE.matcher(path);
        if (page.matches()) {
            return Optional.of(new PackagePath(Registry.NPM, page.group(1), Optional.empty()));
        }
        var file = NPM_FILE.matcher(path);
        return file.matches()
                ? Optional.of(new PackagePath(Registry.NPM, file.group(1), Optional.of(file.group(2))))
                : Optional.empty();
    }

    /** Whether an entry of allowed-packages names it. */
    boolean isNamedBy(String entry) {
        String glob = entry.replaceFirst("^" + registry.wireName() + ":", "");
        String spelt = registry == Registry.PYPI ? normal(glob) : glob;
        return name.matches(Pattern.quote(spelt).replace("*", "\\E.*\\Q"));
    }

    /** As in PEP 503. */
    private static String normal(String name) {
        return name.replaceAll("[-_.]+", "-").toLowerCase(Locale.ROOT);
    }
}
