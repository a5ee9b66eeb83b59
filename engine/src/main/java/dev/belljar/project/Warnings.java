package dev.belljar.project;

import dev.belljar.core.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sentences about files. A flood of one kind is counted, and cannot crowd out another kind. */
public final class Warnings {
    private static final int MAX_OF_A_KIND = 100;

    private static final class Kind {
        final Set<String> sentences = new LinkedHashSet<>();
        int dropped;
    }

    private final Map<String, Kind> kinds = new LinkedHashMap<>();

    public void add(String sentence) {
        add(sentence, sentence);
    }

    /**
     * Adds a sentence whose subject is the path.
     *
     * @param predicate the rest of it, which is also its kind
     * @param details follow it, and may differ within a kind
     */
    public void about(Object path, String predicate, String details) {
        add(predicate, (Text.quote(path.toString()) + " " + predicate + " " + details).strip());
    }

    public void about(Object path, String predicate) {
        about(path, predicate, "");
    }

    public List<String> sentences() {
        var all = new ArrayList<String>();
        for (var kind : kinds.values()) {
            all.addAll(kind.sentences);
            if (kind.dropped > 0) {
                all.add("The same holds for " + kind.dropped + " more paths.");
            }
        }
        return List.copyOf(all);
    }

    private void add(String name, String sentence) {
        var kind = kinds.computeIfAbsent(name, _ -> new Kind());
        if (kind.sentences.size() < MAX_OF_A_KIND) {
            kind.sentences.add(sentence);
        } else if (!kind.sentences.contains(sentence)) {
            kind.dropped++;
        }
    }
}
