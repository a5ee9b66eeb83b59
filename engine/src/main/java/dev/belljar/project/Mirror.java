package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Chooses the files that go into a run. */
final class Mirror {
    static final String LEFT_OUT = "was not mirrored into the sandbox";

    private static final int LARGEST_NAMED = 5;

    /** Paths are held in memory, so a count alone would not bound them. */
    private static final int PATH_LENGTH_PER_FILE = 128;

    private final ProjectLimits limits;
    private final Warnings warnings;
    private final Map<ProjectPath, Tree.File> files = new LinkedHashMap<>();
    private final Set<ProjectPath> hidden = new HashSet<>();
    private final Set<ProjectPath> unselected = new HashSet<>();
    private long bytes;
    private long weight;

    Mirror(ProjectLimits limits, Warnings warnings) {
        this.limits = limits;
        this.warnings = warnings;
    }

    /** An entry is a glob only if no file or folder has that very name. */
    void choose(Tree tree, Selection selection, Set<ProjectPath> alsoIfThere) {
        int globs = 0;
        for (var entry : selection.entries()) {
            var exact = new Search(_ -> true, _ -> true);
            tree.walk(entry.literal(), entry.literal(), exact);
            addSideFiles(tree, entry.literal());
            boolean matched = exact.matched || entry.literal().equals(ProjectPath.ROOT);
            if (!matched && entry.isWild()) {
                Selection.requireFewGlobs(++globs);
                var matcher = entry.matcher();
                var wild = new Search(
                        matcher::mayMatchBeneath,
                        path -> matcher.matches(path)
                                || Databases.of(path).filter(files::containsKey).isPresent());
                tree.walk(entry.base(), entry.literal(), wild);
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
            if (!files.containsKey(path)) {
                unselected.add(path);
                tree.walk(path, path, new Search(path::equals, path::equals));
                addSideFiles(tree, path);
            }
        }
        if (bytes > limits.mirrorSize().bytes()) {
            throw tooLarge("are " + bytes + " bytes, and the limit is " + limits.mirrorSize());
        }
    }

    Map<ProjectPath, Tree.File> files() {
        return files;
    }

    /** What the walk came upon and kept from the run by Belljar's own rules. Another entry may have named it. */
    Set<ProjectPath> hidden() {
        return hidden;
    }

    /** Whether it is among the files only because the sandbox's own runs wrote it. */
    boolean isUnselected(ProjectPath path) {
        return unselected.contains(path);
    }

    private final class Search implements Tree.Visitor {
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
        public boolean file(Tree.File file) {
            if (wants.test(file.path())) {
                matched = true;
                add(file);
            }
            return true;
        }

        @Override
        public void skipped(ProjectPath path, Obstacle why) {
            if (enters.test(path)) {
                obstacle = Optional.of(why);
                hidden.add(path);
                why.warn(warnings, path, LEFT_OUT);
            }
        }

        @Override
        public void unnamed(ProjectPath path) {
            hidden.add(path);
        }
    }

    /** A database without them may lack its latest commits. */
    private void addSideFiles(Tree tree, ProjectPath path) {
        if (files.containsKey(path) && Databases.mayBeOne(files.get(path).size())) {
            Databases.sideFiles(path).stream()
                    .filter(side -> side.excess().isEmpty())
                    .forEach(side -> tree.walk(side, side, new Search(side::equals, side::equals)));
        }
    }

    private void add(Tree.File file) {
        if (file.size() > limits.fileSize().bytes()) {
            hidden.add(file.path());
            Obstacle.tooLarge(limits).warn(warnings, file.path(), LEFT_OUT);
        } else if (files.putIfAbsent(file.path(), file) == null) {
            bytes += file.size();
            weight += 1 + file.path().toString().length() / PATH_LENGTH_PER_FILE;
            if (weight > limits.mirrorFiles()) {
                throw tooLarge("are more than " + limits.mirrorFiles()
                        + ", which is the limit, where a very long path counts as several");
            }
        }
    }

    private BelljarException tooLarge(String problem) {
        String largest = files.values().stream()
                .sorted(Comparator.comparingLong(Tree.File::size).reversed())
                .limit(LARGEST_NAMED)
                .map(file -> file.path().quoted() + " (" + file.size() + " bytes)")
                .collect(Collectors.joining(", "));
        String folders = files.values().stream()
                .filter(file -> file.path().names().size() > 1)
                .collect(Collectors.groupingBy(
                        file -> file.path().names().getFirst(), Collectors.summarizingLong(Tree.File::size)))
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
        return new BelljarException(
                ErrorCode.TOO_LARGE,
                "The files to mirror " + problem + ". Nothing was run. Name fewer in input_files. The largest are "
                        + largest + "." + (folders.isEmpty() ? "" : " The largest folders are " + folders + "."));
    }
}
