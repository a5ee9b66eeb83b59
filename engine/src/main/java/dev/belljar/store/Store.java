package dev.belljar.store;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/** What Belljar keeps. Nothing is touched before first use. Many threads and many processes may share one directory. */
public final class Store implements AutoCloseable {
    static final String DATABASE = "belljar.db";

    private final Path directory;
    private @Nullable Database database;
    private boolean closed;

    public Store(Path directory) {
        this.directory = directory;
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

    @Override
    public synchronized void close() {
        closed = true;
        if (database != null) {
            database.close();
        }
    }

    static BelljarException stopping() {
        return new BelljarException(ErrorCode.UNAVAILABLE, "Belljar is stopping, and its database is closed.");
    }

    private <T> T using(Function<Database, T> use) {
        try {
            return use.apply(database());
        } catch (JdbiException e) {
            // Jdbi's own message quotes the statement with its arguments.
            String cause = e.getCause() instanceof SQLException sql ? " " + sql.getMessage() : "";
            throw new BelljarException(ErrorCode.INTERNAL, "The database failed." + cause, e);
        }
    }

    private synchronized Database database() {
        if (closed) {
            throw stopping();
        }
        if (database == null) {
            try {
                var file = privateFile();
                NativeLibrary.load(directory);
                database = Database.open(file);
            } catch (FileAlreadyExistsException e) {
                throw unusable(e.getFile() + " is not a directory", e);
            } catch (IOException | JdbiException e) {
                throw unusable(e.getCause() instanceof SQLException sql ? sql.toString() : e.toString(), e);
            }
        }
        return database;
    }

    /** SQLite gives its side files the mode of this one, so all are private even in a directory that is not. */
    private Path privateFile() throws IOException {
        Files.createDirectories(directory, mode("rwx------"));
        var file = directory.resolve(DATABASE);
        try {
            return Files.createFile(file, mode("rw-------"));
        } catch (FileAlreadyExistsException e) {
            return file;
        }
    }

    private static FileAttribute<?> mode(String permissions) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
    }

    private BelljarException unusable(String why, Exception cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE,
                "The data directory " + directory + " cannot be used: " + why
                        + ". Repair it, or name another with --data.",
                cause);
    }
}
