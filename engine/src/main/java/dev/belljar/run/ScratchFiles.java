package dev.belljar.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.Mode;
import dev.belljar.sandbox.Sandbox;
import dev.belljar.sandbox.StagedFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** The files of a run that has no project. Both methods are called on the run's own thread. */
public interface ScratchFiles {
    void stage(Sandbox sandbox) throws IOException;

    /** After the run, however it ended. A run that was killed may have taken its supervisor with it. */
    default void collect(Sandbox sandbox, RunResult run) throws IOException {}

    /** Texts by their checked paths. One that begins with "#!" is executable. */
    static ScratchFiles of(Map<String, String> texts) {
        return sandbox -> {
            for (var file : texts.entrySet()) {
                byte[] content = file.getValue().getBytes(UTF_8);
                var mode = file.getValue().startsWith("#!") ? Mode.EXECUTABLE : Mode.FILE;
                var _ = sandbox.stage(
                        new StagedFile(file.getKey(), content.length, mode, Instant.now(), Optional.empty()),
                        new ByteArrayInputStream(content));
            }
        };
    }
}
