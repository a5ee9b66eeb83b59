package dev.belljar.workspace.folder;

import dev.belljar.core.BelljarException;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.Obstacle;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.PendingWrite;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/**
 * Puts one version in its place in a real folder, where other programs cannot be locked out. So the file that is there
 * is never overwritten or unlinked. It comes out under another name, in one step, and is removed only once the store is
 * known to have what it holds. A repair finds it under that name.
 */
final class AtomicReplacement {
    static final Obstacle EDITED = Obstacle.forbidden("it was edited meanwhile, and the edit stays");

    private static final Obstacle BEING_WRITTEN =
            Obstacle.forbidden("a program on the host has it open for writing, and would go on with the old file");
    private static final Duration LAST_WRITES = Duration.ofMillis(200);

    private final FolderVisit visit;
    private final HostFolder folder;
    private final PendingWrite write;
    private final ProjectPath path;
    private final ProjectPath displaced;
    private Optional<PosixFileAttributes> longUnchanged = Optional.empty();

    AtomicReplacement(FolderVisit visit, PendingWrite write) {
        this.visit = visit;
        this.folder = visit.folder();
        this.write = write;
        this.path = write.path();
        this.displaced = path.parent().child(FolderRules.displacedName(path));
    }

    void create(TemporaryFile file) throws IOException {
        try {
            renameIfFree(file.path(), path);
        } catch (FileAlreadyExistsException e) {
            throw new Obstacle.Met(EDITED);
        }
    }

    /**
     * Call {@link #finish} afterwards, whether or not this fails.
     *
     * @param file empty for a deletion
     */
    void replace(PosixFileAttributes old, Optional<TemporaryFile> file) throws IOException {
        try {
            boolean isDatabase = visit.databases().isOne(path);
            requireUnused(path, isDatabase);
            var looked = Instant.now();
            if (!write.old().equals(folder.identity(path))
                    || !HostFolder.isUnchanged(Optional.of(old), folder.stat(path))) {
                throw new Obstacle.Met(EDITED);
            }
            // An edit within one tick of the last would leave the time as it is.
            longUnchanged = Optional.of(old)
                    .filter(_ -> old.lastModifiedTime().toInstant().isBefore(looked.minus(HostFolder.COARSEST_TICK)));
            move(file.map(TemporaryFile::path).orElse(path), displaced);
            if (file.isPresent() && !exchange()) {
                move(displaced, path);
                return;
            }
            putBackIfUsed(file.isPresent(), isDatabase);
        } catch (NoSuchFileException e) {
            throw new Obstacle.Met(EDITED);
        }
    }

    /** Deals with what came out, if anything did. */
    void finish(Warnings warnings) throws IOException {
        var found = folder.stat(displaced);
        if (found.isEmpty()) {
            return;
        }
        if ((found.get().isRegularFile() || found.get().isSymbolicLink()) && isSafeToRemove(warnings)) {
            folder.enter(path.parent()).deleteFile(HostFolder.name(displaced));
            return;
        }
        var rescued = path.parent().child("belljar-conflict-" + UUID.randomUUID());
        renameIfFree(displaced, rescued);
        warnings.about(
                path,
                "was saved by another program just as it was replaced, and that save could not be stored.",
                "It is now " + rescued.quoted() + ".");
    }

    /** A program may have opened it since the last look, and only in its place do its writes count. */
    private void putBackIfUsed(boolean wasExchanged, boolean isDatabase) throws IOException {
        try {
            requireUnused(displaced, isDatabase);
        } catch (Obstacle.Met used) {
            try {
                if (!wasExchanged || !exchange()) {
                    renameIfFree(displaced, path);
                }
            } catch (FileAlreadyExistsException | NoSuchFileException changedAgain) {
                return;
            }
            throw used;
        }
    }

    private void requireUnused(ProjectPath file, boolean isDatabase) throws IOException {
        if (isDatabase) {
            // Where the system cannot tell, the commit has gone by the side files.
            if (folder.isOpen(file, false).orElse(false)) {
                throw new Obstacle.Met(Databases.IN_USE);
            }
        } else if (folder.isOpen(file, true).orElse(false)) {
            throw new Obstacle.Met(BEING_WRITTEN);
        }
    }

    private boolean isSafeToRemove(Warnings warnings) {
        try {
            if (!awaitWriters()) {
                return false;
            }
            if (!isStored()) {
                warnings.about(
                        path,
                        "was saved by another program just as it was replaced.",
                        "That save is version " + visit.keep(path, displaced)
                                + ", which file_version_restore can bring back.");
            }
            return true;
        } catch (IOException | BelljarException e) {
            return false;
        }
    }

    private boolean awaitWriters() throws IOException {
        for (var deadline = Instant.now().plus(LAST_WRITES);
                folder.isOpen(displaced, true).orElse(false); ) {
            if (Instant.now().isAfter(deadline)) {
                return false;
            }
            LockSupport.parkNanos(Duration.ofMillis(2).toNanos());
        }
        return true;
    }

    private boolean isStored() throws IOException {
        if (HostFolder.isUnchanged(longUnchanged, folder.stat(displaced))) {
            return true;
        }
        String identity = folder.identity(displaced);
        return identity.equals(write.old()) || identity.equals(Node.identity(write.node()));
    }

    private boolean exchange() throws IOException {
        try (var parent = folder.natively(path.parent())) {
            return parent.exchange(displaced.name(), path.name());
        }
    }

    private void renameIfFree(ProjectPath from, ProjectPath to) throws IOException {
        try (var parent = folder.natively(path.parent())) {
            if (parent.renameIfFree(from.name(), to.name())) {
                return;
            }
        }
        if (folder.stat(to).isPresent()) {
            throw new FileAlreadyExistsException(to.toString());
        }
        move(from, to);
    }

    private void move(ProjectPath from, ProjectPath to) throws IOException {
        var parent = folder.enter(path.parent());
        parent.move(HostFolder.name(from), parent, HostFolder.name(to));
    }
}
