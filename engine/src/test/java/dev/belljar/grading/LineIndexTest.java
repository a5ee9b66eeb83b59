package dev.belljar.grading;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LineIndexTest {
    @ParameterizedTest
    @CsvSource({"1f8b08000a00, gzip", "fffe7b007d000a00, UTF-16"})
    void aFileThatHasNoLinesOfTextIsRefusedAsAWhole(String hex, String cause, @TempDir Path folder) throws IOException {
        try (var jobs =
                JobFile.of(Files.write(folder.resolve("jobs"), HexFormat.of().parseHex(hex)))) {
            assertThatThrownBy(new LineIndex(jobs)::next).hasMessageContaining(cause);
        }
    }
}
