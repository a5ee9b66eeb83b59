package dev.belljar.attest;

import dev.belljar.attest.verify.Jwk;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import java.time.Instant;
import java.util.List;
import org.jdbi.v3.core.Handle;

/**
 * The key in use, and the public half of every key that ever was. The file says which key is in use, and whoever takes
 * a key from it publishes that first. So the two need not change together, and a crash between them does no harm.
 */
record Keyring(Store store, KeyFile file) {
    /** The key to sign with. The transaction is also what lets only one process make the file. */
    SigningKey current(Handle transaction) {
        if (file.isYetToBeMade()) {
            file.replace(SigningKey.generate());
        }
        var key = file.read();
        transaction.execute(
                "INSERT INTO signing_keys (kid, x, supplied, created_at) VALUES (?, ?, ?, ?) ON CONFLICT (kid) DO NOTHING",
                key.jwk().kid(),
                key.jwk().x(),
                file.supplied(),
                Instant.now().toEpochMilli());
        return key;
    }

    /** Makes and publishes the key if need be. Usually that is done, and nothing is written. */
    Jwk prepare() {
        if (!file.isYetToBeMade()) {
            var jwk = file.read().jwk();
            if (store.read(handle -> isPublished(handle, jwk))) {
                return jwk;
            }
        }
        return store.transaction(this::current).jwk();
    }

    Jwk rotate() {
        if (file.supplied()) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The signing key " + file.path() + " is yours (--signing-key), and Belljar never writes it. Move a"
                            + " new key over that file: the next receipt uses it, and the old one stays published.");
        }
        var key = SigningKey.generate();
        return store.transaction(handle -> {
            file.replace(key);
            return current(handle).jwk();
        });
    }

    /** Oldest first. */
    List<Jwk> published() {
        return store.read(handle -> handle.createQuery("SELECT kid, x FROM signing_keys ORDER BY created_at, kid")
                .map((row, _) -> new Jwk(row.getString("kid"), row.getString("x")))
                .list());
    }

    boolean newestWasSupplied() {
        return store.read(
                handle -> handle.createQuery("SELECT supplied FROM signing_keys ORDER BY created_at DESC LIMIT 1")
                        .mapTo(Boolean.class)
                        .findOne()
                        .orElse(false));
    }

    private static boolean isPublished(Handle handle, Jwk jwk) {
        return handle.select("SELECT kid FROM signing_keys WHERE kid = ?", jwk.kid())
                .mapTo(String.class)
                .findOne()
                .isPresent();
    }
}
