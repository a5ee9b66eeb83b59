package dev.belljar.account;

import dev.belljar.core.Sha256;
import dev.belljar.store.Store;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Bearer keys. Only their SHA-256 is kept: a key has 256 random bits, so a slow hash would add nothing. */
public final class Keys {
    /** Lets secret scanners, and people, tell what a stray key is for. */
    private static final String PREFIX = "belljar_";

    private static final int RANDOM_BYTES = 32;

    /** How long a key that was found is believed without asking the database again. */
    private static final Duration FRESH = Duration.ofSeconds(1);

    /** Whose a key is, and what it may do. */
    public record Grant(String account, Scope scope) {}

    private record Found(Grant grant, long at) {}

    private final Store store;

    /** By hash. It holds real keys only, so callers cannot grow it, and a new key is never remembered as unknown. */
    private final Map<String, Found> recent = new ConcurrentHashMap<>();

    public Keys(Store store) {
        this.store = store;
    }

    /** Makes a key, and the account if it is new. The key cannot be shown again. */
    public String create(String account, Scope scope) {
        String name = Names.account(account);
        byte[] secret = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(secret);
        String key = PREFIX + HexFormat.of().formatHex(secret);
        long now = System.currentTimeMillis();
        return store.transaction(handle -> {
            handle.execute("INSERT INTO accounts (name, created_at) VALUES (?, ?) ON CONFLICT DO NOTHING", name, now);
            handle.execute(
                    "INSERT INTO api_keys (sha256, account, scope, created_at) VALUES (?, ?, ?, ?)",
                    Sha256.of(key),
                    name,
                    scope.wireName(),
                    now);
            return key;
        });
    }

    /** Empty if it is no key. */
    public Optional<Grant> find(String key) {
        String hash = Sha256.of(key);
        long now = System.nanoTime();
        var found = recent.get(hash);
        if (found != null && now - found.at() < FRESH.toNanos()) {
            return Optional.of(found.grant());
        }
        var grant = store.read(handle -> handle.select("SELECT account, scope FROM api_keys WHERE sha256 = ?", hash)
                .map((row, _) -> new Grant(row.getString("account"), Scope.named(row.getString("scope"))))
                .findOne());
        grant.ifPresentOrElse(known -> recent.put(hash, new Found(known, now)), () -> recent.remove(hash));
        return grant;
    }
}
