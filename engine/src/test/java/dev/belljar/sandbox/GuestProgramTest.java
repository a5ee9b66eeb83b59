package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class GuestProgramTest {
    @Test
    void everyFileOfASessionIsSent() throws IOException {
        var guest = Path.of("../runtimes");
        try (var files = Files.walk(guest, 2)) {
            assertThat(files.map(file -> guest.relativize(file).toString())
                            .filter(file -> file.matches("belljar_(cells|session)/.*\\.py")))
                    .containsExactlyInAnyOrderElementsOf(GuestProgram.SESSION_FILES);
        }
    }
}
