package dev.belljar.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class RuntimesTest {
    @Test
    void everyFileOfASessionIsSent() throws IOException {
        var root = Path.of("../runtimes");
        try (var files = Files.walk(root, 2)) {
            assertThat(files.map(file -> root.relativize(file).toString())
                            .filter(file -> file.matches("belljar_(cells|session)/.*\\.py")))
                    .containsExactlyInAnyOrderElementsOf(Runtimes.SESSION_FILES);
        }
    }
}
