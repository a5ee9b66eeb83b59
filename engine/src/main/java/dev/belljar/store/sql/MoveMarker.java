package dev.belljar.store.sql;

import java.util.Optional;
import java.util.UUID;
import org.jdbi.v3.core.Handle;

/**
 * A table that PostgreSQL has only while a {@code StoreMove} to it is unfinished. Until then the data directory's own database
 * counts, and this one must not be used: chains would fork, and each would prune the other's files.
 */
public final class MoveMarker {
    private MoveMarker() {}

    /** The id that the store is to have. It is new for each database, and the same when a move is repeated. */
    public static String begin(Handle transaction) {
        return find(transaction).orElseGet(() -> {
            String id = UUID.randomUUID().toString();
            transaction.execute("CREATE TABLE unfinished_move (id TEXT NOT NULL PRIMARY KEY)");
            transaction.execute("INSERT INTO unfinished_move (id) VALUES (?)", id);
            return id;
        });
    }

    public static Optional<String> find(Handle handle) {
        boolean exists = handle.select(
                        "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'unfinished_move'")
                .mapTo(Integer.class)
                .findOne()
                .isPresent();
        return exists
                ? handle.select("SELECT id FROM unfinished_move")
                        .mapTo(String.class)
                        .findOne()
                : Optional.empty();
    }

    public static int end(Handle transaction) {
        return transaction.execute("DROP TABLE IF EXISTS unfinished_move");
    }
}
