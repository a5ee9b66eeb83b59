package dev.belljar.store.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Numbered locks among all threads and processes, each a byte of one empty file. The kernel frees a dead owner's. */
public final class FileLocks {
    private static final Duration PAUSE = Duration.ofMillis(2);

    /** Closing any descriptor of a file drops all of a process's locks on it, so a JVM has only one. */
    private static final Map<Path, Shared> OPEN = new HashMap<>();

    private static final class Shared {
        final FileChannel channel;
        int held;

        Shared(Path file) throws IOException {
            this.channel = FileChannel.open(file, Set.of(CREATE, READ, WRITE), Disk.PRIVATE_FILE);
        }
    }

    /** A JVM can lock a byte only once, so its sharers are counted here. */
    private static final Map<Place, Sharers> SHARERS = new HashMap<>();

    private record Place(Path file, long number) {}

    private record Sharers(HeldLock lock, int count) {}

    private final Path file;

    /** The file is named by its real path. */
    public FileLocks(Path file) {
        this.file = file;
    }

    /** Those of a data directory whose store has been opened. */
    public static FileLocks ofData(Path directory) {
        try {
            return new DataDirectory(directory).locks();
        } catch (IOException e) {
            throw Disk.failure(e);
        }
    }

    public Optional<HeldLock> tryLock(long number) {
        return tryLock(number, 1, false);
    }

    /** Any number may share a lock, while nobody has it from {@link #tryLock}. */
    Optional<HeldLock> tryShare(long number) {
        var place = new Place(file, number);
        synchronized (OPEN) {
            var others = SHARERS.get(place);
            var lock = others == null ? tryLock(number, 1, true) : Optional.of(others.lock());
            return lock.map(held -> {
                SHARERS.put(place, new Sharers(held, others == null ? 1 : others.count() + 1));
                var left = new AtomicBoolean();
                return () -> {
                    if (!left.getAndSet(true)) {
                        leave(place);
                    }
                };
            });
        }
    }

    private static void leave(Place place) {
        synchronized (OPEN) {
            var all = Objects.requireNonNull(SHARERS.remove(place));
            if (all.count() == 1) {
                all.lock().close();
            } else {
                SHARERS.put(place, new Sharers(all.lock(), all.count() - 1));
            }
        }
    }

    /** Whether there was a moment when none of the numbers below this one was held. */
    public boolean areFree(long count) {
        var all = tryLock(0, count, false);
        all.ifPresent(HeldLock::close);
        return all.isPresent();
    }

    /** It never blocks: a thread that is interrupted while it waits in the kernel would close the shared channel. */
    private Optional<HeldLock> tryLock(long first, long count, boolean sharing) {
        synchronized (OPEN) {
            try {
                var shared = OPEN.get(file);
                if (shared == null) {
                    shared = new Shared(file);
                    OPEN.put(file, shared);
                }
                return tryLock(shared, first, count, sharing);
            } catch (IOException e) {
                throw Disk.failure(e);
            }
        }
    }

    /** Takes the first free one of the numbers offered. */
    public HeldLock lock(LongSupplier numbers, Instant deadline, Supplier<String> whyBusy) {
        return await(
                () -> tryLock(numbers.getAsLong()),
                deadline,
                () -> new BelljarException(ErrorCode.BUSY, whyBusy.get()));
    }

    public static HeldLock await(
            Supplier<Optional<HeldLock>> attempt, Instant deadline, Supplier<BelljarException> refusal) {
        while (true) {
            var held = attempt.get();
            if (held.isPresent()) {
                return held.get();
            }
            if (Instant.now().isAfter(deadline) || Thread.currentThread().isInterrupted()) {
                throw refusal.get();
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }

    private Optional<HeldLock> tryLock(Shared shared, long first, long count, boolean sharing) throws IOException {
        try {
            var lock = shared.channel.tryLock(first, count, sharing);
            if (lock == null) {
                return Optional.empty();
            }
            shared.held++;
            return Optional.of(() -> release(shared, lock));
        } catch (OverlappingFileLockException e) {
            return Optional.empty();
        } finally {
            closeIfIdle(shared);
        }
    }

    private void release(Shared shared, FileLock lock) {
        synchronized (OPEN) {
            try {
                if (lock.isValid()) {
                    shared.held--;
                    lock.release();
                    closeIfIdle(shared);
                }
            } catch (IOException e) {
                throw Disk.failure(e);
            }
        }
    }

    private void closeIfIdle(Shared shared) throws IOException {
        if (shared.held == 0) {
            OPEN.remove(file);
            shared.channel.close();
        }
    }
}
