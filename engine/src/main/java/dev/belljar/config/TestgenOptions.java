package dev.belljar.config;

import java.util.List;

/** The settings of test generation. */
public final class TestgenOptions {
    static final List<Setting<?>> ALL = List.of();

    private TestgenOptions() {}
}
