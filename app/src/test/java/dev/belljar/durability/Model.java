package dev.belljar.durability;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** What a project should be, as plain maps. A null content is no file, and a null run is anything but a run. */
final class Model {
    record Version(int number, String content, String run) {}

    final Map<String, String> files = new TreeMap<>();

    private final Map<String, List<Version>> histories = new HashMap<>();
    private final Map<String, Map<String, Version>> runs = new HashMap<>();

    List<Version> history(String path) {
        return histories.computeIfAbsent(path, _ -> new ArrayList<>());
    }

    Optional<Version> version(String path, int number) {
        return history(path).stream().filter(each -> each.number() == number).findFirst();
    }

    void put(String path, String content, String run) {
        notice(path);
        append(path, content, run);
    }

    private void append(String path, String content, String run) {
        var history = history(path);
        history.add(new Version(history.isEmpty() ? 1 : history.getLast().number() + 1, content, run));
        files.compute(path, (_, _) -> content);
        if (run != null) {
            runs.computeIfAbsent(run, _ -> new TreeMap<>()).put(path, history.getLast());
        }
    }

    /** An outside edit becomes a version once Belljar looks at the file. */
    void notice(String path) {
        var history = history(path);
        if (!Objects.equals(
                files.get(path), history.isEmpty() ? null : history.getLast().content())) {
            append(path, files.get(path), null);
        }
    }

    /** Returns whether the run could be undone. */
    boolean undo(String run) {
        var before = new HashMap<String, String>();
        for (var made : runs.get(run).entrySet()) {
            String path = made.getKey();
            int number = made.getValue().number();
            if (!Objects.equals(made.getValue().content(), files.get(path))
                    || version(path, Math.max(1, number - 1)).isEmpty()) {
                return false;
            }
            before.put(path, version(path, number - 1).map(Version::content).orElse(null));
        }
        before.forEach((path, content) -> put(path, content, null));
        return true;
    }

    /** Returns how many versions went. */
    long prune(int keep) {
        long gone = 0;
        for (var history : histories.values()) {
            for (; history.size() > keep; gone++) {
                history.removeFirst();
            }
        }
        return gone;
    }
}
