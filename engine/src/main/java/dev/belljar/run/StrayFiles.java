package dev.belljar.run;

import dev.belljar.core.Text;
import dev.belljar.sandbox.Sandbox;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Names the files that code leaves in one sandbox's /tmp, which is also its HOME. Each is named once. */
final class StrayFiles {
    private static final int NAMED = 5;

    /** What tools and libraries leave there by themselves, under names that are not hidden. */
    private static final Pattern CACHE = Pattern.compile(
            "(?s)/tmp/(?:(?:pytest-of|pymp|pip|npm|yarn|matplotlib|tsx|go|vite"
                    + "|v8-compile|node-compile|data-gym|torchinductor|hsperfdata|jest|joblib|loky|tess)[-_].*"
                    + "|(?:jest|joblib|fontconfig|lu\\w+\\.tmp)(?:/.*)?|(?:.*/)?__pycache__/.*|.*\\.(?:cache|lock|pid))");

    private Set<String> named = Set.of();

    Optional<String> warning(Sandbox sandbox) throws IOException {
        var there = sandbox.list("/tmp");
        List<String> fresh = there.stream()
                .filter(path -> !named.contains(path) && !CACHE.matcher(path).matches())
                .sorted()
                .toList();
        named = Set.copyOf(there);
        if (fresh.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of("Only files in /work are kept, and the code left these outside it: "
                + fresh.stream().limit(NAMED).map(Text::quote).collect(Collectors.joining(", "))
                + (fresh.size() > NAMED ? ", and more." : "."));
    }
}
