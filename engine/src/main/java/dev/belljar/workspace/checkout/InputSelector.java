package dev.belljar.workspace.checkout;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.workspace.folder.Databases;
import dev.belljar.workspace.folder.GitView;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileTree;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Chooses the files that go into a run. */
final class InputSelector {
    static final String LEFT_OUT = "was not mirrored into the sandbox";

    private static final int LARGEST_NAMED = 5;
    private static final Obstacle TOO_BULKY = new Obstacle(
            ErrorCode.TOO_LARGE,
            "with the other files it would pass max-mirror-size or max-mirror-files",
            "Name what is needed of it in input_files.");

    private final FileTree tree;
    private final ProjectLimits limits;

    /** A folder comes before what is in it. */
    private final Map<ProjectPath, Node> nodes = new LinkedHashMap<>();

    private final Map<ProjectPath, Optional<Obstacle>> hidden = new HashMap<>();
    private final Set<ProjectPath> unselected = new HashSet<>();
    private final List<ProjectPath> bulky = new ArrayList<>();
    private final InputBudget tally = new InputBudget();
    private Predicate<ProjectPath> hasFolder = ProjectPath.ROOT::equals;

    InputSelector(FileTree tree, ProjectLimits limits) {
        this.tree = tree;
        this.limits = limits;
    }

    /** An entry is a glob only if no file or folder has that very name. */
    void choose(PathSelection selection, Set<ProjectPath> alsoIfThere) {
        int globs = 0;
        for (var entry : selection.entries()) {
            var exact = new Search(_ -> true, _ -> true);
            tree.walk(entry.literal(), entry.literal(), exact);
            addSideFiles(entry.literal());
            boolean matched = exact.matched || entry.literal().equals(ProjectPath.ROOT);
            if (!matched && entry.isWild()) {
                PathSelection.requireFewGlobs(++globs);
                var matcher = entry.matcher();
                var wild = new Search(
                        matcher::mayMatchBeneath,
                        path -> matcher.matches(path)
                                || Databases.of(path).filter(nodes::containsKey).isPresent());
                int before = bulky.size();
                tree.walk(entry.base(), entry.literal(), wild);
                bulky.subList(before, bulky.size()).clear();
                matched = wild.matched;
            }
            if (!matched && selection.isStrict()) {
                throw new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "In input_files, " + entry.literal().quoted() + " matches no file of the project"
                                + exact.obstacle
                                        .map(why -> " that can be mirrored: " + why.reason())
                                        .orElse("")
                                + ". Nothing was run. file_list shows what is there.");
            }
        }
        for (var path : alsoIfThere) {
            if (!nodes.containsKey(path)) {
                unselected.add(path);
                addAlone(path);
                addSideFiles(path);
            }
        }
        requireRoom();
        if (!selection.isAll()) {
            bulky.add(ProjectPath.PACKAGES);
        }
        // Repositories first: they are smaller than what was installed.
        bulky.sort(Comparator.comparing(folder -> !folder.name().equals(GitView.NAME)));
        List.copyOf(bulky).forEach(this::addIfItFits);
    }

    /**
     * Chooses only among these paths, and what is in those of them that are new folders.
     *
     * @param copy has all else of the project
     */
    void chooseAmong(SortedSet<ProjectPath> changed, WorkingCopy copy) {
        tally.add(copy.tally());
        changed.forEach(path -> copy.node(path).ifPresent(node -> tally.subtract(path, node)));
        hasFolder = folder -> copy.hasFolder(folder) && !changed.contains(folder);
        for (var path : changed) {
            if (!nodes.containsKey(path) && isChosenFolder(path.parent())) {
                boolean isOwn = copy.made().contains(path);
                if (isOwn) {
                    unselected.add(path);
                }
                var search = new Search(folder -> !copy.hasFolder(folder), _ -> true);
                tree.walk(path, isOwn ? path : ProjectPath.ROOT, search);
            }
        }
        requireRoom();
        List.copyOf(bulky).forEach(this::addIfItFits);
    }

    Map<ProjectPath, Node> nodes() {
        return nodes;
    }

    /** What the walk came upon and kept from the run by Belljar's own rules. Another entry may have named it. */
    Map<ProjectPath, Optional<Obstacle>> hidden() {
        return hidden;
    }

    /** Whether it is among the files only because the sandbox's own runs wrote it. */
    boolean isUnselected(ProjectPath path) {
        return unselected.contains(path);
    }

    private final class Search implements FileTree.Visitor {
        private final Predicate<ProjectPath> enters;
        private final Predicate<ProjectPath> wants;
        private boolean matched;
        private Optional<Obstacle> obstacle = Optional.empty();

        Search(Predicate<ProjectPath> enters, Predicate<ProjectPath> wants) {
            this.enters = enters;
            this.wants = wants;
        }

        @Override
        public boolean enters(ProjectPath folder) {
            return enters.test(folder);
        }

        @Override
        public boolean entry(ProjectPath path, Node node) {
            if (wants.test(path)) {
                matched = true;
                add(path, node);
            }
            return true;
        }

        @Override
        public void skipped(ProjectPath path, Obstacle why) {
            if (enters.test(path) || wants.test(path)) {
                obstacle = Optional.of(why);
                hidden.put(path, obstacle);
            }
        }

        @Override
        public void unnamed(ProjectPath path) {
            hidden.putIfAbsent(path, Optional.empty());
        }

        @Override
        public void bulky(ProjectPath folder) {
            bulky.add(folder);
        }
    }

    /** A project must not become unusable for the sake of its history or its dependencies. */
    private void addIfItFits(ProjectPath folder) {
        var part = new InputSelector(tree, limits);
        part.tally.add(tally);
        part.hasFolder = this::isChosenFolder;
        try {
            tree.walk(folder, ProjectPath.ROOT, part.new Search(_ -> true, path -> !nodes.containsKey(path)));
            part.requireRoom();
            part.nodes.forEach(this::add);
            hidden.putAll(part.hidden);
        } catch (BelljarException e) {
            if (e.code() != ErrorCode.TOO_LARGE) {
                throw e;
            }
            hidden.put(folder, Optional.of(TOO_BULKY));
        }
    }

    /** A database without them may lack its latest commits. */
    private void addSideFiles(ProjectPath path) {
        var node = nodes.get(path);
        if (node != null && node.isFile() && Databases.mayBeOne(node.size())) {
            Databases.sideFiles(path).stream()
                    .filter(side -> side.excess().isEmpty())
                    .forEach(this::addAlone);
        }
    }

    private void addAlone(ProjectPath path) {
        tree.walk(path, path, new Search(_ -> false, path::equals));
    }

    private boolean isChosenFolder(ProjectPath path) {
        var node = nodes.get(path);
        return node == null ? hasFolder.test(path) : node.isFolder();
    }

    private void add(ProjectPath path, Node node) {
        if (node.size() > limits.fileSize().bytes() && !GitView.holds(path)) {
            hidden.put(path, Optional.of(Obstacle.tooLarge(limits)));
        } else if (!nodes.containsKey(path)) {
            if (!isChosenFolder(path.parent())) {
                addAlone(path.parent());
            }
            nodes.put(path, node);
            tally.add(path, node);
            tally.overCount(limits).ifPresent(this::refuse);
        }
    }

    private void requireRoom() {
        tally.overSize(limits).ifPresent(this::refuse);
    }

    private void refuse(String problem) {
        var files = nodes.entrySet().stream()
                .filter(entry -> !entry.getValue().isFolder())
                .toList();
        String largest = files.stream()
                .sorted(Map.Entry.comparingByValue(
                        Comparator.comparingLong(Node::size).reversed()))
                .limit(LARGEST_NAMED)
                .map(file -> file.getKey().quoted() + " (" + file.getValue().size() + " bytes)")
                .collect(Collectors.joining(", "));
        String folders = files.stream()
                .filter(file -> file.getKey().names().size() > 1)
                .collect(Collectors.groupingBy(
                        file -> file.getKey().names().getFirst(),
                        Collectors.summarizingLong(file -> file.getValue().size())))
                .entrySet()
                .stream()
                .sorted(Comparator.comparingDouble(folder -> -Math.max(
                        (double) folder.getValue().getSum()
                                / limits.mirrorSize().bytes(),
                        (double) folder.getValue().getCount() / limits.mirrorFiles())))
                .limit(LARGEST_NAMED)
                .map(folder -> Text.quote(folder.getKey() + "/") + " ("
                        + folder.getValue().getCount() + " files, "
                        + folder.getValue().getSum() + " bytes)")
                .collect(Collectors.joining(", "));
        throw new BelljarException(
                ErrorCode.TOO_LARGE,
                "The files to mirror " + problem + ". Nothing was run. Name fewer in input_files. The largest are "
                        + largest + "." + (folders.isEmpty() ? "" : " The largest folders are " + folders + "."));
    }
}
