package dev.belljar.store;

import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jdbi.v3.core.statement.UnableToExecuteStatementException;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** SQLite in WAL mode, with one connection that writes and a few that read. All that is peculiar to SQLite is here. */
final class Database implements AutoCloseable {
    private static final int READERS = 4;

    /** How long to wait for another process's write. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Duration PAUSE = Duration.ofMillis(10);

    private final Path file;
    private final Jdbi jdbi;
    private final Connections writer = new Connections(1, "PRAGMA query_only = OFF");
    private final Connections readers = new Connections(READERS, "PRAGMA query_only = ON");
    private volatile boolean closed;

    private Database(Path file) {
        this.file = file;
        var config = new SQLiteConfig();
        config.setBusyTimeout((int) PATIENCE.toMillis());
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        // On macOS a plain fsync leaves the data in the drive's cache.
        config.enableFullSync(true);
        config.setTempStore(SQLiteConfig.TempStore.MEMORY);
        config.enforceForeignKeys(true);
        config.setPragma(SQLiteConfig.Pragma.SECURE_DELETE, "true");
        // As a URI, since the driver would take a "?" in a plain path for the start of options.
        this.jdbi = Jdbi.create(() -> config.createConnection("jdbc:sqlite:" + file.toUri()));
    }

    static Database open(Path file, boolean upgrade) {
        var database = new Database(file);
        try {
            // A newer format is refused here, before anything is written.
            boolean behind = database.read(handle -> Migrations.arePending(handle, file));
            if (upgrade) {
                database.useWriteAheadLog();
            }
            if (upgrade && behind) {
                var _ = database.transaction(handle -> Migrations.apply(handle, file));
            }
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    <T> T read(Function<Handle, T> queries) {
        return readers.between(List.of("BEGIN"), queries);
    }

    /** The lock is taken at once: a transaction that reads first fails, without waiting, if another wrote meanwhile. */
    <T> T transaction(Function<Handle, T> work) {
        return writer.between(List.of("PRAGMA synchronous = FULL", "BEGIN IMMEDIATE"), work);
    }

    <T> T hastyTransaction(Function<Handle, T> work) {
        return writer.between(List.of("PRAGMA synchronous = NORMAL", "BEGIN IMMEDIATE"), work);
    }

    /** Moves the log into the database and empties it, since it still has the pages of removed rows. */
    boolean emptyLog() {
        try (var handle = jdbi.open()) {
            return handle.createQuery("PRAGMA wal_checkpoint(TRUNCATE)")
                            .mapTo(Integer.class)
                            .one()
                    == 0;
        }
    }

    int format() {
        return read(handle -> Migrations.format(handle, file));
    }

    /** Page by page, so that a damaged database is copied too. Writers go on meanwhile. */
    void copyTo(Path target) {
        var _ = read(handle -> {
            // The first query fixes the snapshot.
            var _ = Migrations.format(handle, file);
            try {
                int allAtOnce = -1;
                int result = handle.getConnection()
                        .unwrap(SQLiteConnection.class)
                        .getDatabase()
                        .backup("main", target.toUri().toString(), null, 0, 0, allAtOnce);
                if (result != SQLiteErrorCode.SQLITE_OK.code) {
                    var code = SQLiteErrorCode.getErrorCode(result);
                    throw new SQLiteException(code.toString(), code);
                }
                return result;
            } catch (SQLException e) {
                throw new UnableToExecuteStatementException(e, null);
            }
        });
    }

    /** What SQLite finds wrong with its own structures: the first 20 faults. */
    List<String> structuralFaults() {
        return read(handle -> handle.select("PRAGMA integrity_check(20)")
                .mapTo(String.class)
                .filter(line -> !line.equals("ok"))
                .list());
    }

    List<String> brokenReferences() {
        return read(handle -> handle.select(
                        "SELECT COUNT(*), \"table\", parent FROM pragma_foreign_key_check GROUP BY 2, 3")
                .map((row, _) -> row.getLong(1) + " rows of " + row.getString(2) + " refer to a missing row of "
                        + row.getString(3))
                .list());
    }

    /** Triggers, views and virtual tables, which no migration makes. */
    List<String> programs() {
        return read(handle -> handle.select("SELECT name FROM sqlite_schema WHERE COALESCE(rootpage, 0) = 0 LIMIT 20")
                .mapTo(String.class)
                .list());
    }

    static boolean isDamage(Throwable failure) {
        for (var cause = failure; cause != null; cause = cause.getCause()) {
            if (has(cause, SQLiteErrorCode.SQLITE_CORRUPT, SQLiteErrorCode.SQLITE_NOTADB)) {
                return true;
            }
        }
        return false;
    }

    private static boolean has(@Nullable Throwable failure, SQLiteErrorCode... codes) {
        int primaryCode = 0xFF;
        return failure instanceof SQLiteException cause
                && Stream.of(codes).anyMatch(code -> code.code == (cause.getErrorCode() & primaryCode));
    }

    /** Whether the cause is a full or failing disk, or another process's long write. */
    static boolean mayPass(JdbiException failure) {
        return has(
                failure.getCause(),
                SQLiteErrorCode.SQLITE_FULL,
                SQLiteErrorCode.SQLITE_IOERR,
                SQLiteErrorCode.SQLITE_BUSY);
    }

    /** A connection that is in use is closed when its work ends. */
    @Override
    public void close() {
        closed = true;
        readers.closeIdle();
        writer.closeIdle();
    }

    /** SQLite does not apply its busy timeout to this change, which simultaneous first starts all attempt. */
    private void useWriteAheadLog() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try (var handle = jdbi.open()) {
                var _ = handle.createQuery("PRAGMA journal_mode = WAL")
                        .mapTo(String.class)
                        .one();
                return;
            } catch (JdbiException e) {
                boolean busy = e.getCause() instanceof SQLiteException cause
                        && cause.getErrorCode() == SQLiteErrorCode.SQLITE_BUSY.code;
                if (!busy || System.nanoTime() - deadline > 0) {
                    throw e;
                }
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }

    /** A bounded set of connections, each opened at first need. */
    private final class Connections {
        private final Semaphore turns;
        private final String setUp;
        private final Deque<Handle> idle = new ConcurrentLinkedDeque<>();

        Connections(int most, String setUp) {
            this.turns = new Semaphore(most, true);
            this.setUp = setUp;
        }

        <T> T between(List<String> begin, Function<Handle, T> work) {
            turns.acquireUninterruptibly();
            try {
                if (closed) {
                    throw Store.stopping();
                }
                return commit(begin, work);
            } finally {
                turns.release();
                if (closed) {
                    closeIdle();
                }
            }
        }

        private <T> T commit(List<String> begin, Function<Handle, T> work) {
            var kept = idle.poll();
            var handle = kept == null ? jdbi.open() : kept;
            try {
                if (kept == null) {
                    handle.execute(setUp);
                }
                begin.forEach(order -> obey(handle, order));
                T result = work.apply(handle);
                obey(handle, "COMMIT");
                idle.push(handle);
                return result;
            } catch (RuntimeException | Error e) {
                // Closing rolls back, whatever state the failure left the transaction in.
                handle.close();
                throw e;
            }
        }

        /** In plain JDBC, since every request waits for two of these. */
        private static void obey(Handle handle, String order) {
            try (var statement = handle.getConnection().createStatement()) {
                statement.executeUpdate(order);
            } catch (SQLException e) {
                throw new UnableToExecuteStatementException(e, null);
            }
        }

        void closeIdle() {
            for (var handle = idle.poll(); handle != null; handle = idle.poll()) {
                handle.close();
            }
        }
    }
}
