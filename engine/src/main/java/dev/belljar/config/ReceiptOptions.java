package dev.belljar.config;

import java.util.List;

/** The settings of receipts. */
public final class ReceiptOptions {
    static final List<Setting<?>> ALL = List.of();

    private ReceiptOptions() {}
}
