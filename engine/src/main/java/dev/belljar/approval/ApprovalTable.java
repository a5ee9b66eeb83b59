package dev.belljar.approval;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jdbi.v3.core.Handle;

/** The table of approvals, within one transaction. */
final class ApprovalTable {
    /** An account with this much waiting gets no more, so one call of any size can always wait. */
    private static final ByteSize MOST_TEXT = ByteSize.kibibytes(4096);

    /** How long after its end a caller is still told what became of an approval. */
    private static final Duration REMEMBERED = Duration.ofHours(1);

    /** PostgreSQL holds no NUL, so this noncharacter and a 0 stand for one, and this and a 1 for itself. */
    private static final String ESCAPE = "\uFFFF";

    private static final int SETTLED_LISTED = 200;
    private static final int ID_BYTES = 8;
    private static final SecureRandom RANDOM = new SecureRandom();

    private static final String SEEN_BY =
            "state <> 'POSED' AND account = COALESCE(?, account) AND user_id = COALESCE(?, user_id)";

    enum State {
        /** Put to the caller's own user. It is no approval, and only that question's answer settles it. */
        POSED,
        PENDING,
        ONCE,
        SESSION,
        DENIED,
        SPENT
    }

    record Entry(String id, Caller caller, String digest, State state, boolean expired) {}

    private final Store store;
    private final Handle handle;
    private final Approvals.Limits limits;

    /** Read with the write lock held, so that waiting for that cannot stretch an approval's time. */
    private final long now = System.currentTimeMillis();

    ApprovalTable(Store store, Handle handle, Approvals.Limits limits) {
        this.store = store;
        this.handle = handle;
        this.limits = limits;
    }

    /** @param state pending or posed */
    String add(Proposal proposal, State state) {
        sweep();
        requireRoom(proposal.caller().account());
        byte[] random = new byte[ID_BYTES];
        RANDOM.nextBytes(random);
        String id = HexFormat.of().formatHex(random);
        String details = state == State.PENDING ? proposal.details().toString() : "";
        String code = state == State.PENDING ? proposal.code() : "";
        handle.execute(
                "INSERT INTO approvals (id, account, user_id, tool, project, digest, in_session, state, expires_at,"
                        + " size, details, code) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                id,
                proposal.caller().account(),
                user(proposal.caller()),
                proposal.tool(),
                proposal.details().path(Proposal.PROJECT).asText(),
                proposal.digest(),
                proposal.inSession(),
                state.name(),
                now + limits.lifetime().toMillis(),
                (details + code).getBytes(UTF_8).length,
                details,
                escape(code));
        return id;
    }

    Optional<String> pendingFor(Proposal proposal) {
        return handle.select(
                        "SELECT id FROM approvals WHERE account = ? AND state = 'PENDING' AND digest = ? AND expires_at > ?",
                        proposal.caller().account(),
                        proposal.digest(),
                        now)
                .mapTo(String.class)
                .findFirst();
    }

    Optional<Entry> find(String id, Approver approver) {
        return handle.select(
                        "SELECT account, user_id, digest, state, expires_at FROM approvals WHERE id = ? AND " + SEEN_BY,
                        id,
                        approver.account().orElse(null),
                        approver.user().orElse(null))
                .map((row, _) -> new Entry(
                        id,
                        caller(row.getString("account"), row.getString("user_id")),
                        row.getString("digest"),
                        State.valueOf(row.getString("state")),
                        row.getLong("expires_at") <= now))
                .findOne();
    }

    List<String> pendingIds(Approver approver) {
        return handle.select(
                        "SELECT id FROM approvals WHERE state = 'PENDING' AND expires_at > ? AND " + SEEN_BY
                                + " ORDER BY expires_at, id",
                        now,
                        approver.account().orElse(null),
                        approver.user().orElse(null))
                .mapTo(String.class)
                .list();
    }

    SortedMap<String, Integer> pendingByAccount() {
        var counts = new TreeMap<String, Integer>();
        handle.select(
                        "SELECT account, COUNT(*) FROM approvals WHERE state = 'PENDING' AND expires_at > ? GROUP BY account",
                        now)
                .map((row, _) -> Map.entry(row.getString(1), row.getInt(2)))
                .forEach(count -> counts.put(count.getKey(), count.getValue()));
        return counts;
    }

    List<Settled> settled(Approver approver) {
        return handle.select(
                        "SELECT id, user_id, tool, state, expires_at FROM approvals"
                                + " WHERE (state <> 'PENDING' OR expires_at <= ?) AND " + SEEN_BY
                                + " ORDER BY expires_at DESC, id LIMIT " + SETTLED_LISTED,
                        now,
                        approver.account().orElse(null),
                        approver.user().orElse(null))
                .map((row, _) -> new Settled(
                        row.getString("id"),
                        row.getString("user_id").isEmpty() ? null : row.getString("user_id"),
                        row.getString("tool"),
                        fate(State.valueOf(row.getString("state")), row.getLong("expires_at") <= now),
                        Instant.ofEpochMilli(row.getLong("expires_at")).toString()))
                .list();
    }

    private static Settled.State fate(State state, boolean expired) {
        return switch (state) {
            case SPENT -> Settled.State.USED;
            case DENIED -> Settled.State.DENIED;
            case ONCE -> expired ? Settled.State.EXPIRED : Settled.State.ONCE;
            case SESSION -> expired ? Settled.State.EXPIRED : Settled.State.SESSION;
            case POSED, PENDING -> Settled.State.EXPIRED;
        };
    }

    /** It must be pending. */
    Approval read(String id) {
        return handle.select("SELECT * FROM approvals WHERE id = ?", id)
                .map((row, _) -> new Approval(
                        id,
                        new Proposal(
                                caller(row.getString("account"), row.getString("user_id")),
                                row.getString("tool"),
                                unescape(row.getString("code")),
                                (ObjectNode) Json.parse(row.getString("details").getBytes(UTF_8), "An approval"),
                                row.getBoolean("in_session")),
                        Instant.ofEpochMilli(row.getLong("expires_at"))))
                .one();
    }

    /** Its time begins again, and its texts go. */
    void answer(String id, State state) {
        handle.execute(
                "UPDATE approvals SET state = ?, expires_at = ?, size = 0, details = '', code = '' WHERE id = ?",
                state.name(),
                now + limits.lifetime().toMillis(),
                id);
    }

    int move(String id, State from, State to) {
        return handle.execute("UPDATE approvals SET state = ? WHERE id = ? AND state = ?", to.name(), id, from.name());
    }

    /** Whether it was open, for this call, and in time. */
    boolean removePosed(String id, Proposal proposal) {
        return handle.execute(
                        "DELETE FROM approvals WHERE id = ? AND state = 'POSED' AND digest = ? AND expires_at > ?",
                        id,
                        proposal.digest(),
                        now)
                == 1;
    }

    int erase(Caller caller, Optional<String> project) {
        return handle.execute(
                "DELETE FROM approvals WHERE account = ? AND user_id = ? AND project = COALESCE(?, project)",
                caller.account(),
                user(caller),
                project.orElse(null));
    }

    private void sweep() {
        handle.execute(
                "DELETE FROM approvals WHERE " + store.unlessLocked("approvals", "expires_at <= ?"),
                now - REMEMBERED.toMillis());
        handle.execute(
                "UPDATE approvals SET size = 0, details = '', code = '' WHERE "
                        + store.unlessLocked("approvals", "expires_at <= ? AND size > 0"),
                now);
    }

    private void requireRoom(String account) {
        var sizes = handle.select(
                        "SELECT size FROM approvals WHERE account = ? AND state IN ('POSED', 'PENDING') AND expires_at > ?",
                        account,
                        now)
                .mapTo(Long.class)
                .list();
        boolean tooMany = sizes.size() >= limits.perAccount();
        if (tooMany || sizes.stream().mapToLong(Long::longValue).sum() >= MOST_TEXT.bytes()) {
            throw new BelljarException(
                    ErrorCode.QUOTA_EXCEEDED,
                    "Nothing was run. The call needs a person's confirmation, and the account has "
                            + (tooMany
                                    ? sizes.size() + " calls waiting for that, which is the limit of max-approvals"
                                    : MOST_TEXT + " of calls waiting for that, which is the limit")
                            + ". There is room again when some are answered or expire; `belljar approvals` lists them.");
        }
    }

    private static String escape(String code) {
        return code.replace(ESCAPE, ESCAPE + "1").replace("\0", ESCAPE + "0");
    }

    private static String unescape(String stored) {
        return stored.replace(ESCAPE + "0", "\0").replace(ESCAPE + "1", ESCAPE);
    }

    private static Caller caller(String account, String user) {
        return new Caller(account, Optional.of(user).filter(name -> !name.isEmpty()));
    }

    private static String user(Caller caller) {
        return caller.user().orElse("");
    }
}
