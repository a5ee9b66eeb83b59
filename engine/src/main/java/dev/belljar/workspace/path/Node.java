package dev.belljar.workspace.path;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Mode;
import dev.belljar.core.Sha256;
import dev.belljar.core.Stat;
import dev.belljar.core.Stat.Kind;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * What a path holds: a file, a folder or a link.
 *
 * @param content a file's SHA-256, or empty while that is not known; a link's target
 * @param modeIsExact if not, nobody chose the mode: what is replaced keeps its own, and the host's umask applies to
 *     something new
 * @param modified in nanoseconds
 */
public record Node(Kind kind, String content, long size, Mode mode, boolean modeIsExact, long modified) {
    public static final String FOLDER = "folder";

    public static Node file(String sha256, long size, Mode mode, long modified) {
        return new Node(Kind.FILE, sha256, size, mode, true, modified);
    }

    public static Node folder(Mode mode, long modified) {
        return new Node(Kind.FOLDER, "", 0, mode, true, modified);
    }

    public static Node link(String target, long modified) {
        return new Node(Kind.LINK, target, target.getBytes(UTF_8).length, new Mode(0777), true, modified);
    }

    public static long now() {
        return Instant.EPOCH.until(Instant.now(), ChronoUnit.NANOS);
    }

    /** Equal for two that differ at most in mode and time. Empty for nothing. */
    public static String identity(Optional<Node> node) {
        return node.map(Node::identity).orElse("");
    }

    public String identity() {
        return switch (kind) {
            case FILE -> content;
            case FOLDER -> FOLDER;
            case LINK -> "link to " + content;
        };
    }

    /** A link's is that of its target's name, as in git. */
    public String sha256() {
        return isLink() ? Sha256.of(content) : content;
    }

    public boolean isFile() {
        return kind == Kind.FILE;
    }

    public boolean isFolder() {
        return kind == Kind.FOLDER;
    }

    public boolean isLink() {
        return kind == Kind.LINK;
    }

    public Node with(Mode exact) {
        return isLink() ? this : new Node(kind, content, size, exact, true, modified);
    }

    public Node withDefault(Mode inexact) {
        return isLink() ? this : new Node(kind, content, size, inexact, false, modified);
    }

    public Node withContent(String sha256, long bytes) {
        return new Node(kind, sha256, bytes, mode, modeIsExact, modified);
    }

    public Node at(long time) {
        return new Node(kind, content, size, mode, modeIsExact, time);
    }

    /** As it is to be in the place of the other. */
    public Node over(Optional<Node> old) {
        return old.filter(other -> !modeIsExact && other.kind == kind)
                .map(other -> with(isFile() && mode.isExecutable() ? other.mode.asExecutable() : other.mode))
                .orElse(this);
    }

    public Stat toStat(ProjectPath path) {
        return new Stat(path.toString(), kind, mode, modified, isFile() ? size : 0, isLink() ? content : "", false);
    }
}
