package dev.belljar.upkeep;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Text;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;

/**
 * Where a backup goes.
 *
 * @param folder by its real path
 */
record BackupTarget(Path folder, String name, boolean mayReplace) {
    /** In a folder that is named by itself, the backup is called after its time. */
    static BackupTarget of(Path given, Path data, boolean mayReplace, Instant now) throws IOException {
        var path = Files.isDirectory(given) ? given.resolve("belljar-" + stamp(now) + ".tar") : given;
        var parent = path.toAbsolutePath().resolveSibling("");
        if (!Files.isDirectory(parent)) {
            throw invalid("The folder " + Text.quote(parent.toString()) + " does not exist.");
        }
        var target = new BackupTarget(parent.toRealPath(), String.valueOf(path.getFileName()), mayReplace);
        // By identity, since a bind mount gives the directory a second real path.
        for (var above = target.folder(); above != null; above = above.getParent()) {
            if (Files.isSameFile(above, data)) {
                throw invalid("A backup cannot lie inside the data directory, with which it would be lost.");
            }
        }
        if (Disk.isTaken(target.file()) && !Files.isRegularFile(target.file(), NOFOLLOW_LINKS)) {
            throw invalid(Text.quote(path.toString()) + " is a link or a device. Name a regular file or a folder.");
        }
        if (Disk.isTaken(target.file()) && !mayReplace) {
            throw target.taken();
        }
        return target;
    }

    Path file() {
        return folder.resolve(name);
    }

    /** For a backup of damaged data: an earlier one may have the only sound copy of what this one lacks. */
    BackupTarget sparingAnEarlierOne(Instant now) {
        return Disk.isTaken(file()) ? new BackupTarget(folder, name + ".damaged-" + stamp(now), false) : this;
    }

    /** Gives a finished file of the same file system this name. */
    void publish(Path finished) throws IOException {
        try {
            if (mayReplace) {
                Files.move(finished, file(), ATOMIC_MOVE);
            } else {
                publishAsNew(finished);
            }
        } catch (FileAlreadyExistsException e) {
            throw taken();
        }
        Disk.flush(folder);
    }

    /** Unlike a rename, a link fails if the name has been taken meanwhile. Not every file system has links. */
    private void publishAsNew(Path finished) throws IOException {
        try {
            Files.createLink(file(), finished);
        } catch (FileSystemException | UnsupportedOperationException e) {
            Files.move(finished, file());
        }
    }

    private BelljarException taken() {
        return new BelljarException(
                ErrorCode.CONFLICT,
                Text.quote(file().toString()) + " exists. Name another file, or pass --force to replace it.");
    }

    private static String stamp(Instant time) {
        return time.toString().replaceAll("[-:]|\\.\\d+", "");
    }

    private static BelljarException invalid(String message) {
        return new BelljarException(ErrorCode.INVALID_ARGUMENT, message + " No backup was made.");
    }
}
