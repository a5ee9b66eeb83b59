package dev.belljar.store.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Sha256;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Copies the rows of SQLite to PostgreSQL and compares them, within a transaction of each. Both have the same format. */
public record TableCopy(Handle from, Handle to) {
    private static final int FETCHED = 50;
    private static final long BATCH_WEIGHT = 2 << 20;
    private static final long ROW_WEIGHT = 2 << 10;

    private record Column(String name, String type) {
        @Nullable
        Object read(ResultSet row) throws SQLException {
            Object value = switch (type) {
                case "TEXT" -> row.getString(name);
                case "BOOLEAN" -> row.getBoolean(name);
                default -> row.getLong(name);
            };
            return row.wasNull() ? null : value;
        }
    }

    /** Of a table's rows, in any order. */
    private static final class Digest {
        BigInteger sum = BigInteger.ZERO;

        void add(List<@Nullable Object> row) {
            var digest = Sha256.start();
            for (Object value : row) {
                String text = String.valueOf(value);
                digest.update(((value == null ? -1 : text.length()) + ":" + text).getBytes(UTF_8));
            }
            sum = sum.add(new BigInteger(1, digest.digest()));
        }
    }

    /** In the order in which they were made, so each follows those that it refers to. Each database has its own home. */
    public List<String> names() {
        return from.select(
                        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
                                + " AND name NOT IN (?, 'blob_home') ORDER BY rowid",
                        Migrations.TABLE)
                .mapTo(String.class)
                .list();
    }

    public boolean targetHasRows() {
        return names().stream()
                .anyMatch(table -> to.select("SELECT 1 FROM " + table + " LIMIT 1")
                        .mapTo(Integer.class)
                        .findOne()
                        .isPresent());
    }

    public void copy(String table) {
        var columns = columns(table);
        try (var batch = to.prepareBatch("INSERT INTO " + table + " (" + list(columns) + ") VALUES (?"
                + ", ?".repeat(columns.size() - 1) + ")")) {
            long[] weight = {0};
            rows(from, table, row -> {
                batch.add(row.toArray());
                weight[0] += ROW_WEIGHT
                        + row.stream()
                                .mapToLong(value -> String.valueOf(value).length())
                                .sum();
                if (weight[0] > BATCH_WEIGHT) {
                    var _ = batch.execute();
                    weight[0] = 0;
                }
            });
            var _ = batch.execute();
        }
        // Else the first queries would be planned for empty tables.
        to.execute("ANALYZE " + table);
    }

    public Optional<String> firstThatDiffers() {
        return names().stream()
                .filter(table -> !digest(from, table).equals(digest(to, table)))
                .findFirst();
    }

    private BigInteger digest(Handle handle, String table) {
        var digest = new Digest();
        rows(handle, table, digest::add);
        return digest.sum;
    }

    private void rows(Handle handle, String table, Consumer<List<@Nullable Object>> each) {
        var columns = columns(table);
        handle.createQuery("SELECT " + list(columns) + " FROM " + table)
                .setFetchSize(FETCHED)
                .map((found, _) -> {
                    var row = new ArrayList<@Nullable Object>();
                    for (var column : columns) {
                        row.add(column.read(found));
                    }
                    return row;
                })
                .forEach(each);
    }

    private List<Column> columns(String table) {
        return from.select("SELECT name, type FROM pragma_table_info(?)", table)
                .map((row, _) -> new Column(row.getString(1), row.getString(2)))
                .list();
    }

    private static String list(List<Column> columns) {
        return columns.stream().map(Column::name).collect(Collectors.joining(", "));
    }
}
