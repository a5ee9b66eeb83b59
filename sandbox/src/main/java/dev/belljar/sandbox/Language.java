package dev.belljar.sandbox;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What a sandbox can run. */
public enum Language {
    PYTHON("python", "py", "python3"),
    NODE("node", "javascript", "js", "nodejs"),
    BASH("bash", "sh", "shell");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> names;

    Language(String... names) {
        this.names = List.of(names);
    }

    /** Finds a language by any of its names, in any letter case. */
    public static Optional<Language> named(String name) {
        String wanted = name.strip().toLowerCase(Locale.ROOT);
        return Arrays.stream(values())
                .filter(each -> each.names.contains(wanted))
                .findFirst();
    }

    public String wireName() {
        return names.getFirst();
    }
}
