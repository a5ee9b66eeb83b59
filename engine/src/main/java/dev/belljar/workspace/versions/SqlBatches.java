package dev.belljar.workspace.versions;

import java.util.Collection;
import java.util.function.BiFunction;
import java.util.stream.Gatherers;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.PreparedBatch;

/** One statement for many rows, a bounded number at a time. */
final class SqlBatches {
    private SqlBatches() {}

    static <T> void run(
            Handle handle, String sql, Collection<T> rows, BiFunction<PreparedBatch, T, PreparedBatch> bind) {
        rows.stream().gather(Gatherers.windowFixed(History.BATCH)).forEach(some -> {
            try (var batch = handle.prepareBatch(sql)) {
                some.forEach(row -> bind.apply(batch, row).add());
                batch.execute();
            }
        });
    }
}
