package dev.belljar.store.sql;

import dev.belljar.core.BelljarException;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.JdbiException;

/** What a store needs of its database. All other SQL is written once, to suit both. */
public sealed interface Database extends AutoCloseable permits Sqlite, Postgres {
    <T> T read(Function<Handle, T> queries);

    /**
     * Runs the work alone among the writers of these accounts, or with none, among all writers.
     *
     * @param durable whether to wait for the disk
     */
    <T> T write(Collection<String> accounts, boolean durable, Function<Handle, T> work);

    /** A write that waits for no other, if the database allows that. */
    <T> T writeAside(Function<Handle, T> work);

    /** Its {@link DatabaseIdentity}. */
    List<String> identity(Handle handle);

    /** How many migrations it has had. */
    int format();

    /** What to tell the caller. It quotes no statement and no value. */
    BelljarException explain(JdbiException failure);

    /** A connection that is in use is closed when its work ends. */
    @Override
    void close();
}
