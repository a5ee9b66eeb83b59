package dev.belljar.workspace.folder;

import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Which links a real folder may get. Belljar follows none, but programs on the host will. */
final class SymlinkPolicy {
    private static final int MOST_HOPS = 40;

    private SymlinkPolicy() {}

    /** By its text alone: it is absolute, goes above the root, or has ".." after a name, which may be a link's. */
    static boolean couldLeadOut(ProjectPath path, String target) {
        var names = names(target);
        int up = (int) names.stream().takeWhile(".."::equals).count();
        return target.startsWith("/") || up >= path.names().size() || names.lastIndexOf("..") >= up;
    }

    /** Also by way of the links that the folder has, and to what no run may read or write. */
    static boolean leadsOut(ProjectPath path, String target, HostFolder folder, FolderRules rules) {
        return follow(path, target, folder, rules, new int[] {MOST_HOPS}).isEmpty();
    }

    private static Optional<ProjectPath> follow(
            ProjectPath link, String target, HostFolder folder, FolderRules rules, int[] hopsLeft) {
        if (couldLeadOut(link, target)) {
            return Optional.empty();
        }
        var at = link.parent();
        for (String name : names(target)) {
            at = name.equals("..") ? at.parent() : at.child(name);
            if (rules.hides(at) || rules.isProtected(at) || FolderRules.isSecret(at)) {
                return Optional.empty();
            }
            // A loop leads nowhere.
            var next = at.equals(link) || hopsLeft[0] == 0 ? Optional.<Node>empty() : linkAt(at, folder);
            if (next.isPresent()) {
                hopsLeft[0]--;
                var reached = follow(at, next.get().content(), folder, rules, hopsLeft);
                if (reached.isEmpty()) {
                    return reached;
                }
                at = reached.get();
            }
        }
        return Optional.of(at);
    }

    private static Optional<Node> linkAt(ProjectPath path, HostFolder folder) {
        try {
            return folder.node(path).filter(Node::isLink);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static List<String> names(String target) {
        return Arrays.stream(target.split("/", -1))
                .filter(name -> !name.isEmpty() && !name.equals("."))
                .toList();
    }
}
