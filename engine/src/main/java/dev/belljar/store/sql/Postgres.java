package dev.belljar.store.sql;

import dev.belljar.config.DatabaseUrl;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.sandbox.Alarm;
import dev.belljar.store.disk.HeldLock;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jdbi.v3.core.ConnectionException;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL, which any number of machines may share. A writer first takes advisory locks: its accounts', and a share
 * of the store's; or else the store's alone. So it sees all that went before it, as in SQLite, and is never run twice.
 */
public final class Postgres implements Database {
    // The first halves of the locks' keys.
    private static final int STORE_LOCK = 0x62656c6c;
    private static final int ACCOUNT_LOCKS = STORE_LOCK + 1;
    private static final int READER_LOCKS = STORE_LOCK + 2;
    private static final int NAMED_LOCKS = STORE_LOCK + 3;

    private static final Optional<Duration> PATIENCE = Optional.of(Duration.ofSeconds(30));

    /** By then the lease has lapsed, and the server has ended any transaction that was left open. */
    private static final Duration SILENCE = Duration.ofSeconds(10);

    private static final int QUEUES = 256;

    /** After a failed statement, a bare COMMIT would roll back and report success. */
    private static final String COMMIT = "SELECT 1; COMMIT";

    private final DatabaseUrl address;
    private final PostgresDriver driver;
    private final Migrations migrations;
    private final ConnectionPool readers;
    private final ConnectionPool writers;
    private final ConnectionPool aside;
    private final SessionLocks locks;
    private final AdvisoryReaders blobReaders;

    /** An account's writers wait here, so that they do not take every connection only to wait for its lock. */
    private final List<Semaphore> queues =
            Stream.generate(() -> new Semaphore(2, true)).limit(QUEUES).toList();

    private Postgres(DatabaseUrl address, int connections, boolean patient) {
        this.driver = new PostgresDriver(address, patient);
        var jdbi = Jdbi.create(driver).registerArgument(new TextArguments());
        this.address = address;
        this.migrations = new Migrations(
                "--database",
                "SELECT 1 WHERE to_regclass(?) IS NOT NULL",
                // Paths and cursors rely on the order of bytes.
                script -> script.replaceAll("\\bTEXT\\b", "TEXT COLLATE \"C\""));
        this.writers = new ConnectionPool((connections - 2) / 2, PATIENCE, jdbi::open);
        this.readers = new ConnectionPool((connections - 1) / 2, PATIENCE, jdbi::open);
        this.aside = new ConnectionPool(1, PATIENCE, jdbi::open);
        this.locks = new SessionLocks(jdbi, PATIENCE);
        this.blobReaders = new AdvisoryReaders(locks, READER_LOCKS);
    }

    /** Changes nothing. */
    public static Postgres open(DatabaseUrl address, int connections, boolean patient) {
        var database = new Postgres(address, connections, patient);
        try {
            String encoding = database.read(handle ->
                    handle.select("SHOW server_encoding").mapTo(String.class).one());
            if (!encoding.equals("UTF8")) {
                throw unusable(address, "Its encoding is " + encoding + ". Make it with ENCODING 'UTF8'.", null);
            }
            if (database.read(handle -> handle.select("SELECT current_schema() IS NULL")
                    .mapTo(Boolean.class)
                    .one())) {
                throw unusable(
                        address,
                        "Its schema does not exist, or is closed to this user. CREATE SCHEMA makes one.",
                        null);
            }
            var _ = database.format();
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e instanceof JdbiException failure ? unusable(address, PostgresDriver.words(failure), e) : e;
        }
    }

    public static BelljarException unusable(DatabaseUrl address, String why, @Nullable Exception cause) {
        return new BelljarException(
                ErrorCode.UNAVAILABLE, "The database " + address + " cannot be used. " + why, cause);
    }

    /** It may have its tables, as after a move that failed, but nothing that was stored by any use of it. */
    public boolean isUnused() {
        return read(handle -> migrations.format(handle) == 0
                || Stream.of("blob_home", "accounts", "signing_keys", "runs", "approvals")
                        .allMatch(table -> handle.select("SELECT 1 FROM " + table + " LIMIT 1")
                                .mapTo(Integer.class)
                                .findOne()
                                .isEmpty()));
    }

    public void upgrade() {
        if (read(migrations::arePending)) {
            var _ = write(List.of(), true, migrations::apply);
        }
    }

    public BlobReaders blobReaders() {
        return blobReaders;
    }

    /** Empty if another process has it. */
    public Optional<HeldLock> tryLock(String name) {
        return locks.tryLock(NAMED_LOCKS, name.hashCode());
    }

    @Override
    public <T> T read(Function<Handle, T> queries) {
        try {
            return readers.between(
                    List.of("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"), queries, "COMMIT");
        } catch (ConnectionPool.Unconfirmed e) {
            // No change is in doubt.
            throw new ConnectionException(e);
        }
    }

    @Override
    public <T> T write(Collection<String> accounts, boolean durable, Function<Handle, T> work) {
        var begin = new StringBuilder("SET TRANSACTION ISOLATION LEVEL READ COMMITTED;")
                .append(durable ? "" : "SET LOCAL synchronous_commit = off;")
                .append("SELECT pg_advisory_xact_lock" + (accounts.isEmpty() ? "(" : "_shared(") + STORE_LOCK + ", 0)");
        // In one order, so that no two writers wait for each other. A string's hash is the same in every JVM.
        accounts.stream()
                .map(String::hashCode)
                .sorted()
                .forEach(hash ->
                        begin.append(";SELECT pg_advisory_xact_lock(" + ACCOUNT_LOCKS + ", (" + hash + ")::int)"));
        var queue = queues.get(
                Math.floorMod(accounts.stream().mapToInt(String::hashCode).sum(), QUEUES));
        ConnectionPool.await(queue, PATIENCE);
        try {
            return writers.between(List.of(begin.toString()), work, COMMIT);
        } finally {
            queue.release();
        }
    }

    /** A renewal is the first to notice a network that loses packets. Other calls would wait a minute for their sockets. */
    @Override
    public <T> T writeAside(Function<Handle, T> work) {
        try (var _ = new Alarm(SILENCE, driver::abortAll)) {
            return aside.between(
                    List.of("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = off"),
                    work,
                    COMMIT);
        }
    }

    @Override
    public List<String> identity(Handle handle) {
        return DatabaseIdentity.ofPostgres(handle, address);
    }

    @Override
    public int format() {
        return read(migrations::format);
    }

    @Override
    public BelljarException explain(JdbiException failure) {
        return PostgresDriver.explain(failure);
    }

    @Override
    public void close() {
        readers.close();
        writers.close();
        aside.close();
        locks.close();
    }
}
