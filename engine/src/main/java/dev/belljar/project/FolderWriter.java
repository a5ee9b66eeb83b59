package dev.belljar.project;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Mode;
import dev.belljar.store.Blobs;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings one commit's versions into a real folder. It may be cut short anywhere, and run again. */
final class FolderWriter {
    private static final Logger LOG = LoggerFactory.getLogger(FolderWriter.class);
    private static final Obstacle STILL_NEEDED = Obstacle.forbidden("a file that goes with it could not be changed");

    /** @param old the file that it replaces, as it was when the new one was written beside it */
    private record Ready(PendingWrite write, Optional<PosixFileAttributes> old, Replacement replacement) {}

    private final FolderVisit visit;
    private final Folder folder;
    private final Blobs.Reading blobs;
    private final Warnings warnings;
    private final Map<ProjectPath, Version> missed = new HashMap<>();
    private final Set<String> missedContent = new HashSet<>();
    private final Set<ProjectPath> placed = new HashSet<>();

    /** By their content. A new file that has the same was probably moved from there. */
    private final Map<String, ProjectPath> leaving = new HashMap<>();

    private Map<ProjectPath, Mode> folderModes = Map.of();

    FolderWriter(FolderVisit visit, Blobs.Reading blobs, Warnings warnings) {
        this.visit = visit;
        this.folder = visit.folder();
        this.blobs = blobs;
        this.warnings = warnings;
    }

    /** The versions that the folder did not get. */
    List<Version> missed() {
        return List.copyOf(missed.values());
    }

    /** Returns false if it was interrupted, and should be run again. */
    boolean carryOut(List<PendingWrite> writes) {
        var folders = writes.stream()
                .filter(write -> write.version().folder().isPresent())
                .toList();
        var files = writes.stream()
                .filter(write -> write.version().folder().isEmpty())
                .toList();
        var above = ProjectPath.foldersOf(
                files.stream().map(write -> write.version().path()).toList());
        folderModes = visit.read(history -> history.folderModes(above));
        // A folder is closed before its new files come, and opened only after its old ones have gone.
        folders.forEach(write -> setFolderMode(write, true));
        carryOutFiles(files);
        folders.forEach(write -> setFolderMode(write, false));
        return !Thread.currentThread().isInterrupted();
    }

    private void carryOutFiles(List<PendingWrite> writes) {
        var deleted = new HashSet<ProjectPath>();
        for (var write : writes) {
            if (write.version().content().isEmpty()) {
                deleted.add(write.version().path());
                write.oldSha256()
                        .ifPresent(sha256 -> leaving.put(sha256, write.version().path()));
            }
        }
        var emptied = ProjectPath.withFolders(deleted);
        // A file that takes a folder's place, or the reverse, must wait until that has gone.
        var waits = writes.stream().collect(Collectors.partitioningBy(write -> {
            var path = write.version().path();
            return !deleted.isEmpty()
                    && !deleted.contains(path)
                    && (emptied.contains(path)
                            || !Collections.disjoint(deleted, ProjectPath.withFolders(List.of(path))));
        }));
        carryOutTogether(waits.getOrDefault(false, List.of()));
        leaving.clear();
        var late = waits.getOrDefault(true, List.of());
        late.stream()
                .map(write -> write.version().path())
                .filter(emptied::contains)
                .forEach(this::clearAway);
        carryOutTogether(late);
    }

    /** Writes every new file beside its target before it renames any, so that a full disk leaves the folder with none. */
    private void carryOutTogether(List<PendingWrite> writes) {
        // What a crash left.
        writes.forEach(write -> finish(new Replacement(visit, write)));
        var ready = new ArrayList<Ready>();
        for (var write : writes) {
            try {
                prepare(write).ifPresent(ready::add);
            } catch (IOException e) {
                if (isOfTheDisk(e)) {
                    writes.forEach(each -> giveUp(each, e));
                    folder.removeEmptyMade();
                    return;
                }
                giveUp(write, e);
            }
        }
        var newFiles = ready.stream()
                .filter(each -> each.old().isEmpty())
                .map(each -> each.write().version().path())
                .toList();
        if (!newFiles.isEmpty()) {
            visit.notePrepared(newFiles);
        }
        ready.sort(Comparator.comparing((Ready each) -> goesLast(each.write().version()))
                .thenComparing(each -> each.write().version().path()));
        for (var each : ready) {
            try {
                place(each);
            } catch (IOException e) {
                giveUp(each.write(), e);
            }
        }
        writes.stream().map(write -> write.version().path().parent()).distinct().forEach(this::flush);
        // After the wait for the disk, by when a program that was just opening an old file has got it.
        ready.forEach(each -> finish(each.replacement()));
    }

    /** A moved file leaves its old place once it is in its new one, but a side file goes with its database. */
    private static boolean goesLast(Version version) {
        return version.content().isEmpty() && Databases.of(version.path()).isEmpty();
    }

    /** Empty if the folder has the version now. */
    private Optional<Ready> prepare(PendingWrite write) throws IOException {
        var path = write.version().path();
        var temporary = TemporaryFile.beside(path, folder);
        var replacement = new Replacement(visit, write);
        if (write.prepared()) {
            return temporary.exists() ? Optional.of(new Ready(write, Optional.empty(), replacement)) : Optional.empty();
        }
        temporary.remove();
        var old = folder.statFile(path);
        if (old.isPresent() != write.oldSha256().isPresent()
                || old.map(Folder::modifiedNanos).orElse(0L) != write.oldModifiedNanos()) {
            var now = old.isEmpty() ? Optional.<String>empty() : Optional.of(folder.sha256(path));
            if (!now.equals(write.version().sha256())) {
                throw new Obstacle.Met(Replacement.EDITED);
            }
            if (!now.equals(write.oldSha256())) {
                return Optional.empty();
            }
        }
        if (write.version().content().isPresent()) {
            // A mode that was set since the commit, as after a crash, is the later one.
            var setSince = old.map(Folder::mode)
                    .filter(mode ->
                            write.oldMode().filter(known -> !known.equals(mode)).isPresent());
            var content =
                    setSince.map(write.version().requireContent()::with).orElseGet(write.version()::requireContent);
            if (old.isPresent() && changeModeInPlace(write, content.mode(), old.get())) {
                return Optional.empty();
            }
            var _ = folder.enterOrMake(path.parent(), folderModes);
            var moved =
                    Optional.ofNullable(leaving.get(content.sha256())).filter(source -> mayBeMoved(source, content));
            // With the owner and group of the file that it replaces, a private file would get other readers.
            boolean movesPrivately = moved.isPresent() && isPrivateMove(moved.get(), content);
            try (var bytes = open(content)) {
                temporary.fill(bytes, content, old.filter(_ -> !movesPrivately).map(_ -> path), moved);
            }
        }
        return Optional.of(new Ready(write, old, replacement));
    }

    /** Not where that would reach another name of the file, or close a descriptor of one that this process has open. */
    private boolean changeModeInPlace(PendingWrite write, Mode mode, PosixFileAttributes old) throws IOException {
        var path = write.version().path();
        if (!write.oldSha256().equals(write.version().sha256())
                || mode.equals(Folder.mode(old))
                || folder.number(path, "nlink") > 1
                || folder.descriptors().isOpen(old.fileKey())) {
            return false;
        }
        Folder.setMode(folder.enter(path.parent()), Folder.name(path), mode);
        return true;
    }

    private void place(Ready ready) throws IOException {
        var version = ready.write().version();
        var path = version.path();
        var database = Databases.of(path).filter(each -> !placed.contains(each));
        if (database.isPresent() && visit.databases().isSideOfOpenOne(path)) {
            throw new Obstacle.Met(Databases.IN_USE);
        }
        if (database.filter(missed::containsKey).isPresent()
                || (version.content().isEmpty()
                        && ready.write()
                                .oldSha256()
                                .filter(missedContent::contains)
                                .isPresent())) {
            throw new Obstacle.Met(STILL_NEEDED);
        }
        var temporary = TemporaryFile.beside(path, folder);
        if (ready.old().isPresent()) {
            ready.replacement().replace(ready.old().get(), version.content().map(_ -> temporary));
        } else if (version.content().isPresent()) {
            ready.replacement().create(temporary);
        }
        placed.add(path);
    }

    private void finish(Replacement replacement) {
        try {
            replacement.finish(warnings);
        } catch (IOException e) {
            LOG.debug("The write finds what is in its way, and a file that is left waits for the path's next one", e);
        }
    }

    private void setFolderMode(PendingWrite write, boolean onlyNarrowing) {
        var path = write.version().path();
        var mode = write.version().folder().orElseThrow();
        try {
            var old = Folder.mode(folder.stat(path).orElseThrow(() -> new Obstacle.Met(Replacement.EDITED)));
            folder.setFolderMode(path, onlyNarrowing ? mode.and(old) : mode);
        } catch (IOException e) {
            missed.put(path, write.version());
            Obstacle.of(e).warn(warnings, path, Obstacle.MODE_KEPT);
        }
    }

    private void giveUp(PendingWrite write, IOException failure) {
        var version = write.version();
        missed.put(version.path(), version);
        version.sha256().ifPresent(missedContent::add);
        var obstacle = Obstacle.of(failure);
        String retry = version.content().isPresent() ? ", which file_version_restore can bring in." : ".";
        warnings.about(
                version.path(),
                "could not be changed in the folder: " + obstacle.reason() + ".",
                (obstacle.details() + " The change is kept as version " + version.number() + retry).strip());
        try {
            TemporaryFile.beside(version.path(), folder).remove();
        } catch (IOException e) {
            LOG.debug("A temporary file may be left", e);
        }
    }

    /** A failure to write bytes has no path to it. One to make a name is told apart only by its words. */
    private static boolean isOfTheDisk(IOException failure) {
        return failure instanceof FileSystemException named
                ? String.valueOf(named.getReason()).matches("No space left.*|Dis[ck] quota.*")
                : !(failure instanceof Obstacle.Met);
    }

    /** A move keeps the mode, so a new file with the default one came from no file that has another. */
    private boolean mayBeMoved(ProjectPath source, Content content) {
        try {
            return folder.statFile(source)
                    .filter(file -> content.modeIsExact() || Folder.mode(file).equals(content.mode()))
                    .isPresent();
        } catch (IOException e) {
            return false;
        }
    }

    /** Empty files are all alike, so nothing tells that one was moved. */
    private boolean isPrivateMove(ProjectPath source, Content content) throws IOException {
        return content.size() > 0
                && !content.mode().permissions().contains(PosixFilePermission.OTHERS_READ)
                && folder.statFile(source)
                        .filter(file -> !file.permissions().contains(PosixFilePermission.OTHERS_READ))
                        .isPresent();
    }

    private SeekableByteChannel open(Content content) throws IOException {
        try {
            return blobs.open(content.sha256());
        } catch (BelljarException e) {
            throw new Obstacle.Met(new Obstacle(e.code(), "the version cannot be read", e.getMessage()));
        }
    }

    private void clearAway(ProjectPath tree) {
        try {
            folder.removeEmptyTree(tree);
        } catch (IOException e) {
            LOG.debug("The write will find what is there", e);
        }
    }

    private void flush(ProjectPath path) {
        try {
            folder.flush(path);
        } catch (IOException e) {
            LOG.debug("Some file systems cannot flush a folder, and one that has gone needs none", e);
        }
    }
}
