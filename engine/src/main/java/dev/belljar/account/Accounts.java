package dev.belljar.account;

import dev.belljar.config.Settings;
import dev.belljar.core.HostPattern;
import dev.belljar.store.Store;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jdbi.v3.core.Handle;

/** The accounts and their limits. Making this touches nothing. Nothing is cached, so a change holds for the next call. */
public final class Accounts {
    /** An account that has only stored files, as {@code local} does, has no row of its own yet. */
    private static final String SELECT = """
        SELECT known.name, concurrency, rate, storage, egress, COALESCE(bytes, 0) AS stored_bytes,
            (SELECT COUNT(*) FROM api_keys WHERE account = known.name AND revoked_at IS NULL) AS live_keys
        FROM (SELECT name FROM accounts UNION SELECT account FROM storage_use) AS known
        LEFT JOIN accounts ON accounts.name = known.name
        LEFT JOIN storage_use ON storage_use.account = known.name
        """;

    private final Store store;
    private final Map<Limit, Long> defaults = new EnumMap<>(Limit.class);

    public Accounts(Store store, Settings settings) {
        this.store = store;
        for (var limit : Limit.values()) {
            limit.in(settings).ifPresent(value -> defaults.put(limit, value));
        }
    }

    /** Those in force. One that is missing does not limit. */
    public Map<Limit, Long> limits(String account) {
        return withDefaults(store.read(handle -> overrides(handle, account)));
    }

    /** Empty if the account has no list of its own. */
    public Optional<List<HostPattern>> egress(String account) {
        return store.read(handle -> Lookup.one(
                        handle,
                        "SELECT egress FROM accounts WHERE name = ?",
                        account,
                        row -> EgressList.ofStored(row.getString(1))))
                .flatMap(EgressList::hosts);
    }

    /** The account's own limits, as a transaction sees them. */
    public static Map<Limit, Long> overrides(Handle handle, String account) {
        return Lookup.one(
                        handle,
                        "SELECT concurrency, rate, storage FROM accounts WHERE name = ?",
                        account,
                        Accounts::overrides)
                .orElse(Map.of());
    }

    /** Changes the limits that are named, and makes the account if it is new. An empty value returns to the default. */
    public AccountInfo set(String account, Map<Limit, Optional<Long>> changes) {
        return set(account, changes, Optional.empty());
    }

    /** The same, with its egress list if one is given. */
    public AccountInfo set(String account, Map<Limit, Optional<Long>> changes, Optional<EgressList> egress) {
        String name = Names.account(account);
        return store.transaction(handle -> {
            ensure(handle, name);
            changes.forEach((limit, value) -> handle.createUpdate(
                            "UPDATE accounts SET " + limit.wireName() + " = :value WHERE name = :name")
                    .bind("value", value.orElse(null))
                    .bind("name", name)
                    .execute());
            egress.ifPresent(list -> handle.execute(
                    "UPDATE accounts SET egress = ? WHERE name = ?", list.text().orElse(null), name));
            return handle.select(SELECT + "WHERE known.name = ?", name)
                    .map((row, _) -> read(row))
                    .one();
        });
    }

    /**
     * Lists accounts by name.
     *
     * @param after the name to go on from
     */
    public List<AccountInfo> list(Optional<String> after, int most) {
        return store.read(handle -> handle.select(
                        SELECT + "WHERE known.name > ? ORDER BY known.name LIMIT ?", after.orElse(""), most)
                .map((row, _) -> read(row))
                .list());
    }

    /** Empty if it has no key, limit or stored file. */
    public Optional<AccountInfo> find(String name) {
        return store.read(handle -> handle.select(SELECT + "WHERE known.name = ?", name)
                .map((row, _) -> read(row))
                .findOne());
    }

    /** What holds for an account that {@link #find} does not have. */
    public AccountInfo unlisted(String name) {
        return new AccountInfo(name, 0, 0, withDefaults(Map.of()), Map.of(), EgressList.ofStored(null));
    }

    static void ensure(Handle handle, String name) {
        handle.execute(
                "INSERT INTO accounts (name, created_at) VALUES (?, ?) ON CONFLICT DO NOTHING",
                name,
                System.currentTimeMillis());
    }

    private AccountInfo read(ResultSet row) throws SQLException {
        var overrides = overrides(row);
        return new AccountInfo(
                row.getString("name"),
                row.getInt("live_keys"),
                row.getLong("stored_bytes"),
                withDefaults(overrides),
                overrides,
                EgressList.ofStored(row.getString("egress")));
    }

    private static Map<Limit, Long> overrides(ResultSet row) throws SQLException {
        var overrides = new EnumMap<Limit, Long>(Limit.class);
        for (var limit : Limit.values()) {
            Lookup.number(row, limit.wireName()).ifPresent(value -> overrides.put(limit, value));
        }
        return overrides;
    }

    private Map<Limit, Long> withDefaults(Map<Limit, Long> overrides) {
        var limits = new EnumMap<Limit, Long>(Limit.class);
        limits.putAll(defaults);
        limits.putAll(overrides);
        return limits;
    }
}
