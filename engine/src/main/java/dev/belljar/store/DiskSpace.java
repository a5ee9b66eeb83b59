package dev.belljar.store;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.DiskFailure;
import dev.belljar.store.disk.DiskFullException;
import dev.belljar.store.disk.DiskReserve;
import dev.belljar.store.sql.Database;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Whether the data directory's disk is full, what to tell the operator then, and who may use the {@link DiskReserve}. */
final class DiskSpace {
    private static final Pattern FULL = Pattern.compile("No space left|Dis[ck] quota exceeded|SQLITE_FULL");

    /** Room for a small commit. */
    private static final long PROBE = 256 << 10;

    /** How many pieces of the reserve this thread's work may use. */
    private static final ScopedValue<AtomicInteger> ALLOWANCE = ScopedValue.newInstance();

    private final Settings settings;
    private final RemedyText advice;
    private final DataDirectory data;
    private volatile @Nullable DiskReserve reserve;
    private volatile boolean keepsReserve;

    /** What the last content would have needed, if it was refused. Its own bytes are free again by then. */
    private volatile long lacking;

    DiskSpace(Settings settings, RemedyText advice) {
        this.advice = advice;
        this.settings = settings;
        this.data = new DataDirectory(settings.get(Options.DATA));
    }

    static <T> T allowing(int pieces, Supplier<T> work) {
        return ScopedValue.where(ALLOWANCE, new AtomicInteger(pieces)).call(work::get);
    }

    /** SQLite needs room even to be read, and so does its library. An upgrade logs whole tables. */
    Database open(Supplier<Database> opening) {
        try {
            return openIfRoom(opening);
        } catch (DiskFullException e) {
            if (!reserve().exists()) {
                throw e;
            }
            return lending(DiskReserve.PIECES, () -> openIfRoom(opening));
        }
    }

    /**
     * Runs work that is whole or nothing. If it finds the disk full and has an allowance, it is run again with that.
     *
     * @param compact gives back what the database's log holds
     */
    <T> T write(Supplier<T> work, Runnable compact) {
        try {
            return explaining(work);
        } catch (DiskFullException e) {
            int pieces = ALLOWANCE.isBound() ? ALLOWANCE.get().get() : 0;
            if (pieces == 0) {
                throw e;
            }
            return lending(pieces, () -> {
                // First too: once a failed attempt has filled the log, the database has no room to take that in.
                compact.run();
                try {
                    return explaining(work);
                } finally {
                    compact.run();
                }
            });
        }
    }

    <T> T explaining(Supplier<T> work) {
        try {
            return work.get();
        } catch (DiskFailure e) {
            throw explain(e);
        }
    }

    /** Call it while what was written still takes its space. */
    BelljarException explain(DiskFailure failure) {
        if (!isForWantOfSpace(failure)) {
            return failure;
        }
        return new DiskFullException(advise(failure.getMessage()), failure);
    }

    /** Space that comes free goes to the reserve before it goes to content. */
    void requireReserve() {
        try {
            reserve().fill();
        } catch (IOException e) {
            throw explain(new DiskFailure(e));
        }
    }

    /** A disk that is too full for it can still be read and pruned. */
    void tryReserve() {
        keepsReserve = true;
        try {
            reserve().fill();
        } catch (IOException | BelljarException e) {
            // The next write says why.
        }
    }

    /** Also where there has never been one, as in an older directory. One with no files has nothing to prune. */
    void reserveIfStoring() {
        if (reserve().exists()
                || !Disk.hexNames(data.path().resolve(DataDirectory.BLOBS)).isEmpty()) {
            tryReserve();
        }
    }

    /** One file that is larger than most of the disk does not make that full. */
    void noteRefused(long bytes) {
        lacking = Math.min(bytes + PROBE, 2 * reserve().size());
    }

    /** Content is published only once, so a transaction that has done so must not be run again. */
    void notePublishing() {
        lacking = 0;
        if (ALLOWANCE.isBound()) {
            ALLOWANCE.get().set(0);
        }
    }

    /** Throws while writes cannot be stored. */
    void check() {
        requireReserve();
        try {
            probe();
        } catch (IOException e) {
            throw explain(new DiskFailure(e));
        }
        if (lacking > 0 && data.path().toFile().getUsableSpace() < lacking) {
            throw new BelljarException(ErrorCode.UNAVAILABLE, advise("The last file could not be stored."));
        }
    }

    /** For after the database is closed, and has given back its side files. A prune may have made room too. */
    void close() {
        if (keepsReserve) {
            tryReserve();
        }
    }

    private Database openIfRoom(Supplier<Database> opening) {
        try {
            return opening.get();
        } catch (BelljarException e) {
            if (e.code() != ErrorCode.UNAVAILABLE || (!e.getMessage().contains("SQLITE_FULL") && hasRoom())) {
                throw e;
            }
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            // At worst the log has every page, and the tables grow.
            long mebibytes = 2 * data.database().toFile().length() / (1 << 20) + 2;
            throw new DiskFullException(
                    "The disk of --data is too full to open or upgrade the database: " + cause.getMessage()
                            + ". Nothing was changed. Free " + mebibytes
                            + " MiB on it, or move the database to another disk as docs/server.md says.",
                    e);
        }
    }

    private String advise(String failure) {
        String problem = failure + " The disk is full.";
        return settings.find(StorageOptions.BLOBS).isPresent()
                ? problem + " Free some space on it: files are kept in the bucket, so a prune frees little."
                : advice.forCaller(
                        problem,
                        "files prune --all --keep 1",
                        "removes all old versions and deleted files for good. Space is also freed by "
                                + QuotaException.ERASING + ".");
    }

    private <T> T lending(int pieces, Supplier<T> work) {
        keepsReserve = true;
        try (var _ = reserve().lend(pieces)) {
            return allowing(0, work);
        } catch (IOException e) {
            throw new DiskFailure(e);
        }
    }

    /** SQLite calls some of these an I/O error, and the system's words may be in another language. */
    private boolean isForWantOfSpace(DiskFailure failure) {
        return FULL.matcher(failure.getMessage()).find() || !hasRoom();
    }

    /** By a real write, since a user's quota does not show in the disk's figures. */
    private boolean hasRoom() {
        try {
            probe();
            return true;
        } catch (IOException e) {
            // One that is read-only, closed to this user or no directory is not full.
            return !Files.isDirectory(data.path()) || !Files.isWritable(data.path());
        }
    }

    private synchronized void probe() throws IOException {
        var name = data.path().resolve("probe-" + ThreadLocalRandom.current().nextLong(Long.MAX_VALUE));
        try (var file = FileChannel.open(name, Set.of(CREATE_NEW, WRITE, DELETE_ON_CLOSE), Disk.PRIVATE_FILE)) {
            DiskReserve.pad(file, PROBE);
        }
    }

    private DiskReserve reserve() {
        var known = reserve;
        if (known == null) {
            known = new DiskReserve(data);
            reserve = known;
        }
        return known;
    }
}
