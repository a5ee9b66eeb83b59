package dev.belljar.store.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jdbi.v3.core.Handle;

/**
 * The scripts {@code migrations/1.sql}, {@code 2.sql} and so on, for both databases. A released one is never edited: add
 * the next.
 *
 * @param flag the one that names the database. Its value is not for the health check to show
 * @param findTable a query that has a row if there is a table of the given name
 */
public record Migrations(String flag, String findTable, UnaryOperator<String> dialect) {
    static final String TABLE = "migrations";
    private static final List<String> SCRIPTS = scripts();

    boolean arePending(Handle handle) {
        return format(handle) < SCRIPTS.size();
    }

    /** Call it within a transaction. Returns how many it applied: none, if another process came first. */
    int apply(Handle handle) {
        int found = format(handle);
        handle.execute("CREATE TABLE IF NOT EXISTS " + TABLE + " (version INTEGER NOT NULL PRIMARY KEY)");
        for (int version = found + 1; version <= SCRIPTS.size(); version++) {
            try (var script = handle.createScript(dialect.apply(SCRIPTS.get(version - 1)))) {
                script.executeAsSeparateStatements();
            }
            handle.execute("INSERT INTO " + TABLE + " (version) VALUES (?)", version);
        }
        return SCRIPTS.size() - found;
    }

    public static int newest() {
        return SCRIPTS.size();
    }

    int format(Handle handle) {
        if (handle.select(findTable, TABLE).mapTo(Integer.class).findOne().isEmpty()) {
            return 0;
        }
        int found = handle.createQuery("SELECT COALESCE(MAX(version), 0) FROM " + TABLE)
                .mapTo(Integer.class)
                .one();
        if (found > SCRIPTS.size()) {
            throw new BelljarException(
                    ErrorCode.UNAVAILABLE,
                    "The database was written by a newer Belljar: its format is " + found
                            + ", and this one reads up to " + SCRIPTS.size()
                            + ". Nothing was changed. Upgrade Belljar, or name another " + flag + ".");
        }
        return found;
    }

    /** Looks only beside the first script: to ask the class loader for one that is missing would open every jar. */
    private static List<String> scripts() {
        String first = requireNonNull(Migrations.class.getResource("/dev/belljar/store/migrations/1.sql"))
                .toString();
        String folder = first.substring(0, first.lastIndexOf('/') + 1);
        var scripts = new ArrayList<String>();
        while (true) {
            try (var in =
                    URI.create(folder + (scripts.size() + 1) + ".sql").toURL().openStream()) {
                scripts.add(new String(in.readAllBytes(), UTF_8));
            } catch (FileNotFoundException e) {
                return List.copyOf(scripts);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
