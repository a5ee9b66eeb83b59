package dev.belljar.workspace.folder;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Mode;
import dev.belljar.store.Blobs;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.PendingWrite;
import dev.belljar.workspace.versions.VersionRow;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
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
    private record Ready(PendingWrite write, Optional<PosixFileAttributes> old, AtomicReplacement replacement) {}

    private final FolderVisit visit;
    private final HostFolder folder;
    private final Blobs.Reading blobs;
    private final Warnings warnings;
    private final Map<ProjectPath, VersionRow> missed = new HashMap<>();
    private final Set<String> missedContent = new HashSet<>();
    private final Set<ProjectPath> placed = new HashSet<>();

    /** By their content. A new file that has the same was probably moved from there. */
    private final Map<String, ProjectPath> leaving = new HashMap<>();

    FolderWriter(FolderVisit visit, Blobs.Reading blobs, Warnings warnings) {
        this.visit = visit;
        this.folder = visit.folder();
        this.blobs = blobs;
        this.warnings = warnings;
    }

    /** The versions that the folder did not get. */
    List<VersionRow> missed() {
        return List.copyOf(missed.values());
    }

    /** Returns false if it was interrupted, and should be run again. */
    boolean carryOut(List<PendingWrite> unordered) {
        var writes = unordered.stream()
                .sorted(Comparator.comparing(PendingWrite::path))
                .toList();
        // What takes the place of another kind of thing must wait until that has gone.
        var swapped = writes.stream()
                .filter(write ->
                        !write.old().isEmpty() && write.node().isPresent() && write.wasFolder() != write.isFolder())
                .map(PendingWrite::path)
                .collect(Collectors.toSet());
        var early = new ArrayList<PendingWrite>();
        var late = new ArrayList<PendingWrite>();
        for (var write : writes) {
            if (swapped.contains(write.path())) {
                early.add(write.removal());
                late.add(write.creation());
            } else {
                (write.node().isPresent() && write.path().isBeneathAny(swapped) ? late : early).add(write);
            }
        }
        for (var step : List.of(early, late)) {
            // A folder is closed to others before its new files come, and opened only after its old ones have gone.
            step.stream().filter(write -> write.isFolder() || write.wasFolder()).forEach(this::beginFolder);
            var leaves = step.stream()
                    .filter(write -> !write.isFolder() && !write.wasFolder())
                    .toList();
            leaving.clear();
            leaves.stream()
                    .filter(write -> write.node().isEmpty())
                    .forEach(write -> leaving.put(write.old(), write.path()));
            carryOutTogether(leaves);
            step.reversed().stream()
                    .filter(write -> write.wasFolder() && !write.isFolder())
                    .forEach(this::removeFolder);
        }
        writes.reversed().stream().filter(PendingWrite::isFolder).forEach(this::endFolder);
        return !Thread.currentThread().isInterrupted();
    }

    /** Writes every new file beside its target before it renames any, so that a full disk leaves the folder with none. */
    private void carryOutTogether(List<PendingWrite> writes) {
        // What a crash left.
        writes.forEach(write -> finish(new AtomicReplacement(visit, write)));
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
                .map(each -> each.write().path())
                .toList();
        if (!newFiles.isEmpty()) {
            visit.notePrepared(newFiles);
        }
        ready.sort(Comparator.comparing((Ready each) -> goesLast(each.write()))
                .thenComparing(each -> each.write().path()));
        for (var each : ready) {
            try {
                place(each);
            } catch (IOException e) {
                giveUp(each.write(), e);
            }
        }
        writes.stream().map(write -> write.path().parent()).distinct().forEach(this::flush);
        // After the wait for the disk, by when a program that was just opening an old file has got it.
        ready.forEach(each -> finish(each.replacement()));
    }

    /** A moved file leaves its old place once it is in its new one, but a side file goes with its database. */
    private static boolean goesLast(PendingWrite write) {
        return write.node().isEmpty() && Databases.of(write.path()).isEmpty();
    }

    /** Empty if the folder has the version now. */
    private Optional<Ready> prepare(PendingWrite write) throws IOException {
        var path = write.path();
        var temporary = TemporaryFile.beside(path, folder);
        var replacement = new AtomicReplacement(visit, write);
        if (write.prepared()) {
            return temporary.exists() ? Optional.of(new Ready(write, Optional.empty(), replacement)) : Optional.empty();
        }
        PosixFileAttributes found;
        try {
            temporary.remove();
            found = folder.stat(path).orElse(null);
        } catch (Obstacle.Met e) {
            if (write.node().isEmpty() && Obstacle.of(e).isOfShape()) {
                return Optional.empty();
            }
            throw e;
        }
        if (found != null
                && found.isDirectory()
                && write.version().node().filter(Node::isFolder).isPresent()) {
            return Optional.empty();
        }
        var old = Optional.ofNullable(found);
        if (old.isPresent() == write.old().isEmpty()
                || old.map(HostFolder::modifiedNanos).orElse(0L) != write.oldModifiedNanos()) {
            String now = folder.identity(path);
            if (!now.equals(Node.identity(write.node()))) {
                throw new Obstacle.Met(AtomicReplacement.EDITED);
            }
            if (!now.equals(write.old())) {
                return Optional.empty();
            }
        }
        if (write.node().isPresent()) {
            // A mode that was set since the commit, as after a crash, is the later one.
            var oldFile = old.filter(PosixFileAttributes::isRegularFile);
            var node = oldFile.map(HostFolder::mode)
                    .filter(mode ->
                            write.oldMode().filter(known -> !known.equals(mode)).isPresent())
                    .map(write.node().get()::with)
                    .orElse(write.node().get());
            if (oldFile.isPresent() && changeInPlace(write, node, oldFile.get())) {
                return Optional.empty();
            }
            var _ = folder.enterOrMake(path.parent());
            if (node.isLink()) {
                temporary.link(node, path);
            } else {
                fill(temporary, node, oldFile.map(_ -> path));
            }
        }
        return Optional.of(new Ready(write, old, replacement));
    }

    private void fill(TemporaryFile temporary, Node file, Optional<ProjectPath> replaced) throws IOException {
        var moved = Optional.ofNullable(leaving.get(file.content())).filter(source -> mayBeMoved(source, file));
        // With the owner and group of the file that it replaces, a private file would get other readers.
        boolean movesPrivately = moved.isPresent() && isPrivateMove(moved.get(), file);
        try (var bytes = open(file)) {
            temporary.fill(bytes, file, replaced.filter(_ -> !movesPrivately), moved);
        }
    }

    /** Not where that would reach another name of the file, or close a descriptor of one that this process has open. */
    private boolean changeInPlace(PendingWrite write, Node file, PosixFileAttributes old) throws IOException {
        var path = write.path();
        boolean sameMode = file.mode().equals(HostFolder.mode(old));
        if (!write.old().equals(file.identity())
                || folder.number(path, "nlink") > 1
                || (!sameMode && folder.descriptors().isOpen(old.fileKey()))) {
            return false;
        }
        if (!sameMode) {
            HostFolder.setMode(folder.enter(path.parent()), HostFolder.name(path), file.mode());
        }
        setTime(path, file);
        return true;
    }

    private void place(Ready ready) throws IOException {
        var write = ready.write();
        var path = write.path();
        var database = Databases.of(path).filter(each -> !placed.contains(each));
        if (database.isPresent() && visit.databases().isSideOfOpenOne(path)) {
            throw new Obstacle.Met(Databases.IN_USE);
        }
        if (database.filter(missed::containsKey).isPresent()
                || (write.node().isEmpty() && missedContent.contains(write.old()))) {
            throw new Obstacle.Met(STILL_NEEDED);
        }
        var temporary = TemporaryFile.beside(path, folder);
        if (ready.old().isPresent()) {
            ready.replacement().replace(ready.old().get(), write.node().map(_ -> temporary));
        } else if (write.node().isPresent()) {
            ready.replacement().create(temporary);
        }
        placed.add(path);
    }

    private void finish(AtomicReplacement replacement) {
        try {
            replacement.finish(warnings);
        } catch (IOException e) {
            LOG.debug("The write finds what is in its way, and a file that is left waits for the path's next one", e);
        }
    }

    /** Its owner can write to it until {@link #endFolder}. */
    private void beginFolder(PendingWrite write) {
        var path = write.path();
        try {
            var node = write.node().orElse(null);
            if (node != null && !write.wasFolder()) {
                folder.make(path, new Mode(node.mode().bits() | 0700));
            }
            var now = folder.node(path).filter(Node::isFolder).map(Node::mode);
            if (now.isPresent()
                    && (node == null || !write.oldMode().equals(Optional.of(node.mode())) || !write.wasFolder())) {
                var narrow = node == null || !node.modeIsExact()
                        ? now.get()
                        : now.get().and(node.mode());
                folder.setFolderMode(path, new Mode(narrow.bits() | 0700));
            }
        } catch (IOException e) {
            if (write.isFolder() && !write.wasFolder()) {
                giveUp(write, e);
            }
        }
    }

    private void removeFolder(PendingWrite write) {
        var path = write.path();
        try {
            if (folder.stat(path).filter(PosixFileAttributes::isDirectory).isPresent()) {
                folder.enter(path.parent()).deleteDirectory(HostFolder.name(path));
                flush(path.parent());
            }
        } catch (IOException somethingIsStillInIt) {
            missed.put(path, write.version());
        }
    }

    /** Its owner can always list it, or Belljar could never take that back. */
    private void endFolder(PendingWrite write) {
        var path = write.path();
        var node = write.node().orElseThrow();
        try {
            if (folder.node(path).filter(Node::isFolder).isEmpty()) {
                missed.put(path, write.version());
                return;
            }
            if (node.modeIsExact() && !(write.wasFolder() && write.oldMode().equals(Optional.of(node.mode())))) {
                folder.setFolderMode(path, new Mode(node.mode().bits() | 0500));
            }
            setTime(path, node);
        } catch (IOException e) {
            if (missed.put(path, write.version()) == null) {
                Obstacle.of(e).warn(warnings, path, Obstacle.MODE_KEPT);
            }
        }
    }

    private void setTime(ProjectPath path, Node node) {
        try {
            folder.setTime(path, node.modified());
        } catch (IOException e) {
            LOG.debug("Only its owner can set a file's time", e);
        }
    }

    private void giveUp(PendingWrite write, IOException failure) {
        var version = write.version();
        missed.put(version.path(), version);
        write.node().map(Node::identity).ifPresent(missedContent::add);
        var obstacle = Obstacle.of(failure);
        String retry = version.leaf().isPresent() ? ", which file_version_restore can bring in." : ".";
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
    private boolean mayBeMoved(ProjectPath source, Node content) {
        try {
            return folder.statFile(source)
                    .filter(file ->
                            content.modeIsExact() || HostFolder.mode(file).equals(content.mode()))
                    .isPresent();
        } catch (IOException e) {
            return false;
        }
    }

    /** Empty files are all alike, so nothing tells that one was moved. */
    private boolean isPrivateMove(ProjectPath source, Node content) throws IOException {
        return content.size() > 0
                && !content.mode().permissions().contains(PosixFilePermission.OTHERS_READ)
                && folder.statFile(source)
                        .filter(file -> !file.permissions().contains(PosixFilePermission.OTHERS_READ))
                        .isPresent();
    }

    private SeekableByteChannel open(Node content) throws IOException {
        try {
            return blobs.open(content.content());
        } catch (BelljarException e) {
            throw new Obstacle.Met(new Obstacle(e.code(), "the version cannot be read", e.getMessage()));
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
