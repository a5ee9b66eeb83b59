package dev.belljar.grading;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.config.Settings;
import dev.belljar.core.Version;
import dev.belljar.sandbox.Language;
import java.util.ArrayList;
import java.util.List;

/** All that can change a verdict, apart from the job itself. */
public final class Conditions {
    private static final List<Setting<?>> SETTINGS = List.of(
            Options.IMAGE,
            Options.PYTHON,
            Options.NODE,
            Options.FORK,
            Options.DOCKER_RUNTIME,
            Options.MEMORY,
            Options.PROCESSES,
            Options.CORES,
            Options.TMP_SIZE,
            Options.SHM_SIZE,
            Options.DEFAULT_TIMEOUT,
            Options.MAX_TIMEOUT,
            Options.MAX_OUTPUT);

    private Conditions() {}

    /** The image is given by what tells it from any other, under whatever name. */
    public static String hash(Settings settings, String image) {
        // A --max-output that is set also caps what a case may expect.
        var parts = new ArrayList<>(List.of(Version.CURRENT, image, "" + settings.isSet(Options.MAX_OUTPUT)));
        SETTINGS.forEach(setting ->
                parts.add(settings.find(setting).map(Object::toString).orElse("")));
        List.of(Language.values()).forEach(language -> parts.add(Harness.source(language)));
        return LineIndex.hash(String.join("\0", parts).getBytes(UTF_8));
    }
}
