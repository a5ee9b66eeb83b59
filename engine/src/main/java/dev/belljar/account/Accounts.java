package dev.belljar.account;

import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.store.Store;

/** The accounts and their limits. Making this touches nothing. */
public final class Accounts {
    public Accounts(Store store, Settings settings) {}

    /** Counts one call against the account's rate, or refuses it. */
    public void admit(Caller caller) {}
}
