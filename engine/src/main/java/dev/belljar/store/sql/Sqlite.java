package dev.belljar.store.sql;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.disk.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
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
public final class Sqlite implements Database {
    private static final int READERS = 4;

    /** How long to wait for another process's write. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Duration PAUSE = Duration.ofMillis(10);

    private static final int PAGE = 4096;
    private static final int USUAL_LOG_PAGES = 1000;

    private final Path file;
    private final Migrations migrations;
    private final Jdbi jdbi;
    private final ConnectionPool writer;
    private final ConnectionPool readers =
            new ConnectionPool(READERS, Optional.empty(), () -> connect("PRAGMA query_only = ON"));

    private Sqlite(Path file, long reserve) {
        this.file = file;
        // The reserve must let the database take in its log, and still hold a prune's own.
        long logPages = Math.clamp(reserve / 4 / PAGE, 1, USUAL_LOG_PAGES);
        this.writer = new ConnectionPool(1, Optional.empty(), () -> connect("PRAGMA wal_autocheckpoint = " + logPages));
        this.migrations = new Migrations("--data", "SELECT 1 FROM sqlite_schema WHERE name = ?", script -> script);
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

    public static Sqlite open(Path file, boolean upgrade, long reserve) {
        var database = new Sqlite(file, reserve);
        try {
            // A newer format is refused here, before anything is written.
            boolean behind = database.read(database.migrations::arePending);
            if (upgrade) {
                database.useWriteAheadLog();
            }
            if (upgrade && behind) {
                var _ = database.write(List.of(), true, database.migrations::apply);
            }
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    @Override
    public <T> T read(Function<Handle, T> queries) {
        return readers.between(List.of("BEGIN"), queries, "COMMIT");
    }

    /** The lock is taken at once: a transaction that reads first fails, without waiting, if another wrote meanwhile. */
    @Override
    public <T> T write(Collection<String> accounts, boolean durable, Function<Handle, T> work) {
        return writer.between(
                List.of(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL", "BEGIN IMMEDIATE"),
                work,
                "COMMIT");
    }

    @Override
    public <T> T writeAside(Function<Handle, T> work) {
        return write(List.of(), false, work);
    }

    /** Moves the log into the database and empties it, since it still has the pages of removed rows. */
    public boolean emptyLog() {
        try (var handle = jdbi.open()) {
            return handle.createQuery("PRAGMA wal_checkpoint(TRUNCATE)")
                            .mapTo(Integer.class)
                            .one()
                    == 0;
        }
    }

    @Override
    public List<String> identity(Handle handle) {
        return DatabaseIdentity.ofFile(file);
    }

    @Override
    public int format() {
        return read(migrations::format);
    }

    /** Page by page, so that a damaged database is copied too. Writers go on meanwhile. */
    public void copyTo(Path target) {
        var _ = read(handle -> {
            // The first query fixes the snapshot.
            var _ = migrations.format(handle);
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
    public List<String> structuralFaults() {
        return read(handle -> handle.select("PRAGMA integrity_check(20)")
                .mapTo(String.class)
                .filter(line -> !line.equals("ok"))
                .list());
    }

    public List<String> brokenReferences() {
        return read(handle -> handle.select(
                        "SELECT COUNT(*), \"table\", parent FROM pragma_foreign_key_check GROUP BY 2, 3")
                .map((row, _) -> row.getLong(1) + " rows of " + row.getString(2) + " refer to a missing row of "
                        + row.getString(3))
                .list());
    }

    /** Triggers, views and virtual tables, which no migration makes. */
    public List<String> programs() {
        return read(handle -> handle.select("SELECT name FROM sqlite_schema WHERE COALESCE(rootpage, 0) = 0 LIMIT 20")
                .mapTo(String.class)
                .list());
    }

    public static boolean isDamage(Throwable failure) {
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

    @Override
    public BelljarException explain(JdbiException failure) {
        String cause = failure.getCause() instanceof SQLException sql ? " " + sql.getMessage() : "";
        // A full or failing disk, or another process's long write.
        boolean mayPass = has(
                failure.getCause(),
                SQLiteErrorCode.SQLITE_FULL,
                SQLiteErrorCode.SQLITE_IOERR,
                SQLiteErrorCode.SQLITE_CANTOPEN,
                SQLiteErrorCode.SQLITE_BUSY);
        return mayPass
                ? Disk.failure(new IOException(cause.strip(), failure))
                : new BelljarException(ErrorCode.INTERNAL, "The database failed." + cause, failure);
    }

    @Override
    public void close() {
        readers.close();
        writer.close();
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

    private Handle connect(String setUp) {
        var handle = jdbi.open();
        try {
            ConnectionPool.obey(handle, setUp);
            return handle;
        } catch (RuntimeException e) {
            handle.close();
            throw e;
        }
    }
}
