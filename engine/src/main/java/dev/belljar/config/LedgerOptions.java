package dev.belljar.config;

import java.util.List;

/** The settings of the record of runs. */
public final class LedgerOptions {
    static final List<Setting<?>> ALL = List.of();

    private LedgerOptions() {}
}
