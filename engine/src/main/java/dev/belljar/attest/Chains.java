package dev.belljar.attest;

import dev.belljar.attest.verify.Link;
import dev.belljar.core.Caller;
import dev.belljar.store.Store;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;

/** The tables of receipts. */
record Chains(Store store) {
    /** Characters of base64 in one row. Readers take pieces of any length. */
    private static final int PIECE = 1 << 16;

    private static final String NO_USER = "";
    private static final String ENTRIES =
            "SELECT chain_index, run_id, kid, signature, bytes FROM receipts WHERE account = :account";

    /**
     * Where a chain ends.
     *
     * @param next the place of the entry to come
     * @param bytes of all its payloads
     */
    record End(Link next, long bytes) {}

    /** Until the transaction ends, nobody else can extend this chain. */
    static End lock(Handle transaction, String account) {
        // The update changes nothing. It takes the row's lock, on a database that lets several write at once.
        transaction.execute("""
                INSERT INTO receipt_chains (account, entries, bytes) VALUES (?, 0, 0)
                ON CONFLICT (account) DO UPDATE SET entries = receipt_chains.entries""", account);
        return end(transaction, account);
    }

    static End end(Handle handle, String account) {
        return handle.select("SELECT entries, bytes, head FROM receipt_chains WHERE account = ?", account)
                .map((row, _) -> new End(
                        new Link(account, row.getLong("entries"), Optional.ofNullable(row.getString("head"))),
                        row.getLong("bytes")))
                .findOne()
                .orElseGet(() -> new End(new Link(account, 0, Optional.empty()), 0));
    }

    /** Adds an entry at the place that {@link #lock} gave. */
    static void add(Handle transaction, Caller caller, StoredReceipt.Row row, String payload, String sha256) {
        transaction.execute(
                "INSERT INTO receipts (account, chain_index, user_id, run_id, kid, signature, bytes) VALUES (?, ?, ?, ?, ?, ?, ?)",
                caller.account(),
                row.index(),
                caller.user().orElse(NO_USER),
                row.runId(),
                row.signature().keyid(),
                row.signature().sig(),
                row.bytes());
        for (int start = 0; start < payload.length(); start += PIECE) {
            transaction.execute(
                    "INSERT INTO receipt_pieces (account, chain_index, piece, content) VALUES (?, ?, ?, ?)",
                    caller.account(),
                    row.index(),
                    start / PIECE,
                    payload.substring(start, Math.min(payload.length(), start + PIECE)));
        }
        transaction.execute(
                "UPDATE receipt_chains SET entries = ?, bytes = bytes + ?, head = ? WHERE account = ?",
                row.index() + 1,
                row.bytes(),
                sha256,
                caller.account());
    }

    static int forgetUser(Handle transaction, String account, String user, int most) {
        return transaction.execute(
                "UPDATE receipts SET user_id = ? WHERE account = ? AND chain_index IN"
                        + " (SELECT chain_index FROM receipts WHERE account = ? AND user_id = ? LIMIT ?)",
                NO_USER,
                account,
                account,
                user,
                most);
    }

    List<String> accounts() {
        return store.read(handle -> handle.createQuery("SELECT account FROM receipt_chains ORDER BY account")
                .mapTo(String.class)
                .list());
    }

    /** The first entries from this index on that the caller may see. */
    List<StoredReceipt> from(Caller caller, long index, int most) {
        return store.read(handle -> receipts(
                caller,
                visible(handle, caller, "chain_index >= :first ORDER BY chain_index LIMIT :most")
                        .bind("first", index)
                        .bind("most", most)));
    }

    Optional<StoredReceipt> ofRun(Caller caller, String runId) {
        return store
                .read(handle -> receipts(
                        caller, visible(handle, caller, "run_id = :run").bind("run", runId)))
                .stream()
                .findFirst();
    }

    /** Each piece has a query of its own, so that a slow reader holds no connection. Rows are never changed. */
    Optional<String> piece(String account, long index, int piece) {
        return store.read(handle -> handle.select(
                        "SELECT content FROM receipt_pieces WHERE account = ? AND chain_index = ? AND piece = ?",
                        account,
                        index,
                        piece)
                .mapTo(String.class)
                .findOne());
    }

    private static Query visible(Handle handle, Caller caller, String condition) {
        var query = handle.createQuery(
                        ENTRIES + (caller.user().isPresent() ? " AND user_id = :user AND " : " AND ") + condition)
                .bind("account", caller.account());
        caller.user().ifPresent(user -> query.bind("user", user));
        return query;
    }

    private List<StoredReceipt> receipts(Caller caller, Query query) {
        return query.map((row, _) -> new StoredReceipt(
                        this,
                        caller.account(),
                        new StoredReceipt.Row(
                                row.getLong("chain_index"),
                                row.getString("run_id"),
                                new Envelope.Signature(row.getString("kid"), row.getString("signature")),
                                row.getLong("bytes"))))
                .list();
    }
}
