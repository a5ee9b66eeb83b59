package dev.belljar.store;

import dev.belljar.store.disk.Disk;
import dev.belljar.store.sql.Database;
import dev.belljar.store.sql.Migrations;
import dev.belljar.store.sql.Sqlite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** A store's database as a whole: its format, a copy of it, and its own checks. */
public final class DatabaseFile {
    private final Store store;

    DatabaseFile(Store store) {
        this.store = store;
    }

    /** The format that this Belljar writes. */
    public static int newestFormat() {
        return Migrations.newest();
    }

    /** Whether a store's failure came from damage to its file, and so will not pass. */
    public static boolean isDamage(RuntimeException failure) {
        return Sqlite.isDamage(failure);
    }

    /** How many migrations it has had. */
    public int format() {
        return store.using(Database::format);
    }

    /** Writes one moment's state of SQLite to a new, private file. */
    public void copyTo(Path target) throws IOException {
        Files.createFile(target, Disk.PRIVATE_FILE);
        var _ = store.using(database -> {
            ((Sqlite) database).copyTo(target.toAbsolutePath());
            return target;
        });
    }

    /** Damage to its pages and indexes, in the database's own words. */
    public List<String> structuralFaults() {
        return ofSqlite(Sqlite::structuralFaults);
    }

    /** Foreign keys that do not hold, table by table. */
    public List<String> brokenReferences() {
        return ofSqlite(Sqlite::brokenReferences);
    }

    /** The names of whatever in it would run when it is used. Belljar puts nothing of the kind there. */
    public List<String> programs() {
        return ofSqlite(Sqlite::programs);
    }

    /** PostgreSQL looks after its own pages and keys. */
    private List<String> ofSqlite(Function<Sqlite, List<String>> check) {
        return store.using(database -> database instanceof Sqlite file ? check.apply(file) : List.of());
    }
}
