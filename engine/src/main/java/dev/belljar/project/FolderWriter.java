package dev.belljar.project;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;

import dev.belljar.core.Sha256;
import dev.belljar.store.Blobs;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Brings committed versions into a real folder. It may be cut short anywhere, and run again. */
record FolderWriter(Folder folder, Blobs.Reading blobs, Warnings warnings) {
    private static final Obstacle EDITED = Obstacle.forbidden("it was edited meanwhile, and the edit stays");

    /** Returns whether each has had its turn. */
    boolean carryOut(List<PendingWrite> writes) {
        var touched = new TreeSet<ProjectPath>();
        for (var write : writes) {
            var version = write.version();
            try {
                carryOut(write);
                touched.add(version.path().parent());
            } catch (IOException e) {
                if (Thread.currentThread().isInterrupted()) {
                    warnings.add("The call was interrupted. The next one finishes the folder's update.");
                    return false;
                }
                var obstacle = Obstacle.of(e);
                warnings.about(
                        version.path(),
                        "could not be changed in the folder: " + obstacle.reason() + ".",
                        (obstacle.details() + " The change is kept as version " + version.number() + ".").strip());
            }
        }
        return touched.stream().allMatch(this::flush);
    }

    static Set<PosixFilePermission> executable(Set<PosixFilePermission> mode) {
        var wider = new HashSet<>(mode);
        if (wider.add(OWNER_EXECUTE)) {
            if (mode.contains(GROUP_READ)) {
                wider.add(GROUP_EXECUTE);
            }
            if (mode.contains(OTHERS_READ)) {
                wider.add(OTHERS_EXECUTE);
            }
        }
        return wider;
    }

    private void carryOut(PendingWrite write) throws IOException {
        var path = write.version().path();
        var content = write.version().content();
        var temporary = FileNames.toPath(FolderRules.temporaryName(path));
        removeLeftover(path, temporary);
        var old = folder.statFile(path);
        var oldSha256 = old.isEmpty() ? Optional.<String>empty() : Optional.of(folder.sha256(path));
        boolean expected = oldSha256.equals(write.oldSha256())
                && old.map(Folder::modifiedNanos).orElse(0L) == write.oldModifiedNanos();
        if (!expected) {
            if (oldSha256.equals(write.version().sha256())) {
                return;
            }
            throw new Obstacle.Met(EDITED);
        }
        if (content.isEmpty()) {
            requireUnchanged(path, old);
            folder.enter(path.parent()).deleteFile(Folder.name(path));
            return;
        }
        var parent = folder.enterOrMake(path.parent());
        try {
            fill(parent, temporary, content.get(), old);
            requireUnchanged(path, old);
            parent.move(temporary, parent, Folder.name(path));
        } catch (IOException | RuntimeException e) {
            removeLeftover(path, temporary);
            throw e;
        }
    }

    private void fill(
            SecureDirectoryStream<Path> parent, Path temporary, Content content, Optional<PosixFileAttributes> old)
            throws IOException {
        // A new file's mode is left to the umask. One that replaces another is private until it has the other's.
        String mode = old.isPresent() ? "rw-------" : content.executable() ? "rwxrwxrwx" : "rw-rw-rw-";
        var digest = Sha256.start();
        try (var source = new DigestInputStream(Channels.newInputStream(blobs.open(content.sha256())), digest);
                var target = (FileChannel) parent.newByteChannel(
                        temporary,
                        Set.of(CREATE_NEW, WRITE, NOFOLLOW_LINKS),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode)))) {
            source.transferTo(Channels.newOutputStream(target));
            if (!Sha256.finish(digest).equals(content.sha256())) {
                throw new Obstacle.Met(Obstacle.forbidden("the version's stored content is damaged"));
            }
            if (old.isPresent()) {
                takeAfter(old.get(), parent, temporary, content.executable());
            } else {
                Folder.giveToOwner(parent, temporary);
            }
            target.force(true);
        }
    }

    private static void takeAfter(
            PosixFileAttributes old, SecureDirectoryStream<Path> parent, Path temporary, boolean executable)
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
        var mode = executable ? executable(old.permissions()) : old.permissions();
        if (!made.permissions().equals(mode)) {
            attributes.setPermissions(mode);
        }
    }

    /** The last look, directly before the file goes. */
    private void requireUnchanged(ProjectPath path, Optional<PosixFileAttributes> old) throws IOException {
        if (!Folder.isUnchanged(old, folder.stat(path))) {
            throw new Obstacle.Met(EDITED);
        }
    }

    private void removeLeftover(ProjectPath path, Path temporary) throws IOException {
        try {
            folder.enter(path.parent()).deleteFile(temporary);
        } catch (NoSuchFileException e) {
            return;
        }
    }

    private boolean flush(ProjectPath path) {
        try {
            folder.flush(path);
        } catch (IOException e) {
            // Some file systems cannot, and a folder that has gone need not.
            return !Thread.currentThread().isInterrupted();
        }
        return true;
    }
}
