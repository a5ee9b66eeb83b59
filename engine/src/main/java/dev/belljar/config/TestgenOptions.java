package dev.belljar.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The settings of test generation. */
public final class TestgenOptions {
    public static final Setting<Duration> TIMEOUT = Setting.duration(
            "testgen-timeout",
            "The wall-clock limit of a generate_tests call that names none. Default: 45s, or max-timeout if less.");

    // The address and the key are checked where they are used, since a setting's refusal quotes its value.
    public static final Setting<String> MODEL_URL = Setting.text(
            "testgen-model-url",
            "URL",
            "An OpenAI-compatible endpoint that gets each source file, and proposes test cases. Default: none.");
    public static final Setting<String> MODEL =
            Setting.text("testgen-model", "NAME", "The model to ask for at that endpoint.");
    public static final Setting<String> MODEL_KEY = Setting.text(
            "testgen-model-key", "KEY", "That endpoint's key. Do not give it as a flag, which other users can see.");
    public static final Setting<Path> MODEL_KEY_FILE =
            Setting.path("testgen-model-key-file", "FILE", "A file that holds that key, read at each call.");
    public static final Setting<Duration> MODEL_TIMEOUT = Setting.duration(
                    "testgen-model-timeout", "How long that endpoint has to answer, before the search begins.")
            .orElse("30s");

    static final List<Setting<?>> ALL = List.of(TIMEOUT, MODEL_URL, MODEL, MODEL_KEY, MODEL_KEY_FILE, MODEL_TIMEOUT);

    private TestgenOptions() {}
}
