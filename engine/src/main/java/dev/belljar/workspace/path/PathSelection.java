package dev.belljar.workspace.path;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.List;
import java.util.function.Predicate;

/** Some of a project's files, named by paths, folders and globs. */
public final class PathSelection {
    /** The whole project, which may be empty. */
    public static final PathSelection ALL = of(List.of("."));

    public static final PathSelection NONE = of(List.of());

    /** Each one may have to be tried on every file. */
    public static final int MAX_GLOBS = 100;

    private final List<Glob> entries;

    private final boolean strict;

    private PathSelection(List<Glob> entries, boolean strict) {
        this.entries = entries;
        this.strict = strict;
    }

    /** Refuses an entry that leaves the project. */
    public static PathSelection of(List<String> entries) {
        return new PathSelection(
                entries.stream()
                        .map(ProjectPath::parseFolder)
                        .distinct()
                        .map(Glob::new)
                        .toList(),
                true);
    }

    /** For a later call, by when an entry may match nothing any more. */
    public PathSelection asFarAsThere() {
        return new PathSelection(entries, false);
    }

    /** The entries, as a caller would write them. */
    public List<String> texts() {
        return entries.stream()
                .map(entry -> entry.literal().equals(ProjectPath.ROOT)
                        ? "."
                        : entry.literal().toString())
                .toList();
    }

    public boolean isAll() {
        return entries.stream().anyMatch(entry -> entry.literal().equals(ProjectPath.ROOT)) && entries.size() == 1;
    }

    /** With each name in the Unicode spelling that exists. */
    public PathSelection spelt(Predicate<ProjectPath> exists) {
        return new PathSelection(
                entries.stream()
                        .map(entry -> new Glob(UnicodeForms.resolve(entry.literal(), exists)))
                        .toList(),
                strict);
    }

    /** Whether an entry names the path, or a folder above it. */
    public Predicate<ProjectPath> matcher() {
        return path -> entries.stream()
                .anyMatch(entry -> entry.literal().holds(path)
                        || (entry.isWild() && entry.matcher().matches(path)));
    }

    public boolean isStrict() {
        return strict;
    }

    public List<Glob> entries() {
        return entries;
    }

    /** Names such as page[1].html look like globs, so only those that had to be used as one are counted. */
    public static void requireFewGlobs(int used) {
        if (used > MAX_GLOBS) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "A list of files can have at most " + MAX_GLOBS + " globs. Name folders instead.");
        }
    }
}
