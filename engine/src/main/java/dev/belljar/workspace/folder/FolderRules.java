package dev.belljar.workspace.folder;

import dev.belljar.core.Sha256;
import dev.belljar.workspace.path.ProjectPath;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What is closed in a real folder by its name alone. */
public final class FolderRules {
    static final String VENV_MARK = "pyvenv.cfg";

    private static final Pattern SUSPECT = Pattern.compile("(^|/)\\.|~|\\P{ASCII}");
    private static final List<String> DEPENDENCIES = List.of("node_modules", ".venv", ProjectPath.PACKAGES.toString());
    private static final Pattern TEMPORARY = Pattern.compile("\\.belljar-\\p{XDigit}{16}\\.(tmp|old)");
    private static final Pattern GIT = Pattern.compile("\\.git|git~\\d");
    private static final Pattern IGNORED = Pattern.compile("\\p{Cf}|[. \\p{Cf}]+$");
    private static final String ENV = ".env";
    private static final List<String> NO_SECRETS = List.of(".example", ".sample", ".template");

    private final List<String> above = new ArrayList<>();
    private final List<List<String>> ownPaths;
    private final List<List<String>> protectedNames;

    /** @param ownPaths Belljar's data and settings, where they lie in the folder */
    public FolderRules(Path root, List<ProjectPath> ownPaths, List<String> protectedNames) {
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

    /** Whether no tool reads or writes it. */
    public boolean hides(ProjectPath path) {
        return hidesFromRuns(path) || GitView.holds(path);
    }

    /** Whether it is not even mirrored. A repository is, in part, under its usual name: see {@link GitView}. */
    boolean hidesFromRuns(ProjectPath path) {
        String text = path.toString();
        // Each of the names begins with a dot or has a tilde, unless it is in disguise.
        if (ownPaths.isEmpty() && !SUSPECT.matcher(text).find()) {
            return false;
        }
        var names = fold(path);
        for (int index = 0; index < names.size(); index++) {
            String name = names.get(index);
            if (TEMPORARY.matcher(name).matches()
                    || (GIT.matcher(name).matches() && !path.names().get(index).equals(GitView.NAME))) {
                return true;
            }
        }
        return ownPaths.stream().anyMatch(own -> Collections.indexOfSubList(names, own) == 0);
    }

    /** Whether programs on the host execute it. */
    public boolean isProtected(ProjectPath path) {
        var names = Stream.concat(above.stream(), fold(path).stream()).toList();
        // A name such as .config/fish may begin above the folder. One that lies wholly above it is the user's own
        // choice.
        return protectedNames.stream().anyMatch(closed -> {
            int start = Collections.lastIndexOfSubList(names, closed);
            return start >= 0 && start + closed.size() > above.size();
        });
    }

    /** Whether it is shown only to a caller who wrote a name of its kind. */
    static boolean isSecret(String name) {
        String folded = fold(name);
        return folded.startsWith(ENV) && NO_SECRETS.stream().noneMatch(folded::endsWith);
    }

    public static boolean isSecret(ProjectPath path) {
        return path.names().stream().anyMatch(FolderRules::isSecret);
    }

    /** By its name. A folder with a {@link #VENV_MARK} is one too. */
    static boolean isDependency(String name) {
        return DEPENDENCIES.contains(fold(name));
    }

    public static boolean isDependency(ProjectPath path) {
        return path.names().stream().anyMatch(FolderRules::isDependency);
    }

    static boolean namesItsKind(ProjectPath asked, String name) {
        return isSecret(name) ? isSecret(asked) : fold(asked).contains(fold(name));
    }

    /** The name under which a version waits beside its target. A repair can work it out again. */
    public static String temporaryName(ProjectPath target) {
        return beside(target, ".tmp");
    }

    /** The name under which the target comes out of its place. What has it is always a whole file. */
    static String displacedName(ProjectPath target) {
        return beside(target, ".old");
    }

    private static String beside(ProjectPath target, String suffix) {
        return ".belljar-" + Sha256.of(target.name()).substring(0, 16) + suffix;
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
