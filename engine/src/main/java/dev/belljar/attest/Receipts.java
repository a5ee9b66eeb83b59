package dev.belljar.attest;

import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.store.Store;
import java.util.Optional;
import java.util.function.Consumer;
import org.jdbi.v3.core.Handle;

/** Every account's chain of receipts. Making this touches nothing. */
public final class Receipts {
    public Receipts(Store store, Settings settings) {}

    /** Throws now, before any code runs, if the account could not be given a receipt. */
    public void requireReady(String account) {
        throw new UnsupportedOperationException();
    }

    /** Signs the next entry of the account's chain, within a transaction that waits for the disk. */
    public Envelope append(Handle handle, Caller caller, Evidence evidence) {
        throw new UnsupportedOperationException();
    }

    public Optional<Envelope> find(Caller caller, String runId) {
        return Optional.empty();
    }

    /** The user's receipts stay in the chain, as the account's own. */
    public void forgetUser(Handle handle, String account, String user) {}

    /** Returns the new key's id. */
    public String rotate() {
        throw new UnsupportedOperationException();
    }

    /** Verifies every stored chain, and tells of each fault in a sentence. */
    public void check(Consumer<String> problems) {}
}
