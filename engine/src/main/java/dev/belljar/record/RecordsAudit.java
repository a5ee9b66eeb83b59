package dev.belljar.record;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Text;
import dev.belljar.store.Store;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads every run's record, since the database's own check does not look inside a value. A server may be running. */
public record RecordsAudit(Store store) {
    /** Describes each record that cannot be read. */
    public void unreadable(Consumer<String> faults) {
        var last = Optional.of("");
        while (last.isPresent()) {
            last = checkAfter(last.get(), faults);
        }
    }

    /** One batch, a row at a time. Returns the last id in it. */
    private Optional<String> checkAfter(String id, Consumer<String> faults) {
        return store.read(handle -> handle.select(
                        "SELECT id, account, summary, content FROM runs WHERE id > ? AND size > 0 ORDER BY id LIMIT ?",
                        id,
                        RunTable.BATCH)
                .map((row, _) -> {
                    if (!isReadable(row.getString("summary"), row.getString("content"))) {
                        faults.accept("The record of " + Text.quote(row.getString("id")) + " of the account "
                                + Text.quote(row.getString("account")) + " cannot be read");
                    }
                    return row.getString("id");
                })
                .withStream(ids -> ids.reduce((_, later) -> later)));
    }

    private static boolean isReadable(String summary, String content) {
        try {
            var _ = StoredJson.read(summary, RunSummary.class);
            var _ = StoredJson.read(content, RunContent.class);
            return true;
        } catch (BelljarException e) {
            return false;
        }
    }
}
