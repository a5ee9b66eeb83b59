package dev.belljar.record;

import java.util.Locale;
import org.jdbi.v3.core.Handle;

/** An account's running totals, so that no bound needs a scan. */
enum Total {
    RUNS,
    REPLIES,
    KEYS;

    /** Returns the new total. */
    long add(Handle handle, String account, long amount) {
        return handle.select("""
                    INSERT INTO ledger_totals (account, kind, total) VALUES (?, ?, ?)
                    ON CONFLICT (account, kind) DO UPDATE SET total = ledger_totals.total + excluded.total
                    RETURNING total""", account, name().toLowerCase(Locale.ROOT), amount)
                .mapTo(Long.class)
                .one();
    }
}
