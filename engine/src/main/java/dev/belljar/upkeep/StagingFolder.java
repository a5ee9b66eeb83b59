package dev.belljar.upkeep;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.FileLocks;
import dev.belljar.store.disk.HeldLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A private folder in which a backup takes shape, beside its target. It is locked, so a dead owner's can be told. */
record StagingFolder(Path folder, HeldLock lock) implements AutoCloseable {
    private static final String PREFIX = ".belljar-backup-";
    private static final String LOCK = "lock";

    /** Made once the lock is held. */
    private static final String WORK = "work";

    /** The parent is named by its real path. What killed backups left there is removed. */
    static StagingFolder in(Path parent) throws IOException {
        var own = Files.createTempDirectory(parent, PREFIX, Disk.PRIVATE_FOLDER);
        var lock = new FileLocks(own.resolve(LOCK)).tryLock(0).orElseThrow(() -> new IOException("its lock is taken"));
        var stagingFolder = new StagingFolder(own.resolve(WORK), lock);
        try {
            Files.createDirectory(stagingFolder.folder(), Disk.PRIVATE_FOLDER);
            sweep(parent, own);
            return stagingFolder;
        } catch (IOException | RuntimeException e) {
            stagingFolder.close();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            Disk.removeTree(folder);
            Disk.removeTree(folder.resolveSibling(""));
        }
    }

    private static void sweep(Path parent, Path own) throws IOException {
        try (var others = Files.newDirectoryStream(parent, PREFIX + "*")) {
            for (var other : others) {
                if (Files.isDirectory(other, NOFOLLOW_LINKS)
                        && Files.isDirectory(other.resolve(WORK), NOFOLLOW_LINKS)
                        && Files.getOwner(other, NOFOLLOW_LINKS).equals(Files.getOwner(own))) {
                    var free = new FileLocks(other.resolve(LOCK)).tryLock(0);
                    if (free.isPresent()) {
                        new StagingFolder(other.resolve(WORK), free.get()).close();
                    }
                }
            }
        } catch (IOException | RuntimeException e) {
            // Another backup has just removed the same one, or the folder takes files but cannot be listed.
        }
    }
}
