package dev.belljar.workspace.checkout;

import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import java.util.Optional;

/** How much some of a project weighs against the limits of one run. */
final class InputBudget {
    /** Paths are held in memory, so a count alone would not bound them. */
    private static final int PATH_LENGTH_PER_FILE = 128;

    private long bytes;
    private long files;
    private long folders;

    long bytes() {
        return bytes;
    }

    void add(ProjectPath path, Node node) {
        count(path, node, 1);
    }

    void subtract(ProjectPath path, Node node) {
        count(path, node, -1);
    }

    void add(InputBudget other) {
        bytes += other.bytes;
        files += other.files;
        folders += other.folders;
    }

    /** As a clause about the files. */
    Optional<String> overCount(ProjectLimits limits) {
        return Math.max(files, folders) > limits.mirrorFiles()
                ? Optional.of("are more than " + limits.mirrorFiles()
                        + ", which is the limit, where a very long path counts as several")
                : Optional.empty();
    }

    Optional<String> overSize(ProjectLimits limits) {
        return bytes > limits.mirrorSize().bytes()
                ? Optional.of("are " + bytes + " bytes, and the limit is " + limits.mirrorSize())
                : Optional.empty();
    }

    private void count(ProjectPath path, Node node, int sign) {
        long weight =
                sign * (1 + (path.toString().length() + (node.isLink() ? node.size() : 0)) / PATH_LENGTH_PER_FILE);
        bytes += node.isFile() ? sign * node.size() : 0;
        files += node.isFolder() ? 0 : weight;
        folders += node.isFolder() ? weight : 0;
    }
}
