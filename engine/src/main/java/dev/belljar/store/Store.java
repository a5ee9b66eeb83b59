package dev.belljar.store;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.Disk;
import dev.belljar.store.disk.DiskFailure;
import dev.belljar.store.disk.DiskFullException;
import dev.belljar.store.disk.DiskReserve;
import dev.belljar.store.disk.FileLocks;
import dev.belljar.store.disk.HeldLock;
import dev.belljar.store.sql.ConnectionPool;
import dev.belljar.store.sql.Database;
import dev.belljar.store.sql.Postgres;
import dev.belljar.store.sql.Sqlite;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/** What Belljar keeps. Nothing is touched before first use. Many threads and many processes may share one. */
public final class Store implements AutoCloseable {

    private static final Duration LOCK_PATIENCE = Duration.ofMinutes(2);

    /** Named locks lie above the readers' slots and below the intakes' numbers. */
    private static final long FIRST_NAMED_LOCK = 1L << 48;

    private static final Duration CHECK_PATIENCE = Duration.ofSeconds(10);

    enum Manner {
        USUAL,
        /** It neither upgrades nor tidies, and its queries may take any time. */
        AS_IT_IS,
        /** For one who has the data directory alone, to move its state. */
        MOVING
    }

    private final Settings settings;
    private final Path directory;
    private final Manner manner;
    private final boolean shared;
    private final Map<String, Semaphore> turns = new ConcurrentHashMap<>();
    private final HealthProbe healthProbe = new HealthProbe(this::probe);
    private final RemedyText advice;
    private final DiskSpace space;
    private @Nullable HeldLock use;
    private @Nullable Database database;
    private @Nullable FileLocks locks;
    private volatile @Nullable Blobs blobs;
    private boolean closed;

    /** With SQLite and a folder. */
    public Store(Path directory) {
        this(in(directory));
    }

    public Store(Settings settings) {
        this(settings, Manner.USUAL);
    }

    Store(Settings settings, Manner manner) {
        this.settings = settings;
        this.directory = settings.get(Options.DATA);
        this.manner = manner;
        this.advice = new RemedyText(settings);
        this.space = new DiskSpace(settings, advice);
        this.shared = settings.find(StorageOptions.DATABASE).isPresent();
    }

    /** A store that neither upgrades nor tidies its directory, which an older Belljar may be serving. */
    public static Store asItIs(Path directory) {
        return asItIs(in(directory));
    }

    public static Store asItIs(Settings settings) {
        return new Store(settings, Manner.AS_IT_IS);
    }

    /** For a directory that nobody else can reach, and that keeps no reserve. */
    public static Store staged(Path directory) {
        return new Store(in(directory), Manner.MOVING);
    }

    /** Refuses a data directory that has no state, so that a mistyped one is neither made nor found sound. */
    public static void requireExisting(Settings settings) {
        if (settings.find(StorageOptions.DATABASE).isEmpty()) {
            var _ = DataDirectory.existing(settings.get(Options.DATA));
        }
    }

    /** Whether its database is PostgreSQL, which processes on other machines may be using. */
    public boolean isShared() {
        return shared;
    }

    /** The most bytes that a path can have. PostgreSQL indexes no row of more than 2,704. */
    public int longestPath() {
        return shared ? 2560 : Integer.MAX_VALUE;
    }

    /** The database as a file, for those who copy or check it. */
    public DatabaseFile file() {
        return new DatabaseFile(this);
    }

    /** Makes or upgrades the directory now, so that a fault in it shows at start and not in some later call. */
    public void open() {
        var _ = database();
    }

    /**
     * Throws while writes cannot be stored: the disk is full, or PostgreSQL or the S3 store could not be reached within
     * the last second. Only one caller waits for those.
     */
    public void check() {
        check(CHECK_PATIENCE);
    }

    public void check(Duration patience) {
        if (shared || isInBucket()) {
            healthProbe.check(patience);
        }
        if (blobs != null) {
            space.check();
        }
    }

    /** Runs queries against one snapshot, which holds all that any process has committed. It cannot write. */
    public <T> T read(Function<Handle, T> queries) {
        return using(open -> open.read(queries));
    }

    /** Runs the work alone among writers. When this returns, all of it is on disk; if the work throws, none is. */
    public <T> T transaction(Function<Handle, T> work) {
        return using(open -> open.write(List.of(), true, work));
    }

    /** The same for work that changes only one account's rows. Other accounts' writers may go on beside it. */
    public <T> T transaction(String account, Function<Handle, T> work) {
        return using(open -> open.write(List.of(account), true, work));
    }

    /** Like {@link #transaction}, but it does not wait for the disk: a crash of the database may lose it, whole. */
    public <T> T hastyTransaction(Function<Handle, T> work) {
        return hastyTransaction(List.of(), work);
    }

    public <T> T hastyTransaction(String account, Function<Handle, T> work) {
        return hastyTransaction(List.of(account), work);
    }

    /** For work that changes only these accounts' rows; with none, anyone's. */
    public <T> T hastyTransaction(Collection<String> accounts, Function<Handle, T> work) {
        return using(open -> open.write(accounts, false, work));
    }

    /** For one statement on a row of its own, such as a lease. In PostgreSQL no other writer holds it up. */
    public <T> T renewal(Function<Handle, T> work) {
        return using(open -> open.writeAside(work));
    }

    /** For work that frees space. Each of its transactions that finds the disk full is run again, with the reserve. */
    public <T> T freeing(Supplier<T> work) {
        return DiskSpace.allowing(DiskReserve.PIECES, work);
    }

    /** The same for work that only lets a prune free space. It leaves half of the reserve for that. */
    public <T> T beforeFreeing(Supplier<T> work) {
        return DiskSpace.allowing(DiskReserve.PIECES / 2, work);
    }

    /**
     * Frees space in as many transactions as it takes, and in smaller ones if the disk has no room for their logs.
     *
     * @param removal removes up to the given number of things, and says how many
     */
    public long removeInBatches(int batch, BiFunction<Handle, Integer, Integer> removal) {
        long total = 0;
        for (int size = batch; ; ) {
            int most = size;
            try {
                int removed = freeing(() -> transaction(handle -> removal.apply(handle, most)));
                total += removed;
                if (removed < most) {
                    return total;
                }
            } catch (DiskFullException e) {
                if (size == 1) {
                    throw e;
                }
                size /= 2;
            }
        }
    }

    /** Whose rows a transaction for these accounts may change. SQLite has one writer at a time, so there anyone's. */
    public Predicate<String> reach(Collection<String> accounts) {
        return account -> !shared || accounts.contains(account);
    }

    /**
     * A condition for one account's writer that tidies anyone's rows, in a table with an id. It passes over the rows that
     * another writer has, so it cannot deadlock, provided that the transaction waits for nobody afterwards.
     */
    public String unlessLocked(String table, String condition) {
        return shared
                ? "id IN (SELECT id FROM " + table + " WHERE " + condition + " FOR UPDATE SKIP LOCKED)"
                : condition;
    }

    /** Leaves nothing of removed rows in SQLite's files. PostgreSQL reuses their space in its own time. */
    public void scrub() {
        if (!freeing(() -> using(Store::emptyLog))) {
            throw new BelljarException(
                    ErrorCode.BUSY, "It is erased, but the database's log was in use and still has traces. Try again.");
        }
    }

    /** It refuses a folder or a bucket that is not this database's. */
    public Blobs blobs() {
        // Not the store's own monitor, which every query takes: this may wait for an S3 store.
        synchronized (turns) {
            if (blobs == null) {
                blobs = new StoreOpener(settings, new DataDirectory(directory), manner)
                        .openBlobs(this, locks(), database(), space);
            }
            return blobs;
        }
    }

    /**
     * Waits until no other thread or process on this data directory holds the lock of this name. Use a fixed few names.
     *
     * @param whyBusy the refusal's message, if that takes too long
     */
    public HeldLock lock(String name, String whyBusy) {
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

    /** The same among all that share the database, for as long as the connection to that lasts. */
    public HeldLock lockEverywhere(String name, String whyBusy) {
        var deadline = Instant.now().plus(LOCK_PATIENCE);
        var here = lock(name, whyBusy);
        try {
            if (!(database() instanceof Postgres postgres)) {
                return here;
            }
            var elsewhere = FileLocks.await(
                    () -> postgres.tryLock(name), deadline, () -> new BelljarException(ErrorCode.BUSY, whyBusy));
            return () -> {
                try (here) {
                    elsewhere.close();
                }
            };
        } catch (RuntimeException e) {
            here.close();
            throw e;
        }
    }

    @Override
    public void close() {
        synchronized (turns) {
            if (blobs != null) {
                blobs.close();
            }
        }
        closeDatabase();
    }

    private synchronized void closeDatabase() {
        closed = true;
        if (database != null) {
            database.close();
            space.close();
        }
        if (use != null) {
            use.close();
        }
    }

    <T> T using(Function<Database, T> work) {
        var open = database();
        return space.write(() -> explained(open, work), () -> {
            try {
                var _ = explained(open, Store::emptyLog);
            } catch (DiskFailure e) {
                // The log keeps its pages, and may still have room at its end.
            }
        });
    }

    List<String> identity(Handle handle) {
        return database().identity(handle);
    }

    RemedyText advice() {
        return advice;
    }

    private <T> T explained(Database open, Function<Database, T> work) {
        try {
            return work.apply(open);
        } catch (JdbiException e) {
            throw open.explain(e);
        } catch (QuotaException e) {
            throw e.advising(advice);
        }
    }

    private static boolean emptyLog(Database open) {
        return !(open instanceof Sqlite file) || file.emptyLog();
    }

    private static Settings in(Path directory) {
        return Settings.defaults().with(Options.DATA, directory.toAbsolutePath().toString());
    }

    private void probe() {
        var _ = using(Database::format);
        blobs().check();
    }

    private boolean isInBucket() {
        return settings.find(StorageOptions.BLOBS).isPresent();
    }

    private synchronized FileLocks locks() {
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
            throw ConnectionPool.stopping();
        }
        if (database == null) {
            database = space.open(this::openDatabase);
            if (manner == Manner.USUAL) {
                space.reserveIfStoring();
            }
        }
        return database;
    }

    private Database openDatabase() {
        var opener = new StoreOpener(settings, new DataDirectory(directory), manner);
        try {
            return openInUse(opener);
        } catch (FileAlreadyExistsException e) {
            throw opener.unusable(e.getFile() + " is not a directory", e);
        } catch (IOException | JdbiException e) {
            throw opener.unusable(e.getCause() instanceof SQLException sql ? sql.toString() : e.toString(), e);
        }
    }

    /** A store that could not be opened holds nothing, so that its directory can be restored. */
    private Database openInUse(StoreOpener opener) throws IOException {
        HeldLock held = manner == Manner.MOVING ? () -> {} : opener.data().use();
        try {
            var opened = opener.open();
            use = held;
            return opened;
        } catch (IOException | RuntimeException e) {
            held.close();
            throw e;
        }
    }
}
