package dev.belljar.testing;

import java.util.List;

/**
 * The tags that ./test has chosen, for a parameterized test whose arguments differ in what they need. JUnit cannot tag
 * one argument, and one that it skipped would fail the run.
 */
public final class Selected {
    private Selected() {}

    /** Whether tests with this tag may run. */
    public static boolean allows(String tag) {
        return !tags("excludedGroups").contains(tag);
    }

    /** Whether the run is for this tag, since another has the rest. */
    public static boolean asksFor(String tag) {
        return tags("groups").contains(tag);
    }

    private static List<String> tags(String property) {
        return List.of(System.getProperty(property, "").split(","));
    }
}
