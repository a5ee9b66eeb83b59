package dev.belljar.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Content on its way into the store, for one commit and one thread. It waits in a folder named by the number of a lock
 * that this holds, so anyone can tell when a folder's owner has died. Closing drops whatever was not published.
 */
public final class Intake implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Intake.class);
    private static final int CHUNK = 1 << 16;
    private static final long FIRST_NUMBER = 1L << 60;

    public record Blob(String sha256, long size) {}

    private record Place(Path folder, Held lock) {}

    private final Blobs blobs;
    private final Path incoming;
    private final Locks locks;
    private final Map<String, Path> waiting = new HashMap<>();
    private @Nullable Place place;
    private byte[] buffer = new byte[0];
    private long added;

    Intake(Blobs blobs, Path incoming, Locks locks) {
        this.blobs = blobs;
        this.incoming = incoming;
        this.locks = locks;
    }

    /**
     * Reads a stream to its end. The answer is empty if it is over the limit.
     *
     * @throws IOException only from the stream
     */
    public Optional<Blob> add(InputStream content, ByteSize limit) throws IOException {
        var here = place();
        var file = here.folder().resolve(Long.toString(added++));
        var digest = Sha256.start();
        long size = 0;
        var channel = onDisk(() -> FileChannel.open(file, Set.of(CREATE_NEW, WRITE), Disk.PRIVATE_FILE));
        try {
            for (int count; size <= limit.bytes() && (count = content.readNBytes(buffer, 0, CHUNK)) > 0; ) {
                size += count;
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

    /** Waits for the disk to have all that was added. It comes before the transaction, to keep that short. */
    public void sync() {
        try {
            Disk.flush(waiting.values());
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    /** Moves those of the blobs that are waiting here into the store. Call it in the transaction that names them. */
    public void publish(Collection<String> hashes) {
        var shards = new HashSet<Path>();
        try {
            for (String sha256 : hashes) {
                var file = waiting.remove(sha256);
                if (file != null) {
                    var target = blobs.file(sha256);
                    var shard = Objects.requireNonNull(target.getParent());
                    if (shards.add(shard) && !Files.isDirectory(shard)) {
                        make(shard);
                    }
                    // Over any that is there, which mends one that has rotted.
                    Files.move(file, target, ATOMIC_MOVE);
                }
            }
            Disk.flush(shards);
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    @Override
    public void close() {
        if (place != null) {
            try (var _ = place.lock()) {
                Disk.remove(place.folder());
            } catch (IOException e) {
                LOG.warn("{} is left for the next start to remove", place.folder(), e);
            }
        }
    }

    static void sweep(Path incoming, List<String> names, Locks locks) throws IOException {
        for (String name : names) {
            var dead =
                    name.matches("1\\p{XDigit}{15}") ? locks.tryLock(Long.parseLong(name, 16)) : Optional.<Held>empty();
            if (dead.isPresent()) {
                try (var _ = dead.get()) {
                    Disk.remove(incoming.resolve(name));
                }
            }
        }
    }

    private static void make(Path folder) throws IOException {
        var parent = Objects.requireNonNull(folder.getParent());
        if (!Files.isDirectory(parent)) {
            make(parent);
        }
        Files.createDirectory(folder, Disk.PRIVATE_FOLDER);
        Disk.flush(parent);
    }

    private Place place() {
        if (place == null) {
            long number = ThreadLocalRandom.current().nextLong(FIRST_NUMBER, 2 * FIRST_NUMBER);
            var lock = locks.lock(() -> number, Instant.now(), () -> "Two writes drew the same number. Try again.");
            var folder = incoming.resolve(Long.toHexString(number));
            buffer = new byte[CHUNK];
            place = new Place(folder, lock);
            var _ = onDisk(() -> Files.createDirectories(folder, Disk.PRIVATE_FOLDER));
        }
        return place;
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
