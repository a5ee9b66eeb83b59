package dev.belljar.config;

import java.util.List;

/** The limits of each account that has none of its own. That of storage is {@link Options#QUOTA}. */
public final class AccountOptions {
    public static final Setting<Integer> CONCURRENCY = Setting.count(
            "account-concurrency",
            1,
            4096,
            "One account's runs at one time. Default: all of concurrency but the last slot.");
    public static final Setting<Integer> RATE =
            Setting.count("account-rate", 1, 1_000_000_000, "One account's calls in a minute. Default: no limit.");

    static final List<Setting<?>> ALL = List.of(CONCURRENCY, RATE);

    private AccountOptions() {}
}
