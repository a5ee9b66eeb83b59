package dev.belljar.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import org.jdbi.v3.core.Handle;

/** The rows of idempotency keys, within a transaction. */
record KeyTable(Handle handle) {
    enum State {
        RUNNING,
        /** The call's changes are made. Its reply, if there is one, is a first draft. */
        COMMITTED,
        ANSWERED;

        String stored() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    record Row(String fingerprint, State state, String owner, long heldUntil, long expiresAt) {
        Row heldForGood() {
            return new Row(fingerprint, state, owner, Long.MAX_VALUE, expiresAt);
        }

        boolean isHeld(long now) {
            return state != State.ANSWERED && heldUntil > now;
        }

        /** It has expired, or its owner went before anything was changed. */
        boolean isFree(long now) {
            return !isHeld(now) && (state == State.RUNNING || expiresAt <= now);
        }
    }

    private record Sized(String id, String account, long size) {}

    Optional<Row> find(String id) {
        return handle.select(
                        "SELECT fingerprint, state, owner, held_until, expires_at FROM idempotency_keys WHERE id = ?",
                        id)
                .map((row, _) -> new Row(
                        row.getString(1),
                        State.valueOf(row.getString(2).toUpperCase(Locale.ROOT)),
                        row.getString(3),
                        row.getLong(4),
                        row.getLong(5)))
                .findOne();
    }

    Optional<String> reply(String id) {
        return handle.select("SELECT reply FROM idempotency_keys WHERE id = ? AND size > 0", id)
                .mapTo(String.class)
                .findOne();
    }

    boolean hasLongReply(String id) {
        return handle.select("SELECT SUBSTR(reply, 1, 1) FROM idempotency_keys WHERE id = ? AND size > 0", id)
                .mapTo(String.class)
                .findOne()
                .filter(StoredJson::isPacked)
                .isPresent();
    }

    /** Replaces any row that has the id. Returns how many keys the account then has. */
    long insert(String id, Caller caller, Row row) {
        var _ = remove("id = ?", id);
        handle.execute(
                "INSERT INTO idempotency_keys (id, account, user_id, project, fingerprint, state, owner, held_until, expires_at, size)"
                        + " VALUES (?, ?, ?, '', ?, ?, ?, ?, ?, 0)",
                id,
                caller.account(),
                caller.user().orElse(""),
                row.fingerprint(),
                row.state().stored(),
                row.owner(),
                row.heldUntil(),
                row.expiresAt());
        return Total.KEYS.add(handle, caller.account(), 1);
    }

    int hold(String id, String owner, long until) {
        return handle.execute(
                "UPDATE idempotency_keys SET held_until = ? WHERE id = ? AND owner = ?", until, id, owner);
    }

    /** Returns false, and does nothing, if the key is no longer the owner's, or has its answer. */
    boolean settle(String id, String owner, State state, String projectId, Optional<byte[]> reply, ByteSize room) {
        var mine = select("id = ? AND owner = ? AND state <> ?", id, owner, State.ANSWERED.stored());
        if (mine.isEmpty()) {
            return false;
        }
        var kept = reply.filter(bytes -> bytes.length <= room.bytes());
        long size = kept.map(bytes -> bytes.length).orElse(0);
        String account = mine.getFirst().account();
        makeWay(
                account,
                id,
                Total.REPLIES.add(handle, account, size - mine.getFirst().size()) - room.bytes());
        handle.execute(
                "UPDATE idempotency_keys SET state = ?, project = ?, size = ?, reply = ? WHERE id = ?",
                state.stored(),
                projectId,
                size,
                kept.map(bytes -> new String(bytes, UTF_8)).orElse(null),
                id);
        return true;
    }

    /** Frees the key, unless its call changed something. */
    int release(String id, String owner) {
        return remove("id = ? AND owner = ? AND state = ?", id, owner, State.RUNNING.stored()) + hold(id, owner, 0);
    }

    /** Removes up to a batch, of these accounts, and returns how many. */
    int removeExpired(Predicate<String> accounts) {
        long now = System.currentTimeMillis();
        return remove(select(
                        "expires_at <= ? AND (held_until <= ? OR state = ?) ORDER BY expires_at",
                        now,
                        now,
                        State.ANSWERED.stored())
                .stream()
                .filter(row -> accounts.test(row.account()))
                .toList());
    }

    /** Up to so many of a batch, and returns how many. */
    int removeOf(String account, String user, int most) {
        return remove(select("account = ? AND user_id = ?", account, user).stream()
                .limit(most)
                .toList());
    }

    /** Likewise. Their keys stay, so that a late retry still does not run. */
    int dropReplies(RunFilter filter, int most) {
        return dropReplies(select(filter.condition() + " AND size > 0", filter.values()).stream()
                .limit(most)
                .toList());
    }

    private void makeWay(String account, String newest, long excess) {
        for (long left = excess; left > 0; ) {
            var doomed = new ArrayList<Sized>();
            for (var row : select("account = ? AND size > 0 AND id <> ? ORDER BY expires_at", account, newest)) {
                if (left > 0) {
                    doomed.add(row);
                    left -= row.size();
                }
            }
            if (dropReplies(doomed) == 0) {
                return;
            }
        }
    }

    private int dropReplies(List<Sized> rows) {
        for (var row : rows) {
            handle.execute("UPDATE idempotency_keys SET size = 0, reply = NULL WHERE id = ?", row.id());
            var _ = Total.REPLIES.add(handle, row.account(), -row.size());
        }
        return rows.size();
    }

    private int remove(String condition, Object... values) {
        return remove(select(condition, values));
    }

    private int remove(List<Sized> rows) {
        for (var row : rows) {
            handle.execute("DELETE FROM idempotency_keys WHERE id = ?", row.id());
            var _ = Total.KEYS.add(handle, row.account(), -1);
            var _ = Total.REPLIES.add(handle, row.account(), -row.size());
        }
        return rows.size();
    }

    private List<Sized> select(String condition, Object... values) {
        return handle.select(
                        "SELECT id, account, size FROM idempotency_keys WHERE " + condition + " LIMIT "
                                + RunTable.BATCH,
                        values)
                .map((row, _) -> new Sized(row.getString(1), row.getString(2), row.getLong(3)))
                .list();
    }
}
