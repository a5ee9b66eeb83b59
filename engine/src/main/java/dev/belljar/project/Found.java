package dev.belljar.project;

import java.util.List;
import java.util.Optional;

/**
 * What a real folder has at a path just before a commit.
 *
 * @param host a file's content is in the store or in the commit's intake, if the commit may need it
 * @param current what a run would see, which the {@link Layer} may decide
 * @param children all that is in a folder which the commit may remove
 * @param obstacle why it must stay as it is
 */
record Found(
        Kind kind, Optional<Node> host, Optional<Node> current, List<String> children, Optional<Obstacle> obstacle) {
    static final Found NOTHING = of(Optional.empty());

    enum Kind {
        ORDINARY,
        DATABASE,
        /** A database in use, or a side file of one. It has content if a whole copy could be taken. */
        HELD,
        /** Whatever is written here goes to the layer alone. */
        SHIELDED
    }

    static Found of(Optional<Node> host) {
        return new Found(Kind.ORDINARY, host, host, List.of(), Optional.empty());
    }

    static Found blocked(Obstacle why) {
        return new Found(Kind.ORDINARY, Optional.empty(), Optional.empty(), List.of(), Optional.of(why));
    }

    static Found held(Obstacle why, Optional<Node> copy) {
        return new Found(Kind.HELD, copy, copy, List.of(), Optional.of(why));
    }

    Found as(Kind other) {
        return new Found(other, host, current, children, obstacle);
    }

    Found showing(Optional<Node> other) {
        return new Found(kind, host, other, children, obstacle);
    }

    Found holding(List<String> names) {
        return new Found(kind, host, current, names, obstacle);
    }

    boolean isLayered() {
        return !host.equals(current);
    }
}
