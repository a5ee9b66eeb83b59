package dev.belljar.workspace.folder;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a run sees of a real folder's repository: all that git needs to read it, by lists of what is allowed. */
public final class GitView {
    public static final String NAME = ".git";

    /** Not FETCH_HEAD or logs, which quote the addresses that were typed. */
    private static final Pattern FILES = Pattern.compile("(?s)config|index|sharedindex\\.\\w+|packed-refs|shallow"
            + "|(ORIG_|MERGE_|CHERRY_PICK_|REVERT_|REBASE_)?HEAD|info(/(exclude|attributes|sparse-checkout))?"
            + "|(refs|reftable)(/.*)?|objects(/(?!info/http-alternates).*)?");

    private static final Pattern CLOSED_FOLDERS = Pattern.compile("logs|hooks|lfs|worktrees|info|objects");
    private static final Pattern BULK = Pattern.compile("(?<=\\.git/(objects|logs))/.*|(?<=\\.git/hooks)/.*\\.sample$");

    private static final Pattern SECTION = Pattern.compile("\\s*\\[([A-Za-z]+)( \"[\\w./+@-]+\")?]\\s*");
    private static final Pattern SETTING = Pattern.compile("\\s*([A-Za-z]+)\\s*=\\s*([^\\\\]*?)\\s*");
    private static final Pattern ALLOWED = Pattern.compile("user\\.(name|email)=.*|branch\\.remote=[\\w.-]+"
            + "|(remote\\.fetch|branch\\.merge)=[+^]?refs/[\\w./*+:@-]+"
            + "|(extensions\\.(objectformat|refstorage)|core\\.(repositoryformatversion|filemode|bare|ignorecase|autocrlf|eol"
            + "|symlinks|sparsecheckout|sparsecheckoutcone|worktree))=[\\w./ -]+");

    /** The files have other inodes here. Else git would hash them all at each call. */
    private static final String OWN_SETTINGS = "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n";

    private GitView() {}

    /** Whether it is a .git, or lies in one. */
    public static boolean holds(ProjectPath path) {
        return path.toString().contains(NAME) && path.names().contains(NAME);
    }

    public static Optional<ProjectPath> repositoryOf(ProjectPath path) {
        return holds(path)
                ? Optional.of(ProjectPath.of(String.join(
                        "/", path.names().subList(0, path.names().indexOf(NAME) + 1))))
                : Optional.empty();
    }

    public static boolean isIndex(ProjectPath path) {
        return holds(path) && path.name().equals("index");
    }

    public static boolean isStash(ProjectPath path) {
        return holds(path) && within(path).equals("refs/stash");
    }

    /** For a warning, in which the names of objects, reflogs and sample hooks would say nothing. */
    public static ProjectPath abridged(ProjectPath path) {
        return holds(path) ? ProjectPath.of(BULK.matcher(path.toString()).replaceFirst("")) : path;
    }

    static boolean isConfig(ProjectPath path) {
        return holds(path) && within(path).equals("config");
    }

    /** For a path that {@link #holds}. */
    static boolean shows(ProjectPath path, Node node) {
        var names = inside(path);
        if (node.isLink() || names.isEmpty()) {
            return !node.isLink();
        }
        return FILES.matcher(within(path)).matches()
                || (node.isFolder()
                        && names.getFirst().equals("modules")
                        && names.stream().noneMatch(CLOSED_FOLDERS.asMatchPredicate()));
    }

    /** Without addresses, headers, helpers, includes, or anything else that may be a credential or name a program. */
    static String config(String original) {
        var kept = new StringBuilder();
        String section = "";
        boolean isContinued = false;
        for (String line : original.lines().toList()) {
            var header = SECTION.matcher(line);
            var setting = SETTING.matcher(line);
            if (!isContinued && line.strip().startsWith("[")) {
                section = header.matches() ? header.group(1).toLowerCase(Locale.ROOT) : "";
                kept.append(section.matches("core|user|remote|branch|extensions") ? line + "\n" : "");
            } else if (!isContinued && setting.matches()) {
                String entry = section + "." + setting.group(1).toLowerCase(Locale.ROOT) + "=" + setting.group(2);
                kept.append(ALLOWED.matcher(entry).matches() ? line + "\n" : "");
            }
            isContinued = line.endsWith("\\");
        }
        return kept + OWN_SETTINGS;
    }

    private static List<String> inside(ProjectPath path) {
        var names = path.names();
        return names.subList(names.indexOf(NAME) + 1, names.size());
    }

    /** Its path in its own repository. A submodule's lies in modules, under a name that may have slashes. */
    private static String within(ProjectPath path) {
        var names = inside(path);
        int start = 0;
        if (names.size() > 2 && names.getFirst().equals("modules")) {
            start = 2;
            while (start < names.size() - 1
                    && !FILES.matcher(names.get(start)).matches()
                    && !CLOSED_FOLDERS.matcher(names.get(start)).matches()) {
                start++;
            }
        }
        return String.join("/", names.subList(start, names.size()));
    }
}
