package dev.belljar.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.store.sql.BlobReaders;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/**
 * Content in files of the data directory. A blob is added or removed only inside a write transaction, so none goes
 * between its arrival and the row that names it.
 */
record BlobFolder(Store store, DataDirectory data, BlobReaders readers, Consumer<Handle> stillInFolder)
        implements BlobStorage {
    @Override
    public Delivery deliver(Map<String, Path> files) {
        try {
            Disk.flush(files.values());
        } catch (IOException e) {
            throw Disk.failure(e);
        }
        return new Delivery() {
            @Override
            public void publish(Handle transaction, Collection<String> hashes) {
                stillInFolder.accept(transaction);
                moveIn(files, hashes);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public SeekableByteChannel open(String sha256) {
        try {
            return FileChannel.open(data.blob(sha256));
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
    public void expect(Collection<String> hashes) {}

    @Override
    public InputStream inspect(String sha256) throws IOException {
        return data.openBlob(sha256);
    }

    @Override
    public void check() {}

    @Override
    public String place(String sha256) {
        return DataDirectory.blobName(sha256);
    }

    @Override
    public SweepResult sweep(BiFunction<Handle, String, Set<String>> named) {
        // One at a time, or another sweep could remove a row that this one's readers rely on.
        try (var _ = store.lock("sweep", "Another prune is going on. Try again when it has ended.")) {
            return eachUnused(named, (shard, unused) -> {
                readers.outwait();
                return store.transaction(handle -> {
                    try (var _ = lockNames()) {
                        unused.removeAll(named.apply(handle, shard));
                        var removed = weigh(shard, unused);
                        remove(folder().resolve(shard), unused);
                        return removed;
                    }
                });
            });
        }
    }

    @Override
    public SweepResult measure(BiFunction<Handle, String, Set<String>> named) {
        return eachUnused(named, this::weigh);
    }

    @Override
    public void close() {}

    private SweepResult eachUnused(
            BiFunction<Handle, String, Set<String>> named, BiFunction<String, Set<String>, SweepResult> action) {
        var swept = SweepResult.NOTHING;
        for (String shard : Disk.hexNames(folder())) {
            var unused = new HashSet<>(Disk.hexNames(folder().resolve(shard)));
            unused.removeAll(store.read(handle -> named.apply(handle, shard)));
            if (!unused.isEmpty()) {
                swept = swept.plus(action.apply(shard, unused));
            }
        }
        return swept;
    }

    private SweepResult weigh(String shard, Set<String> names) {
        return SweepResult.of(names.stream()
                .map(name -> folder().resolve(shard).resolve(name).toFile().length())
                .toList());
    }

    private Path folder() {
        return data.path().resolve(DataDirectory.BLOBS);
    }

    /** PostgreSQL can end a sweep's transaction while the sweep goes on, and would then let a writer in beside it. */
    private HeldLock lockNames() {
        return store.isShared() ? store.lock("blobs", "A prune has stalled. Try again when it has ended.") : () -> {};
    }

    private void moveIn(Map<String, Path> files, Collection<String> hashes) {
        var shards = new HashSet<Path>();
        try {
            try (var _ = lockNames()) {
                for (String sha256 : hashes) {
                    var target = data.blob(sha256);
                    var shard = Objects.requireNonNull(target.getParent());
                    if (shards.add(shard) && !Files.isDirectory(shard)) {
                        make(shard);
                    }
                    // Over any that is there, which mends one that has rotted.
                    Files.move(Objects.requireNonNull(files.get(sha256)), target, ATOMIC_MOVE);
                }
            }
            Disk.flush(shards);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    private static void make(Path folder) throws IOException {
        var parent = Objects.requireNonNull(folder.getParent());
        if (!Files.isDirectory(parent)) {
            make(parent);
        }
        Files.createDirectories(folder, Disk.PRIVATE_FOLDER);
        Disk.flush(parent);
    }

    private static void remove(Path shard, Set<String> names) {
        try {
            for (String name : names) {
                Files.deleteIfExists(shard.resolve(name));
            }
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }
}
