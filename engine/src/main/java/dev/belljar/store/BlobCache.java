package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.ScratchFolder;
import dev.belljar.store.sql.ConnectionPool;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** This process's copies of content that is kept elsewhere. A name is a hash, so a copy is never out of date. */
final class BlobCache implements AutoCloseable {
    /** How long an unused copy stays, which is also how long erased content may outlive its erasure here. */
    private static final Duration LIFETIME = Duration.ofMinutes(10);

    private static final Duration TIDY_EVERY = Duration.ofSeconds(30);

    /** Copies that are open cannot make way, and may take this much even of a smaller cache. */
    private static final ByteSize MOST_OPEN = ByteSize.mebibytes(8192);

    private static final long LEAST_WEIGHT = 16 << 10;

    interface Filler {
        void fill(Path file) throws IOException;
    }

    private static final class Copy {
        final Path file;
        final long weight;
        final ReentrantLock filling = new ReentrantLock();
        /** Why the last try to fill it failed, if that was the fault of where it comes from. */
        volatile Optional<BelljarException> failure = Optional.empty();

        volatile boolean whole;
        boolean unwanted;
        int users;
        long lastUsed;

        Copy(Path file, long size) {
            this.file = file;
            this.weight = Math.max(size, LEAST_WEIGHT);
        }
    }

    private final long room;
    private final Supplier<ScratchFolder> folders;
    private final Map<String, Copy> copies = new LinkedHashMap<>(16, 0.75f, true);
    private Optional<ScratchFolder> folder = Optional.empty();
    private long weight;
    private boolean closed;

    BlobCache(ByteSize room, Supplier<ScratchFolder> folders) {
        this.room = room.bytes();
        this.folders = folders;
    }

    /** How many bytes may be fetched ahead of their use without pushing each other out. */
    long roomAhead() {
        return room / 2;
    }

    ByteSize roomForOpen() {
        return new ByteSize(Math.max(room, MOST_OPEN.bytes()));
    }

    synchronized boolean has(String sha256) {
        var copy = copies.get(sha256);
        return copy != null && copy.whole;
    }

    /** Empty if there is no copy. */
    Optional<SeekableByteChannel> open(String sha256) throws IOException {
        Copy copy;
        synchronized (this) {
            copy = copies.get(sha256);
            if (copy == null || !copy.whole) {
                return Optional.empty();
            }
            copy.users++;
        }
        return Optional.of(open(sha256, copy, _ -> {}));
    }

    /** Makes the copy if need be. Those who want it meanwhile wait for that. */
    SeekableByteChannel open(String sha256, long size, Filler filler) throws IOException {
        return open(sha256, reserve(sha256, size), filler);
    }

    synchronized void forget(String sha256) {
        var copy = copies.get(sha256);
        if (copy != null) {
            copy.unwanted = true;
            dropIfUnwanted(sha256, copy);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        folder.ifPresent(ScratchFolder::close);
    }

    private SeekableByteChannel open(String sha256, Copy copy, Filler filler) throws IOException {
        var before = copy.failure;
        copy.filling.lock();
        try {
            if (!copy.whole) {
                // Those who waited for a try share its failure. Else each in turn would wait out a store that hangs.
                if (!copy.failure.equals(before)) {
                    var failure = copy.failure.orElseThrow();
                    throw new BelljarException(failure.code(), failure.getMessage(), failure);
                }
                fill(copy, filler);
            }
            return lend(FileChannel.open(copy.file), () -> release(sha256, copy));
        } catch (IOException | RuntimeException e) {
            copy.whole = false;
            release(sha256, copy);
            throw e;
        } finally {
            copy.filling.unlock();
        }
    }

    private static void fill(Copy copy, Filler filler) throws IOException {
        Files.deleteIfExists(copy.file);
        try {
            filler.fill(copy.file);
            copy.whole = true;
        } catch (BelljarException e) {
            if (e.code() == ErrorCode.UNAVAILABLE && !Thread.currentThread().isInterrupted()) {
                copy.failure = Optional.of(e);
            }
            throw e;
        }
    }

    private synchronized Copy reserve(String sha256, long size) {
        if (closed) {
            throw ConnectionPool.stopping();
        }
        var copy = copies.get(sha256);
        if (copy == null) {
            if (folder.isEmpty()) {
                folder = Optional.of(folders.get());
                tidy();
            }
            copy = new Copy(folder.orElseThrow().newName(), size);
            makeWay(room - copy.weight);
            if (weight > 0 && weight + copy.weight > roomForOpen().bytes()) {
                throw new BelljarException(
                        ErrorCode.BUSY, "Too many large files are being read at once. Try again shortly.");
            }
            copies.put(sha256, copy);
            weight += copy.weight;
        }
        copy.users++;
        return copy;
    }

    private synchronized void release(String sha256, Copy copy) {
        copy.users--;
        copy.lastUsed = System.nanoTime();
        dropIfUnwanted(sha256, copy);
        makeWay(room);
    }

    private void dropIfUnwanted(String sha256, Copy copy) {
        if (copy.users == 0 && (copy.unwanted || !copy.whole)) {
            copies.remove(sha256);
            delete(copy);
        }
    }

    /** The least recently used go first. */
    private void makeWay(long most) {
        for (var each = copies.values().iterator(); weight > most && each.hasNext(); ) {
            var copy = each.next();
            if (copy.users == 0) {
                each.remove();
                delete(copy);
            }
        }
    }

    private synchronized void tidy() {
        if (closed) {
            return;
        }
        long now = System.nanoTime();
        for (var each = copies.values().iterator(); each.hasNext(); ) {
            var copy = each.next();
            if (copy.users == 0
                    && now - copy.lastUsed > LIFETIME.minus(TIDY_EVERY).toNanos()) {
                each.remove();
                delete(copy);
            }
        }
        CompletableFuture.delayedExecutor(TIDY_EVERY.toSeconds(), TimeUnit.SECONDS, Thread::startVirtualThread)
                .execute(this::tidy);
    }

    private void delete(Copy copy) {
        weight -= copy.weight;
        // One that stays goes with the folder.
        var _ = copy.file.toFile().delete();
    }

    private static SeekableByteChannel lend(FileChannel file, Runnable giveBack) {
        return new LentChannel(file, () -> {
            try (file) {
                giveBack.run();
            }
        });
    }
}
