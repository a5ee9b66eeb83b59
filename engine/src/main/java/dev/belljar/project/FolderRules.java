package dev.belljar.project;

import dev.belljar.core.Sha256;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What is closed in a real folder by its name alone. */
final class FolderRules {
    private static final Pattern TEMPORARY = Pattern.compile("\\.belljar-\\p{XDigit}{16}\\.(tmp|old)");
    private static final Pattern GIT = Pattern.compile("\\.git|git~\\d");
    private static final Pattern IGNORED = Pattern.compile("\\p{Cf}|[. \\p{Cf}]+$");
    private static final String ENV = ".env";
    private static final List<String> NO_SECRETS = List.of(".example", ".sample", ".template");

    private final List<String> above = new ArrayList<>();
    private final List<List<String>> ownPaths;
    private final List<List<String>> protectedNames;

    /** @param ownPaths Belljar's data and settings, where they lie in the folder */
    FolderRules(Path root, List<ProjectPath> ownPaths, List<String> protectedNames) {
        root.forEach(name -> above.add(fold(name.toString())));
        this.ownPaths = ownPaths.stream().map(FolderRules::fold).toList();
        this.protectedNames = protectedNames.stream()
                .map(name -> Arrays.stream(name.split("/"))
                        .filter(part -> !part.isEmpty())
                        .map(FolderRules::fold)
                        .toList())
                .filter(names -> !names.isEmpty())
                .toList();
    }

    /** Whether it is never mirrored, read or written. */
    boolean hides(ProjectPath path) {
        var names = fold(path);
        return names.stream()
                        .anyMatch(name -> GIT.matcher(name).matches()
                                || TEMPORARY.matcher(name).matches())
                || ownPaths.stream().anyMatch(own -> Collections.indexOfSubList(names, own) == 0);
    }

    Optional<Obstacle> writeObstacle(ProjectPath path) {
        if (hides(path)) {
            return Optional.of(Obstacle.OWN);
        }
        var names = Stream.concat(above.stream(), fold(path).stream()).toList();
        // A name such as .config/fish may begin above the folder. One that lies wholly above it is the user's own
        // choice.
        return protectedNames.stream().anyMatch(closed -> {
                    int start = Collections.lastIndexOfSubList(names, closed);
                    return start >= 0 && start + closed.size() > above.size();
                })
                ? Optional.of(Obstacle.PROTECTED)
                : Optional.empty();
    }

    /** Secrets and bulky dependencies are shown only to a caller who wrote a name of their kind. */
    static boolean needsNaming(String name, ProjectPath asked) {
        String kind = shyKind(name);
        return !kind.isEmpty()
                && asked.names().stream().map(FolderRules::shyKind).noneMatch(kind::equals);
    }

    /** The path, and the folders above it, as far as they are shown only when named. */
    static List<ProjectPath> needingNames(ProjectPath path) {
        return Stream.iterate(path, each -> !each.equals(ProjectPath.ROOT), ProjectPath::parent)
                .filter(each -> !shyKind(each.name()).isEmpty())
                .toList();
    }

    /** The name under which a version waits beside its target. A repair can work it out again. */
    static String temporaryName(ProjectPath target) {
        return beside(target, ".tmp");
    }

    /** The name under which the target comes out of its place. What has it is always a whole file. */
    static String displacedName(ProjectPath target) {
        return beside(target, ".old");
    }

    private static String beside(ProjectPath target, String suffix) {
        return ".belljar-" + Sha256.of(target.name()).substring(0, 16) + suffix;
    }

    private static String shyKind(String name) {
        String folded = fold(name);
        if (folded.startsWith(ENV)) {
            return NO_SECRETS.stream().anyMatch(folded::endsWith) ? "" : ENV;
        }
        return folded.equals("node_modules") || folded.equals(".venv") ? folded : "";
    }

    private static List<String> fold(ProjectPath path) {
        return path.names().stream().map(FolderRules::fold).toList();
    }

    /** Makes equal all names that some file system takes for one: by case, composition, unseen signs or a last dot. */
    private static String fold(String name) {
        if (name.chars().allMatch(sign -> sign < 0x80) && !name.endsWith(".") && !name.endsWith(" ")) {
            return name.toLowerCase(Locale.ROOT);
        }
        String plain = Normalizer.normalize(name, Normalizer.Form.NFKC);
        return IGNORED.matcher(plain).replaceAll("").toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
    }
}
