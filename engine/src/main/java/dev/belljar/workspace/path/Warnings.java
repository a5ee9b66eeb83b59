package dev.belljar.workspace.path;

import dev.belljar.core.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Sentences about files. Like ones are grouped, so a flood of one kind cannot crowd out another. */
public final class Warnings {
    private static final int MOST_NAMED = 20;

    /** What is said of the first path, and the others of which that holds. */
    private static final class Group {
        final String sentence;
        final Set<String> paths = new LinkedHashSet<>();
        int more;

        Group(String sentence) {
            this.sentence = sentence;
        }
    }

    private final Map<String, Group> groups = new LinkedHashMap<>();
    private final Map<String, Integer> variants = new LinkedHashMap<>();

    /** The first few in quotes, and a count of the others. */
    public static String names(Collection<?> paths) {
        return names(paths, 0);
    }

    public void add(String sentence) {
        groups.computeIfAbsent(sentence, Group::new);
    }

    /**
     * Adds a sentence whose subject is the path.
     *
     * @param predicate the rest of it, which is also its kind
     * @param details follow it, and may differ within a kind
     */
    public void about(Object path, String predicate, String details) {
        String said = (predicate + " " + details).strip();
        String kept =
                groups.containsKey(said) || variants.merge(predicate, 1, Integer::sum) <= MOST_NAMED ? said : predicate;
        var group = groups.computeIfAbsent(kept, _ -> new Group(Text.quote(path.toString()) + " " + kept));
        if (group.paths.size() <= MOST_NAMED) {
            group.paths.add(path.toString());
        } else if (!group.paths.contains(path.toString())) {
            group.more++;
        }
    }

    public void about(Object path, String predicate) {
        about(path, predicate, "");
    }

    public List<String> sentences() {
        var all = new ArrayList<String>();
        for (var group : groups.values()) {
            var others = group.paths.stream().skip(1).toList();
            all.add(group.sentence
                    + (others.isEmpty() ? "" : " The same holds for " + names(others, group.more) + "."));
        }
        return List.copyOf(all);
    }

    private static String names(Collection<?> paths, int unseen) {
        int more = unseen + Math.max(0, paths.size() - MOST_NAMED);
        return paths.stream()
                        .limit(MOST_NAMED)
                        .map(path -> Text.quote(path.toString()))
                        .collect(Collectors.joining(", "))
                + (more == 0 ? "" : " and " + more + " more");
    }
}
