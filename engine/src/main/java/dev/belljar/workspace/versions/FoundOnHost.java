package dev.belljar.workspace.versions;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import java.util.List;
import java.util.Optional;

/**
 * What a real folder has at a path just before a commit.
 *
 * @param host a file's content is in the store or in the commit's intake, if the commit may need it
 * @param current what a run would see, which the {@code SandboxOnlyLayer} may decide
 * @param children all that is in a folder which the commit may remove
 * @param obstacle why it must stay as it is
 */
public record FoundOnHost(
        Kind kind, Optional<Node> host, Optional<Node> current, List<String> children, Optional<Obstacle> obstacle) {
    public static final FoundOnHost NOTHING = of(Optional.empty());

    public enum Kind {
        ORDINARY,
        DATABASE,
        /** A database in use, or a side file of one. It has content if a whole copy could be taken. */
        HELD,
        /** Whatever is written here goes to the layer alone. */
        SHIELDED
    }

    public static FoundOnHost of(Optional<Node> host) {
        return new FoundOnHost(Kind.ORDINARY, host, host, List.of(), Optional.empty());
    }

    public static FoundOnHost blocked(Obstacle why) {
        return new FoundOnHost(Kind.ORDINARY, Optional.empty(), Optional.empty(), List.of(), Optional.of(why));
    }

    public static FoundOnHost held(Obstacle why, Optional<Node> copy) {
        return new FoundOnHost(Kind.HELD, copy, copy, List.of(), Optional.of(why));
    }

    public FoundOnHost as(Kind other) {
        return new FoundOnHost(other, host, current, children, obstacle);
    }

    public FoundOnHost showing(Optional<Node> other) {
        return new FoundOnHost(kind, host, other, children, obstacle);
    }

    public FoundOnHost holding(List<String> names) {
        return new FoundOnHost(kind, host, current, names, obstacle);
    }

    public boolean isLayered() {
        return !host.equals(current);
    }
}
