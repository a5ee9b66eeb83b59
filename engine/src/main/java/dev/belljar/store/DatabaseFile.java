package dev.belljar.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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
        return Database.isDamage(failure);
    }

    /** How many migrations it has had. */
    public int format() {
        return store.using(Database::format);
    }

    /** Writes one moment's state to a new, private file. */
    public void copyTo(Path target) throws IOException {
        Files.createFile(target, Disk.PRIVATE_FILE);
        var _ = store.using(database -> {
            database.copyTo(target.toAbsolutePath());
            return target;
        });
    }

    /** Damage to its pages and indexes, in the database's own words. */
    public List<String> structuralFaults() {
        return store.using(Database::structuralFaults);
    }

    /** Foreign keys that do not hold, table by table. */
    public List<String> brokenReferences() {
        return store.using(Database::brokenReferences);
    }

    /** The names of whatever in it would run when it is used. Belljar puts nothing of the kind there. */
    public List<String> programs() {
        return store.using(Database::programs);
    }
}
