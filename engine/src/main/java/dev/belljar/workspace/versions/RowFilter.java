package dev.belljar.workspace.versions;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jdbi.v3.core.statement.SqlStatement;
import org.jdbi.v3.core.statement.SqlStatements;

/** Some rows of a table, by a condition with named values. A list is named as {@code <name>}. */
record RowFilter(String table, String condition, Map<String, Object> values) {
    long count(Handle handle) {
        return query(handle, "SELECT COUNT(*)" + from()).mapTo(Long.class).one();
    }

    boolean exist(Handle handle) {
        return query(handle, "SELECT 1" + from() + " LIMIT 1")
                .mapTo(Integer.class)
                .findOne()
                .isPresent();
    }

    int delete(Handle handle) {
        return bind(handle.createUpdate("DELETE" + from())).execute();
    }

    int update(Handle handle, String assignments) {
        return bind(handle.createUpdate("UPDATE " + table + " SET " + assignments + " WHERE " + condition))
                .execute();
    }

    /** The rows of a table that share the key's columns with the first so many of these, in the key's order. */
    RowFilter first(int most, String key, String ofTable) {
        return new RowFilter(
                ofTable, "(%1$s) IN (SELECT %1$s%2$s ORDER BY %1$s LIMIT %3$d)".formatted(key, from(), most), values);
    }

    RowFilter and(String more) {
        return new RowFilter(table, condition + " AND " + more, values);
    }

    RowFilter others() {
        return new RowFilter(table, "(" + condition + ") IS NOT TRUE", values);
    }

    RowFilter with(String name, Object value) {
        var more = new HashMap<>(values);
        more.put(name, value);
        return new RowFilter(table, condition, more);
    }

    /** The SQL may use the condition. */
    Query query(Handle handle, String sql) {
        return bind(handle.createQuery(sql));
    }

    String from() {
        return " FROM " + table + " WHERE " + condition;
    }

    private <S extends SqlStatement<S>> S bind(S statement) {
        statement.getConfig(SqlStatements.class).setUnusedBindingAllowed(true);
        values.forEach((name, value) -> {
            var _ = value instanceof List<?> list ? statement.bindList(name, list) : statement.bind(name, value);
        });
        return statement;
    }
}
