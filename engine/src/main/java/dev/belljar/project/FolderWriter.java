package dev.belljar.project;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Mode;
import dev.belljar.core.Sha256;
import dev.belljar.store.Blobs;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings committed versions into a real folder. It may be cut short anywhere, and run again.
 *
 * @param missed takes those that the folder did not get
 */
record FolderWriter(Folder folder, Blobs.Reading blobs, FolderVisit visit, Warnings warnings, List<Version> missed) {
    private static final Logger LOG = LoggerFactory.getLogger(FolderWriter.class);
    private static final Obstacle EDITED = Obstacle.forbidden("it was edited meanwhile, and the edit stays");

    /** @param old the file that it replaces, as it was when the new one was written beside it */
    private record Ready(PendingWrite write, Optional<PosixFileAttributes> old) {}

    /** Returns false if it was interrupted, and should be run again. */
    boolean carryOut(List<PendingWrite> writes) {
        var deleted = writes.stream()
                .map(PendingWrite::version)
                .filter(version -> version.mode().isEmpty())
                .map(Version::path)
                .collect(Collectors.toSet());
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
        var late = waits.getOrDefault(true, List.of());
        late.stream()
                .map(write -> write.version().path())
                .filter(emptied::contains)
                .forEach(this::clearAway);
        carryOutTogether(late);
        return !Thread.currentThread().isInterrupted();
    }

    /** Writes every new file beside its target before it renames any, so that a full disk leaves the folder with none. */
    private void carryOutTogether(List<PendingWrite> writes) {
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
        for (var each : ready) {
            try {
                place(each);
            } catch (IOException e) {
                giveUp(each.write(), e);
            }
        }
        writes.stream().map(write -> write.version().path().parent()).distinct().forEach(this::flush);
    }

    private void clearAway(ProjectPath tree) {
        try {
            folder.removeEmptyTree(tree);
        } catch (IOException e) {
            LOG.debug("The write will find what is there", e);
        }
    }

    /** Empty if the folder has the version already. */
    private Optional<Ready> prepare(PendingWrite write) throws IOException {
        var path = write.version().path();
        if (write.version().folder().isPresent()) {
            Folder.setMode(
                    folder.enter(path), Folder.ITSELF, write.version().folder().get());
            return Optional.empty();
        }
        if (write.prepared()) {
            return folder.statFile(path.parent().child(FolderRules.temporaryName(path)))
                    .map(_ -> new Ready(write, Optional.empty()));
        }
        removeTemporary(path);
        var old = folder.statFile(path);
        if (old.isPresent() != write.oldSha256().isPresent()
                || old.map(Folder::modifiedNanos).orElse(0L) != write.oldModifiedNanos()) {
            if (sha256(path, old).equals(write.version().sha256())) {
                return Optional.empty();
            }
            throw new Obstacle.Met(EDITED);
        }
        var content = write.version().content();
        if (content.isPresent()) {
            var modes = visit.read(history -> history.folderModes(ProjectPath.withFolders(List.of(path.parent()))));
            fill(folder.enterOrMake(path.parent(), modes), temporary(path), content.get(), old);
        }
        return Optional.of(new Ready(write, old));
    }

    private void place(Ready ready) throws IOException {
        var version = ready.write().version();
        var path = version.path();
        // The last look comes directly before the file goes.
        if (!sha256(path, ready.old()).equals(ready.write().oldSha256())
                || !Folder.isUnchanged(ready.old(), folder.stat(path))) {
            throw new Obstacle.Met(EDITED);
        }
        var parent = folder.enter(path.parent());
        if (version.content().isPresent()) {
            parent.move(temporary(path), parent, Folder.name(path));
        } else {
            parent.deleteFile(Folder.name(path));
        }
    }

    private void giveUp(PendingWrite write, IOException failure) {
        var version = write.version();
        missed.add(version);
        var obstacle = Obstacle.of(failure);
        String retry = version.content().isPresent() ? ", which file_version_restore can bring in." : ".";
        warnings.about(
                version.path(),
                "could not be changed in the folder: " + obstacle.reason() + ".",
                (obstacle.details() + " The change is kept as version " + version.number() + retry).strip());
        try {
            removeTemporary(version.path());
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

    private Optional<String> sha256(ProjectPath path, Optional<PosixFileAttributes> file) throws IOException {
        return file.isEmpty() ? Optional.empty() : Optional.of(folder.sha256(path));
    }

    private void fill(
            SecureDirectoryStream<Path> parent, Path temporary, Content content, Optional<PosixFileAttributes> old)
            throws IOException {
        var mode = content.modeIsExact() || old.isPresent() ? new Mode(0600) : content.mode();
        var digest = Sha256.start();
        try (var source = new DigestInputStream(Channels.newInputStream(open(content)), digest);
                var target = (FileChannel) parent.newByteChannel(
                        temporary,
                        Set.of(CREATE_NEW, WRITE, NOFOLLOW_LINKS),
                        PosixFilePermissions.asFileAttribute(mode.permissions()))) {
            source.transferTo(Channels.newOutputStream(target));
            if (!Sha256.finish(digest).equals(content.sha256())) {
                throw new Obstacle.Met(Obstacle.forbidden("the version's stored content is damaged"));
            }
            if (old.isPresent()) {
                takeAfter(old.get(), parent, temporary);
            } else {
                Folder.giveToOwner(parent, temporary);
            }
            if (content.modeIsExact() || old.isPresent()) {
                Folder.setMode(
                        parent,
                        temporary,
                        content.over(old.map(file -> content.with(Folder.mode(file))))
                                .mode());
            }
            target.force(true);
        }
    }

    private SeekableByteChannel open(Content content) throws IOException {
        try {
            return blobs.open(content.sha256());
        } catch (BelljarException e) {
            throw new Obstacle.Met(new Obstacle(e.code(), "the version cannot be read", e.getMessage()));
        }
    }

    private static void takeAfter(PosixFileAttributes old, SecureDirectoryStream<Path> parent, Path temporary)
            throws IOException {
        var attributes = Folder.attributes(parent, temporary);
        var made = attributes.readAttributes();
        try {
            if (!made.owner().equals(old.owner())) {
                attributes.setOwner(old.owner());
            }
            if (!made.group().equals(old.group())) {
                attributes.setGroup(old.group());
            }
        } catch (IOException e) {
            throw new Obstacle.Met(Obstacle.forbidden("its owner or group could not be kept"));
        }
    }

    private static Path temporary(ProjectPath path) {
        return Path.of(FolderRules.temporaryName(path));
    }

    private void removeTemporary(ProjectPath path) throws IOException {
        try {
            folder.enter(path.parent()).deleteFile(temporary(path));
        } catch (NoSuchFileException e) {
            return;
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
