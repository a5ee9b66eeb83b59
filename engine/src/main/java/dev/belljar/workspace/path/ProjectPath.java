package dev.belljar.workspace.path;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A place inside a project: relative, with "/", and with no "." or "..". Paths sort as their UTF-8 bytes do. */
public final class ProjectPath implements Comparable<ProjectPath> {
    public static final int MAX_DEPTH = 128;
    public static final int MAX_BYTES = 4096;
    static final int MAX_NAME_BYTES = 255;

    /** The project's own top folder. */
    public static final ProjectPath ROOT = new ProjectPath("");

    /** Where pip installs: see runtimes/belljar_runtime/installs.py. Every run gets it, and it is listed only when named. */
    public static final ProjectPath PACKAGES = new ProjectPath(".belljar-packages");

    /** The names of a sandbox's working directory. */
    private static final Pattern WORKDIR = Pattern.compile("^/(work|mnt/data)(/|$)");

    private final String text;

    private ProjectPath(String text) {
        this.text = text;
    }

    /**
     * Reads the path of a file, as a caller wrote it.
     *
     * @throws BelljarException if it leaves the project, or can only be a folder's
     */
    public static ProjectPath parse(String given) {
        var path = parseFolder(given);
        if (path.equals(ROOT) || given.endsWith("/")) {
            throw invalid(given, "must name a file, not a folder");
        }
        return path;
    }

    /** Like {@link #parse}, but it may be a folder's, or the root. */
    public static ProjectPath parseFolder(String given) {
        if (given.length() > 2 * MAX_BYTES) {
            throw invalid(given, "is longer than " + MAX_BYTES + " bytes");
        }
        if (given.contains("\0") || !UTF_8.newEncoder().canEncode(given)) {
            throw invalid(given, "has a NUL or half of a surrogate pair in it");
        }
        if (given.startsWith("/") && !WORKDIR.matcher(given).find()) {
            throw invalid(given, "is outside the project. Give a relative path, such as data/sales.csv");
        }
        var names = new ArrayDeque<String>();
        for (String name : WORKDIR.matcher(given).replaceFirst("").split("/", -1)) {
            if (name.equals("..")) {
                if (names.pollLast() == null) {
                    throw invalid(given, "leads out of the project");
                }
            } else if (!name.isEmpty() && !name.equals(".")) {
                names.add(name);
            }
        }
        var path = new ProjectPath(String.join("/", names));
        var excess = path.excess();
        if (excess.isPresent()) {
            throw invalid(given, excess.get());
        }
        return path;
    }

    /** One that is known to be in order, as those in the database are. */
    public static ProjectPath of(String text) {
        return new ProjectPath(text);
    }

    /** The paths, and every folder above them. */
    public static Set<ProjectPath> withFolders(Collection<ProjectPath> paths) {
        var all = new HashSet<ProjectPath>();
        for (var path : paths) {
            for (var each = path; all.add(each); ) {
                each = each.parent();
            }
        }
        return all;
    }

    /** The folders above the paths, without the root. */
    public static Set<ProjectPath> foldersOf(Collection<ProjectPath> paths) {
        var folders = withFolders(paths.stream().map(ProjectPath::parent).toList());
        folders.remove(ROOT);
        return folders;
    }

    /** The bound that it is over, if any. */
    public Optional<String> excess() {
        if (text.length() <= MAX_NAME_BYTES / 3) {
            return Optional.empty();
        }
        var names = names();
        if (names.size() > MAX_DEPTH) {
            return Optional.of("is more than " + MAX_DEPTH + " levels deep");
        }
        if (text.getBytes(UTF_8).length > MAX_BYTES) {
            return Optional.of("is longer than " + MAX_BYTES + " bytes");
        }
        return names.stream().anyMatch(name -> name.getBytes(UTF_8).length > MAX_NAME_BYTES)
                ? Optional.of("has a name of more than " + MAX_NAME_BYTES + " bytes")
                : Optional.empty();
    }

    public List<String> names() {
        return text.isEmpty() ? List.of() : List.of(text.split("/", -1));
    }

    public String name() {
        return text.substring(text.lastIndexOf('/') + 1);
    }

    /** The root is its own parent. */
    public ProjectPath parent() {
        return new ProjectPath(text.substring(0, Math.max(0, text.lastIndexOf('/'))));
    }

    public ProjectPath child(String name) {
        return new ProjectPath(prefix() + name);
    }

    /** What each path beneath this one begins with. */
    public String prefix() {
        return text.isEmpty() ? "" : text + "/";
    }

    /** Whether the other is this path, or beneath it. */
    public boolean holds(ProjectPath other) {
        return equals(other) || other.text.startsWith(prefix());
    }

    public boolean isBeneathAny(Set<ProjectPath> folders) {
        for (var above = parent(); !above.equals(ROOT); above = above.parent()) {
            if (folders.contains(above)) {
                return true;
            }
        }
        return false;
    }

    /** For a sentence. */
    public String quoted() {
        return Text.quote(text);
    }

    @Override
    public int compareTo(ProjectPath other) {
        return compare(text, other.text);
    }

    public static int compare(String one, String other) {
        int at = 0;
        while (at < one.length() && at < other.length() && one.charAt(at) == other.charAt(at)) {
            at++;
        }
        return at < one.length() && at < other.length()
                ? Integer.compare(one.codePointAt(at), other.codePointAt(at))
                : Integer.compare(one.length(), other.length());
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ProjectPath path && text.equals(path.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }

    private static BelljarException invalid(String given, String problem) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, "The path " + Text.quote(given) + " " + problem + ".");
    }
}
