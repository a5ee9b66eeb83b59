package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.Optional;
import java.util.PriorityQueue;

/** Walks a real folder. */
final class FolderTree implements Tree {
    private static final Obstacle NOT_UTF_8 = Obstacle.forbidden("its name is not UTF-8");

    /** One walk may look at this many times as many names as a run may have files. */
    private static final int NAMES_PER_FILE = 20;

    private static final int LEAST_NAMES = 10_000;

    private final Folder folder;
    private final FolderRules rules;
    private final ProjectPath after;
    private final long namesInOneFolder;
    private long namesLeft;

    /** @param after only later paths are shown */
    FolderTree(Folder folder, FolderRules rules, ProjectLimits limits, ProjectPath after) {
        this.folder = folder;
        this.rules = rules;
        this.after = after;
        this.namesInOneFolder = Math.max(LEAST_NAMES, 2L * limits.mirrorFiles());
        this.namesLeft = Math.max(LEAST_NAMES, (long) NAMES_PER_FILE * limits.mirrorFiles());
    }

    @Override
    public void walk(ProjectPath start, ProjectPath asked, Visitor visitor) {
        if (rules.hides(start)) {
            visitor.skipped(start, Obstacle.OWN);
            return;
        }
        stat(start, visitor).ifPresent(found -> {
            var _ = found.isDirectory() ? folder(start, asked, visitor) : file(start, found, visitor);
        });
    }

    /** Returns whether to go on. */
    private boolean folder(ProjectPath path, ProjectPath asked, Visitor visitor) {
        PriorityQueue<String> names;
        try {
            names = names(path, visitor);
        } catch (IOException e) {
            visitor.skipped(path, Obstacle.of(e));
            return true;
        }
        for (String name = names.poll(); name != null; name = names.poll()) {
            if (name.endsWith("/")) {
                if (!folder(path.child(name.substring(0, name.length() - 1)), asked, visitor)) {
                    return false;
                }
                continue;
            }
            var child = path.child(name);
            if (isPassed(child) || rules.hides(child)) {
                continue;
            }
            if (FolderRules.needsNaming(name, asked)) {
                visitor.unnamed(child);
                continue;
            }
            var found = stat(child, visitor);
            if (found.isPresent() && !found.get().isDirectory()) {
                if (!file(child, found.get(), visitor)) {
                    return false;
                }
            } else if (found.isPresent() && visitor.enters(child)) {
                // Its files sort under this longer name: "a.txt" comes between "a" and "a/b".
                names.add(name + "/");
            }
        }
        return true;
    }

    private boolean file(ProjectPath path, PosixFileAttributes found, Visitor visitor) {
        if (path.compareTo(after) <= 0) {
            return true;
        }
        if (!found.isRegularFile()) {
            visitor.skipped(path, Obstacle.NOT_REGULAR);
            return true;
        }
        return visitor.file(File.of(path, found));
    }

    /** Whether an earlier page had it, and all that may lie beneath it. */
    private boolean isPassed(ProjectPath path) {
        return ProjectPath.compare(path + "0", after.toString()) <= 0;
    }

    private Optional<PosixFileAttributes> stat(ProjectPath path, Visitor visitor) {
        try {
            var excess = path.excess();
            if (excess.isPresent()) {
                throw new Obstacle.Met(Obstacle.forbidden("it " + excess.get()));
            }
            return folder.stat(path);
        } catch (IOException e) {
            visitor.skipped(path, Obstacle.of(e));
            return Optional.empty();
        }
    }

    private PriorityQueue<String> names(ProjectPath path, Visitor visitor) throws IOException {
        var names = new PriorityQueue<>(ProjectPath::compare);
        try (var entries = folder.enter(path).newDirectoryStream(Folder.ITSELF)) {
            for (var entry : entries) {
                if (--namesLeft < 0 || names.size() >= namesInOneFolder) {
                    throw new BelljarException(
                            ErrorCode.TOO_LARGE,
                            "The project has too many files and folders to look through; the limit was reached in "
                                    + path.child(".").quoted() + ". Name smaller folders, or single files.");
                }
                String name = FileNames.toText(entry);
                if (name.indexOf('\uFFFD') < 0 || FileNames.toPath(name).equals(entry.getFileName())) {
                    names.add(name);
                } else {
                    visitor.skipped(path.child(name), NOT_UTF_8);
                }
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(e.getMessage(), e);
        }
        return names;
    }
}
