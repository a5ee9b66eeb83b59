package dev.belljar.account;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.store.Store;
import java.security.SecureRandom;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jdbi.v3.core.Handle;

/**
 * Bearer keys. Only their SHA-256 is kept: a key has 256 random bits, so a slow hash would add nothing. Nothing is
 * cached, so a key that any process has revoked fails from then on.
 */
public final class Keys {
    /** The account of the keys that serve the whole server, unless another is named. */
    private static final String OPERATOR = "admin";

    /** Lets secret scanners, and people, tell what a stray key is for. */
    private static final String PREFIX = "belljar_";

    private static final String E2B_PREFIX = "e2b_";
    private static final int RANDOM_BYTES = 32;
    private static final int ID_DIGITS = 16;
    private static final String SELECT = "SELECT id, account, scope, label, created_at, revoked_at FROM api_keys ";

    /** A new key, which cannot be shown again. */
    public record Issued(String key, KeyInfo info) {
        public ObjectNode toJson() {
            return info.toJson().put("key", key);
        }

        @Override
        public String toString() {
            return info.toString();
        }
    }

    private final Store store;

    public Keys(Store store) {
        this.store = store;
    }

    /** Makes a key, and the account if it is new. The key cannot be shown again. */
    public String create(String account, Scope scope) {
        return issue(Optional.of(account), scope, "").key();
    }

    /** The same, with a label that tells people what the key is for. A scope over the whole server needs no account. */
    public Issued issue(Optional<String> account, Scope scope, String label) {
        if (account.isEmpty() && !scope.isServerWide()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "A key with the scope " + scope.wireName()
                            + " needs an account, as in `belljar keys create --account NAME`.");
        }
        var issued = generate(Names.account(account.orElse(OPERATOR)), scope, Names.label(label));
        return store.transaction(handle -> insert(handle, issued));
    }

    /** Gives one caller in the store's whole life a new admin key, and all others nothing. */
    public Optional<String> firstAdminKey() {
        return store.transaction(handle ->
                handle.execute("INSERT INTO done_once (name) VALUES ('first admin key') ON CONFLICT DO NOTHING") == 0
                        ? Optional.empty()
                        : Optional.of(insert(handle, generate(OPERATOR, Scope.ADMIN, "made by the first serve"))
                                .key()));
    }

    /** The same key, in the only form that older SDKs of E2B's accept. */
    public static String forE2b(String key) {
        return E2B_PREFIX + key.substring(PREFIX.length());
    }

    /** Takes either form. */
    public static String fromE2b(String key) {
        return key.startsWith(E2B_PREFIX) ? PREFIX + key.substring(E2B_PREFIX.length()) : key;
    }

    /** Empty if it is no key, or has been revoked. */
    public Optional<KeyInfo> find(String key) {
        String hash = Sha256.of(key);
        return store.read(
                handle -> Lookup.one(handle, SELECT + "WHERE sha256 = ? AND revoked_at IS NULL", hash, Keys::read));
    }

    public boolean isRevoked(String id) {
        return store.read(handle -> get(handle, id)).revokedAt().isPresent();
    }

    /**
     * Lists keys by account and then by age, revoked ones too.
     *
     * @param after the id of the key to go on from
     */
    public List<KeyInfo> list(Optional<String> account, Optional<String> after, int most) {
        return store.read(handle -> {
            var last = after.map(id -> get(handle, id));
            return handle.createQuery(SELECT + """
                        WHERE (:only = '' OR account = :only) AND (account, created_at, id) > (:account, :created, :id)
                        ORDER BY account, created_at, id LIMIT :most""")
                    .bind("only", account.map(Names::account).orElse(""))
                    .bind("account", last.map(KeyInfo::account).orElse(""))
                    .bind(
                            "created",
                            last.map(key -> key.createdAt().toEpochMilli()).orElse(0L))
                    .bind("id", after.orElse(""))
                    .bind("most", most)
                    .map((row, _) -> read(row))
                    .list();
        });
    }

    /** Takes the key's id, or the key itself for one that was found lying about. A second time changes nothing. */
    public KeyInfo revoke(String idOrKey) {
        String id = fromE2b(idOrKey).startsWith(PREFIX) ? idOf(fromE2b(idOrKey)) : idOrKey;
        return store.transaction(handle -> {
            var _ = end(handle, get(handle, id).id(), Instant.now());
            return get(handle, id);
        });
    }

    /**
     * For a backup that takes another store's place: what was revoked there stays revoked. Returns how many live keys
     * that ends.
     */
    public int adoptRevocationsOf(Store replaced) {
        var revoked = replaced.read(handle -> handle.select("SELECT * FROM api_keys WHERE revoked_at IS NOT NULL")
                .map((row, _) -> Map.entry(row.getString("sha256"), read(row)))
                .list());
        return store.transaction(handle -> revoked.stream()
                .mapToInt(key -> {
                    // One that the backup never had is kept too, in case a later backup with it is restored next.
                    int ended = end(
                            handle,
                            key.getValue().id(),
                            key.getValue().revokedAt().orElseThrow());
                    if (Lookup.one(handle, SELECT + "WHERE sha256 = ?", key.getKey(), Keys::read)
                            .isEmpty()) {
                        insert(handle, key.getKey(), key.getValue());
                    }
                    return ended;
                })
                .sum());
    }

    private static int end(Handle handle, String id, Instant at) {
        return handle.execute(
                "UPDATE api_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", at.toEpochMilli(), id);
    }

    private static Issued generate(String account, Scope scope, String label) {
        byte[] secret = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(secret);
        String key = PREFIX + HexFormat.of().formatHex(secret);
        var now = Instant.ofEpochMilli(System.currentTimeMillis());
        return new Issued(key, new KeyInfo(idOf(key), account, scope, label, now, Optional.empty()));
    }

    private static Issued insert(Handle handle, Issued issued) {
        insert(handle, Sha256.of(issued.key()), issued.info());
        return issued;
    }

    private static void insert(Handle handle, String hash, KeyInfo info) {
        Accounts.ensure(handle, info.account());
        handle.execute(
                "INSERT INTO api_keys (sha256, id, account, scope, label, created_at, revoked_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
                hash,
                info.id(),
                info.account(),
                info.scope().wireName(),
                info.label(),
                info.createdAt().toEpochMilli(),
                info.revokedAt().map(Instant::toEpochMilli).orElse(null));
    }

    private static String idOf(String key) {
        return "key_" + Sha256.of(key).substring(0, ID_DIGITS);
    }

    /** The refusal does not quote the id, which may be a mistyped key. */
    private static KeyInfo get(Handle handle, String id) {
        return Lookup.one(handle, SELECT + "WHERE id = ?", id, Keys::read)
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND, "There is no such key. `belljar keys ls` lists their ids."));
    }

    private static KeyInfo read(ResultSet row) throws SQLException {
        return new KeyInfo(
                row.getString("id"),
                row.getString("account"),
                Scope.named(row.getString("scope")),
                row.getString("label"),
                Instant.ofEpochMilli(row.getLong("created_at")),
                Lookup.number(row, "revoked_at").map(Instant::ofEpochMilli));
    }
}
