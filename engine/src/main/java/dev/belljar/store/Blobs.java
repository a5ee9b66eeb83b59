package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import org.jdbi.v3.core.Handle;

/**
 * Content, in files named by their SHA-256.
 *
 * <p>A blob is added or removed only inside a write transaction, so none goes between its arrival and the row that
 * names it. A reader holds one of a fixed set of slots, and a sweep sees each slot free once before it removes
 * anything, so none goes between the reading of a row and the opening of its blob.
 */
public final class Blobs {
    private static final int READER_SLOTS = 4096;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** While this is open, every blob that the database named at any time since it was opened can be read. */
    public final class Reading implements AutoCloseable {
        private final Held slot;

        private Reading(Held slot) {
            this.slot = slot;
        }

        /** The channel stays good after the reading is closed. */
        public SeekableByteChannel open(String sha256) {
            try {
                return FileChannel.open(file(sha256));
            } catch (NoSuchFileException e) {
                throw new BelljarException(
                        ErrorCode.INTERNAL,
                        "The stored content " + sha256 + " is missing from the data directory. `belljar fsck --repair"
                                + " --from BACKUP` puts it back.",
                        e);
            } catch (IOException e) {
                throw Disk.failure(e);
            }
        }

        @Override
        public void close() {
            slot.close();
        }
    }

    private final Store store;
    private final Path folder;
    private final Path incoming;
    private final Locks locks;

    Blobs(Store store, Path directory, Locks locks) {
        this.store = store;
        this.folder = directory.resolve(DataDirectory.BLOBS);
        this.incoming = directory.resolve(DataDirectory.INCOMING);
        this.locks = locks;
    }

    public Reading reading() {
        return new Reading(locks.lock(
                () -> ThreadLocalRandom.current().nextInt(READER_SLOTS),
                Instant.now().plus(PATIENCE),
                () -> "Too many files are being read at once. Try again shortly."));
    }

    public Intake intake() {
        return new Intake(this, incoming, locks);
    }

    /**
     * Removes every blob that nothing names, and what dead processes left half written.
     *
     * @param named gives the hashes in use that begin with two given digits
     */
    public void sweep(BiFunction<Handle, String, Set<String>> named) {
        // One at a time, or another sweep could remove a row that this one's readers rely on.
        try (var _ = store.lock("sweep", "Another prune is going on. Try again when it has ended.")) {
            sweepIncoming();
            for (String shard : names(folder)) {
                var unused = new HashSet<>(names(folder.resolve(shard)));
                unused.removeAll(store.read(handle -> named.apply(handle, shard)));
                if (!unused.isEmpty()) {
                    outwaitReaders();
                    var _ = store.transaction(handle -> {
                        unused.removeAll(named.apply(handle, shard));
                        return remove(shard, unused);
                    });
                }
            }
        }
    }

    void sweepIncoming() {
        try {
            Intake.sweep(incoming, names(incoming), locks);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    Path file(String sha256) {
        return folder.resolveSibling(DataDirectory.blobName(sha256));
    }

    private void outwaitReaders() {
        var deadline = Instant.now().plus(PATIENCE);
        if (locks.areFree(READER_SLOTS)) {
            return;
        }
        for (int slot = 0; slot < READER_SLOTS; slot++) {
            long number = slot;
            locks.lock(
                            () -> number,
                            deadline,
                            () ->
                                    "The versions are removed, but runs or a backup are still reading their content, so its space is"
                                            + " not free yet. Try again shortly.")
                    .close();
        }
    }

    private int remove(String shard, Set<String> names) {
        try {
            for (String name : names) {
                Files.deleteIfExists(folder.resolve(shard).resolve(name));
            }
            return names.size();
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    /** Only those that Belljar could have made: a file manager may have left its own. */
    private static List<String> names(Path folder) {
        var names = new ArrayList<String>();
        try (var entries = Files.newDirectoryStream(folder, "[0-9a-f][0-9a-f]*")) {
            entries.forEach(entry -> names.add(String.valueOf(entry.getFileName())));
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw Disk.failure(e);
        }
        return names;
    }
}
