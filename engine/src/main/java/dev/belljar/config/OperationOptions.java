package dev.belljar.config;

import java.util.List;

/** The settings of a running server. */
public final class OperationOptions {
    static final List<Setting<?>> ALL = List.of();

    private OperationOptions() {}
}
