package dev.belljar.store.disk;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A folder for passing files. It is named by the number of a lock that this holds, so anyone can tell when its owner has died. */
public final class ScratchFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ScratchFolder.class);
    private static final long FIRST_NUMBER = 1L << 60;

    private final Path folder;
    private final HeldLock lock;
    private final AtomicLong names = new AtomicLong();

    public ScratchFolder(Path parent, FileLocks locks) {
        long number = ThreadLocalRandom.current().nextLong(FIRST_NUMBER, 2 * FIRST_NUMBER);
        this.lock = locks.lock(() -> number, Instant.now(), () -> "Two writes drew the same number. Try again.");
        this.folder = parent.resolve(Long.toHexString(number));
        try {
            Files.createDirectories(folder, Disk.PRIVATE_FOLDER);
        } catch (IOException e) {
            lock.close();
            throw Disk.failure(e);
        }
    }

    /** Removes the folders whose owners have died. */
    public static void sweep(Path parent, FileLocks locks) {
        for (String name : Disk.hexNames(parent)) {
            var dead = name.matches("1\\p{XDigit}{15}")
                    ? locks.tryLock(Long.parseLong(name, 16))
                    : Optional.<HeldLock>empty();
            if (dead.isPresent()) {
                try (var _ = dead.get()) {
                    Disk.remove(parent.resolve(name));
                } catch (IOException e) {
                    throw Disk.failure(e);
                }
            }
        }
    }

    public Path newName() {
        return folder.resolve(Long.toString(names.getAndIncrement()));
    }

    @Override
    public void close() {
        try (lock) {
            Disk.remove(folder);
        } catch (IOException e) {
            LOG.warn("{} is left for the next start to remove", folder, e);
        }
    }
}
