package dev.belljar.store.sql;

import dev.belljar.store.disk.FileLocks;
import dev.belljar.store.disk.HeldLock;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;

/** The readers of one data directory. Each holds one of a fixed set of locks. */
public record SlotReaders(FileLocks locks) implements BlobReaders {
    private static final int SLOTS = 4096;

    @Override
    public HeldLock enter() {
        return locks.lock(
                () -> ThreadLocalRandom.current().nextInt(SLOTS),
                Instant.now().plus(PATIENCE),
                () -> "Too many files are being read at once. Try again shortly.");
    }

    @Override
    public void outwait() {
        var deadline = Instant.now().plus(PATIENCE);
        if (locks.areFree(SLOTS)) {
            return;
        }
        for (int slot = 0; slot < SLOTS; slot++) {
            long number = slot;
            FileLocks.await(() -> locks.tryLock(number), deadline, BlobReaders::stillReading)
                    .close();
        }
    }
}
