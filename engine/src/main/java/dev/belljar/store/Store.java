package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/** What Belljar keeps. Nothing is touched before first use. Many threads and many processes may share one directory. */
public final class Store implements AutoCloseable {

    private static final Duration LOCK_PATIENCE = Duration.ofMinutes(2);

    /** Named locks lie above the readers' slots and below the intakes' numbers. */
    private static final long FIRST_NAMED_LOCK = 1L << 48;

    private final Path directory;
    private final boolean upgrades;
    private final Map<String, Semaphore> turns = new ConcurrentHashMap<>();
    private @Nullable Held use;
    private @Nullable Database database;
    private @Nullable Locks locks;
    private @Nullable Blobs blobs;
    private boolean closed;

    public Store(Path directory) {
        this(directory, true);
    }

    private Store(Path directory, boolean upgrades) {
        this.directory = directory;
        this.upgrades = upgrades;
    }

    /** A store that neither upgrades nor tidies its directory, which an older Belljar may be serving. */
    public static Store asItIs(Path directory) {
        return new Store(directory, false);
    }

    /** The database as a file, for those who copy or check it. */
    public DatabaseFile file() {
        return new DatabaseFile(this);
    }

    /** Makes or upgrades the directory now, so that a fault in it shows at start and not in some later call. */
    public void open() {
        var _ = database();
    }

    /** Runs queries against one snapshot, which holds all that any process has committed. It cannot write. */
    public <T> T read(Function<Handle, T> queries) {
        return using(open -> open.read(queries));
    }

    /** Runs the work alone among writers. When this returns, all of it is on disk; if the work throws, none is. */
    public <T> T transaction(Function<Handle, T> work) {
        return using(open -> open.transaction(work));
    }

    /** Like {@link #transaction}, but it does not wait for the disk: a power cut may lose it, whole. */
    public <T> T hastyTransaction(Function<Handle, T> work) {
        return using(open -> open.hastyTransaction(work));
    }

    /** Leaves nothing of removed rows in the database's files. */
    public void scrub() {
        if (!using(Database::emptyLog)) {
            throw new BelljarException(
                    ErrorCode.BUSY, "It is erased, but the database's log was in use and still has traces. Try again.");
        }
    }

    public synchronized Blobs blobs() {
        if (blobs == null) {
            blobs = new Blobs(this, directory, locks());
            if (upgrades) {
                blobs.sweepIncoming();
            }
        }
        return blobs;
    }

    /**
     * Waits until no other thread or process holds the lock of this name. Use a fixed few names.
     *
     * @param whyBusy the refusal's message, if that takes too long
     */
    public Held lock(String name, String whyBusy) {
        long number = FIRST_NAMED_LOCK + Long.parseLong(Sha256.of(name).substring(0, 11), 16);
        var deadline = Instant.now().plus(LOCK_PATIENCE);
        // Threads take turns in order; only processes have to poll.
        var turn = turns.computeIfAbsent(name, _ -> new Semaphore(1, true));
        try {
            if (!turn.tryAcquire(LOCK_PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                throw new BelljarException(ErrorCode.BUSY, whyBusy);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BelljarException(ErrorCode.BUSY, whyBusy, e);
        }
        try {
            var held = locks().lock(() -> number, deadline, () -> whyBusy);
            return () -> {
                try {
                    held.close();
                } finally {
                    turn.release();
                }
            };
        } catch (RuntimeException e) {
            turn.release();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (database != null) {
            database.close();
        }
        if (use != null) {
            use.close();
        }
    }

    static BelljarException stopping() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "Belljar is stopping, and its database is closed.");
    }

    <T> T using(Function<Database, T> work) {
        try {
            return work.apply(database());
        } catch (JdbiException e) {
            // Jdbi's own message quotes the statement with its arguments.
            String cause = e.getCause() instanceof SQLException sql ? " " + sql.getMessage() : "";
            if (Database.mayPass(e)) {
                throw Disk.failure(new IOException(cause.strip(), e));
            }
            throw new BelljarException(ErrorCode.INTERNAL, "The database failed." + cause, e);
        }
    }

    private synchronized Locks locks() {
        // First, so that nothing is done beside a database of a newer format, or amid a restore.
        var _ = database();
        if (locks == null) {
            try {
                locks = new DataDirectory(directory).locks();
            } catch (IOException e) {
                throw Disk.failure(e);
            }
        }
        return locks;
    }

    private synchronized Database database() {
        if (closed) {
            throw stopping();
        }
        if (database == null) {
            try {
                database = openInUse();
            } catch (FileAlreadyExistsException e) {
                throw unusable(e.getFile() + " is not a directory", e);
            } catch (IOException | JdbiException e) {
                throw unusable(e.getCause() instanceof SQLException sql ? sql.toString() : e.toString(), e);
            }
        }
        return database;
    }

    /** A store that could not be opened holds nothing, so that its directory can be restored. */
    private Database openInUse() throws IOException {
        var data = new DataDirectory(directory);
        var held = data.use();
        try {
            boolean isNew = upgrades && data.isNew();
            var file = privateFile();
            NativeLibrary.load(directory);
            var opened = Database.open(file, upgrades);
            if (isNew) {
                data.markUsed();
            }
            use = held;
            return opened;
        } catch (IOException | RuntimeException e) {
            held.close();
            throw e;
        }
    }

    /** SQLite gives its side files the mode of this one, so all are private even in a directory that is not. */
    private Path privateFile() throws IOException {
        var file = directory.resolve(DataDirectory.DATABASE);
        try {
            return Files.createFile(file, Disk.PRIVATE_FILE);
        } catch (FileAlreadyExistsException e) {
            return file;
        }
    }

    private BelljarException unusable(String why, Exception cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "The data directory " + directory + " cannot be used: " + why
                        + ". Repair it, or name another with --data.",
                cause);
    }
}
