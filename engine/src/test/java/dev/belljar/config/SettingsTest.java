package dev.belljar.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @TempDir
    Path home;

    @Test
    void aFlagBeatsAVariableWhichBeatsTheFile() throws IOException {
        file("port = 1\nqueue = 1\npool = 1\n");
        var settings = load(Map.of("port", "3"), Map.of("BELLJAR_PORT", "2", "BELLJAR_QUEUE", "2"));
        assertThat(settings.get(Options.PORT)).isEqualTo(3);
        assertThat(settings.get(Options.QUEUE)).isEqualTo(2);
        assertThat(settings.get(Options.POOL)).isEqualTo(1);
        assertThat(settings.get(Options.PROCESSES)).isEqualTo(256);
        assertThat(settings.get(Options.DATA)).isEqualTo(home.resolve(".local/share/belljar"));
    }

    @Test
    void theImageVariableHasAFallbackName() {
        assertThat(load(Map.of(), Map.of("AXIS_CODE_SANDBOX_IMAGE", "a")).get(Options.IMAGE))
                .isEqualTo("a");
        assertThat(load(Map.of(), Map.of("AXIS_CODE_SANDBOX_IMAGE", "a", "BELLJAR_IMAGE", "b"))
                        .get(Options.IMAGE))
                .isEqualTo("b");
    }

    @Test
    void aFileMayBeWrittenAsPeopleAndWindowsWriteIt() throws IOException {
        file(
                "\uFEFF# mine\r\nmax_output = '1.5 MB'\r\nmax-timeout = \"2m\"\r\nfork = false\r\ncores = 0.5\r\ndata = 'state'\r\n");
        var settings = load(Map.of(), Map.of());
        assertThat(settings.get(Options.MAX_OUTPUT)).isEqualTo(ByteSize.kibibytes(1536));
        assertThat(settings.get(Options.MAX_TIMEOUT)).isEqualTo(Duration.ofMinutes(2));
        assertThat(settings.get(Options.FORK)).isFalse();
        assertThat(settings.get(Options.CORES)).isEqualTo(0.5);
        assertThat(settings.get(Options.DATA)).isEqualTo(home.resolve(".config/belljar/state"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                memroy = "1G"      | unknown key "memroy"
                memory = 512       | "memory" in
                backend = "none"   | auto
                port = 70000       | from 0 to 65535
                port = = 1         | line 1
                pool.size = 1      | table
                """)
    void aBadFileIsRefusedByName(String line, String named) throws IOException {
        file(line);
        assertThatThrownBy(() -> load(Map.of(), Map.of())).hasMessageContainingAll("config.toml", named);
    }

    @Test
    void aNamedFileMustExist() {
        assertThatThrownBy(() -> load(Map.of("config", home.resolve("no.toml").toString()), Map.of()))
                .hasMessageContainingAll("no.toml", "does not exist");
    }

    @Test
    void everyDefaultIsAValidValue() {
        for (var setting : Options.all()) {
            assertThat(Settings.defaults().find(setting).isPresent()
                            || setting.fallback().isEmpty())
                    .isTrue();
        }
    }

    private void file(String text) throws IOException {
        Files.writeString(
                Files.createDirectories(home.resolve(".config/belljar")).resolve("config.toml"), text);
    }

    private Settings load(Map<String, String> flags, Map<String, String> variables) {
        var environment = new HashMap<>(variables);
        environment.put("HOME", home.toString());
        return Settings.load(flags, environment);
    }
}
