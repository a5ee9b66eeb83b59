package dev.belljar.record;

import dev.belljar.core.Text;
import java.util.List;
import org.jdbi.v3.core.Handle;

/** Holds each {@link Total} against the rows that it counts, within one transaction. */
public record TotalsAudit(Handle handle) {
    private static final String COUNTED = """
            SELECT account, 'runs' AS kind, SUM(size) AS total FROM runs GROUP BY account
            UNION ALL SELECT account, 'replies', SUM(size) FROM idempotency_keys GROUP BY account
            UNION ALL SELECT account, 'keys', COUNT(*) FROM idempotency_keys GROUP BY account""";

    /** Describes each that is wrong. */
    public List<String> wrongTotals() {
        return handle.select("SELECT account, kind, SUM(noted), SUM(counted) FROM ("
                        + " SELECT account, kind, total AS noted, 0 AS counted FROM ledger_totals"
                        + " UNION ALL SELECT account, kind, 0, total FROM (" + COUNTED + ") AS found"
                        + ") AS parts GROUP BY account, kind HAVING SUM(noted) <> SUM(counted)")
                .map((row, _) -> "The account " + Text.quote(row.getString(1)) + " has a total of " + row.getLong(3)
                        + " for its recorded " + row.getString(2) + ", which come to " + row.getLong(4))
                .list();
    }

    public void recount() {
        handle.execute("DELETE FROM ledger_totals");
        handle.execute("INSERT INTO ledger_totals (account, kind, total) " + COUNTED);
    }
}
