package dev.belljar.testgen;

import dev.belljar.config.Settings;
import dev.belljar.run.Runner;

/** Has tests made for a project's file. Making this touches nothing. */
public final class TestGenerator {
    public TestGenerator(Runner runner, Settings settings) {}
}
