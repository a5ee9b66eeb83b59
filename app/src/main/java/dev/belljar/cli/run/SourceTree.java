package dev.belljar.cli.run;

import dev.belljar.cli.common.Diagnostics;
import dev.belljar.core.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The folder from which a Python file of the user's is imported.
 *
 * @param inputs what the file needs of that folder; empty for all of it
 */
record SourceTree(Path root, Optional<String> inputs) {
    private static final List<String> ROOT_MARKS = List.of("pyproject.toml", "setup.py", "setup.cfg", ".git");

    /** Takes real paths. The root is the nearest folder above the file's package that is current or is a checkout's. */
    static SourceTree around(Path file, Path current, List<Path> crowded) {
        var top = file;
        while (parent(top).getParent() != null && Files.exists(top.resolveSibling("__init__.py"))) {
            top = parent(top);
        }
        var above = parent(top);
        for (var folder = above; !isCrowded(folder, crowded); folder = parent(folder)) {
            if (folder.equals(current) || isMarked(folder)) {
                return new SourceTree(folder, Optional.empty());
            }
        }
        // Its neighbours may be anything, so a package goes alone, and a module in a crowded place with other modules.
        return new SourceTree(
                above,
                top.equals(file)
                        ? Optional.of("*.py").filter(_ -> isCrowded(above, crowded))
                        : Optional.of(above.relativize(top).toString()));
    }

    static SourceTree around(Path file) {
        var crowded = Stream.of(
                        System.getenv().getOrDefault("HOME", System.getProperty("user.home")),
                        System.getProperty("java.io.tmpdir"))
                .map(Path::of)
                .filter(Files::exists)
                .map(SourceTree::real)
                .toList();
        return around(real(file), real(Path.of("")), crowded);
    }

    static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            throw Diagnostics.invalid(path + " cannot be read: " + Text.reason(e) + ".");
        }
    }

    private static boolean isMarked(Path folder) {
        return ROOT_MARKS.stream().map(folder::resolve).anyMatch(Files::exists);
    }

    /** Such as the home folder, or one above it: it holds much that is no part of any one project. */
    private static boolean isCrowded(Path folder, List<Path> crowded) {
        return folder.getParent() == null || crowded.stream().anyMatch(place -> place.startsWith(folder));
    }

    private static Path parent(Path path) {
        return Optional.ofNullable(path.getParent()).orElse(path);
    }
}
