package dev.belljar.workspace.folder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a run sees of a real folder's own venv, which names the host's Python and the folder's place on the host. */
public final class VenvView {
    private static final int LONGEST_SCRIPT = 1 << 16;

    /** See runtimes/belljar_runtime/project.py. */
    private static final String PYTHON = "/tmp/.belljar/python3";

    /** The venv, and in it a script, the interpreter, or what an editable install has left. */
    private static final Pattern BOUND = Pattern.compile(
            "(.+?)/(?:bin/[^/]+|lib/python[^/]+/site-packages/(?:[^/]+\\.(?:pth|egg-link)|__editable__[^/]+\\.py))");

    private VenvView() {}

    /** By its name alone. */
    public static boolean mayAlter(ProjectPath path) {
        return venvOf(path).isPresent();
    }

    /** No sandbox has a Python of pyenv, uv or Homebrew, so the sandbox's own stands in. */
    static Node interpreter(ProjectPath path, Node node, FolderVisit visit) {
        return node.isLink()
                        && path.name().startsWith("python")
                        && node.content().matches("/(?!(usr/)?bin/).*")
                        && isBound(path, visit)
                ? Node.link(PYTHON, node.modified())
                : node;
    }

    static boolean isScript(ProjectPath path, long size, FolderVisit visit) {
        return size <= LONGEST_SCRIPT && isBound(path, visit);
    }

    /** With /work for the folder, unless it is binary. Both texts have one sign for each byte. */
    static String script(String original, Path root) {
        String place = Pattern.quote(new String(root.toString().getBytes(UTF_8), ISO_8859_1));
        return original.contains("\0")
                ? original
                : original.replaceAll("(?<![\\w./-])" + place + "(?![\\w.-])", "/work");
    }

    private static boolean isBound(ProjectPath path, FolderVisit visit) {
        return venvOf(path)
                .filter(venv -> visit.exists(venv.child(FolderRules.VENV_MARK)))
                .isPresent();
    }

    private static Optional<ProjectPath> venvOf(ProjectPath path) {
        String parent = path.parent().name();
        if (!parent.equals("bin") && !parent.equals("site-packages")) {
            return Optional.empty();
        }
        var match = BOUND.matcher(path.toString());
        return match.matches() ? Optional.of(ProjectPath.of(match.group(1))) : Optional.empty();
    }
}
