package dev.belljar.store;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Sha256;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.DiskFailure;
import dev.belljar.store.disk.DiskFullException;
import dev.belljar.store.disk.ScratchFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Content on its way into the store, for one commit and one thread. Closing drops whatever was not published. */
public final class BlobIntake implements AutoCloseable {
    private static final int CHUNK = 1 << 16;

    public record Blob(String sha256, long size) {}

    private final BlobStorage storage;
    private final DiskSpace space;
    private final Supplier<ScratchFolder> places;
    private final Runnable afterCommit;
    private final Map<String, Path> waiting = new HashMap<>();
    private @Nullable ScratchFolder place;
    private BlobStorage.@Nullable Delivery delivery;
    private byte[] buffer = new byte[0];
    private long written;
    private boolean hasPublished;

    BlobIntake(BlobStorage storage, DiskSpace space, Supplier<ScratchFolder> places, Runnable afterCommit) {
        this.space = space;
        this.afterCommit = afterCommit;
        this.storage = storage;
        this.places = places;
    }

    /**
     * Reads a stream to its end. The answer is empty if it is over the limit.
     *
     * @throws IOException only from the stream
     */
    public Optional<Blob> add(InputStream content, ByteSize limit) throws IOException {
        try {
            return receive(content, limit);
        } catch (DiskFailure e) {
            var refusal = space.explain(e);
            if (refusal instanceof DiskFullException) {
                space.noteRefused(written);
            }
            throw refusal;
        }
    }

    private Optional<Blob> receive(InputStream content, ByteSize limit) throws IOException {
        var file = newName();
        var digest = Sha256.start();
        long size = 0;
        var channel = onDisk(() -> FileChannel.open(file, Set.of(CREATE_NEW, WRITE), Disk.PRIVATE_FILE));
        try {
            for (int count; size <= limit.bytes() && (count = content.readNBytes(buffer, 0, CHUNK)) > 0; ) {
                size += count;
                written += count;
                digest.update(buffer, 0, count);
                for (var rest = ByteBuffer.wrap(buffer, 0, count); rest.hasRemaining(); ) {
                    var _ = onDisk(() -> channel.write(rest));
                }
            }
        } finally {
            var _ = onDisk(() -> {
                channel.close();
                return file;
            });
        }
        String sha256 = Sha256.finish(digest);
        if (size > limit.bytes() || waiting.putIfAbsent(sha256, file) != null) {
            var _ = onDisk(() -> Files.deleteIfExists(file));
        }
        return size > limit.bytes() ? Optional.empty() : Optional.of(new Blob(sha256, size));
    }

    /** Reads back something that was added and is not yet published. */
    public FileChannel open(String sha256) {
        return onDisk(() -> FileChannel.open(Objects.requireNonNull(waiting.get(sha256))));
    }

    /** An empty file with no name, which lasts until the caller closes it. */
    public FileChannel scratchFile() {
        var options = Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        return space.explaining(() -> onDisk(() -> FileChannel.open(newName(), options, Disk.PRIVATE_FILE)));
    }

    /** Waits until all that was added is safe from a crash. It comes once, before the transaction, to keep that short. */
    public void sync() {
        if (!waiting.isEmpty()) {
            delivery = space.explaining(() -> storage.deliver(Map.copyOf(waiting)));
        }
    }

    /** Puts those of the blobs that are waiting here into the store. Call it in the transaction that names them. */
    public void publish(Handle transaction, Collection<String> hashes) {
        var here =
                hashes.stream().filter(sha256 -> waiting.remove(sha256) != null).toList();
        if (!here.isEmpty()) {
            space.notePublishing();
            Objects.requireNonNull(delivery, "sync comes first").publish(transaction, here);
            hasPublished = true;
        }
    }

    @Override
    public void close() {
        try (var _ = delivery) {
            if (place != null) {
                place.close();
            }
            if (hasPublished) {
                afterCommit.run();
            }
        }
    }

    private Path newName() {
        if (place == null) {
            space.requireReserve();
            place = places.get();
            buffer = new byte[CHUNK];
        }
        return place.newName();
    }

    private interface DiskWork<T> {
        T run() throws IOException;
    }

    /** Keeps a failure of the disk apart from one of the stream. */
    private static <T> T onDisk(DiskWork<T> work) {
        try {
            return work.run();
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }
}
