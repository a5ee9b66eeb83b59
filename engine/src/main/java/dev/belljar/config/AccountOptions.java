package dev.belljar.config;

import java.util.List;

/** The settings of accounts. */
public final class AccountOptions {
    static final List<Setting<?>> ALL = List.of();

    private AccountOptions() {}
}
