package dev.belljar.api;

import static dev.belljar.api.Fixture.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.belljar.client.BelljarClient;
import dev.belljar.client.ErrorCode;
import dev.belljar.client.Language;
import dev.belljar.client.ModelTools;
import dev.belljar.client.NotConfiguredException;
import dev.belljar.embedded.EmbeddedBelljar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("toolbox")
class ClientEmbeddedTest implements RunContract, FileContract, ConfirmationContract, ReceiptContract {
    private static BelljarClient belljar;

    @TempDir
    Path folder;

    @BeforeAll
    static void start(@TempDir Path data) {
        var builder = EmbeddedBelljar.builder().data(data.resolve("data")).account("test");
        Fixture.settings().forEach(builder::setting);
        belljar = builder.start();
    }

    @AfterAll
    static void stop() {
        belljar.close();
    }

    @Override
    public BelljarClient belljar() {
        return belljar;
    }

    @Override
    public BelljarClient approver() {
        return belljar;
    }

    @Test
    void aWrongSettingIsRefusedByName() throws IOException {
        var builder = EmbeddedBelljar.builder();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.setting("--pool", "2"))
                .withMessageContaining("no setting \"--pool\"");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.setting("confirm", "maybe"))
                .withMessageContaining("ask|off");
        assertThatIllegalArgumentException().isThrownBy(() -> builder.account("a b"));
        builder.data(Files.createFile(folder.resolve("file")));
        assertThat(refused(ErrorCode.UNAVAILABLE, builder::start)).hasMessageContaining("file");
    }

    @Test
    void withNoBackEndCallsSayWhatToDoAndAnotherEngineGoesOn() throws IOException {
        var config = Files.writeString(folder.resolve("c.toml"), "backend = 'native'\nimage = 'toolbox'\n");
        try (var bare = EmbeddedBelljar.builder()
                .data(folder.resolve("data"))
                .setting("config", config.toString())
                .start()) {
            var refusal = (NotConfiguredException) refused(ErrorCode.UNAVAILABLE, () -> bare.run(Language.BASH, "ls"));
            assertThat(refusal.reason()).isEqualTo("image_unavailable");
            assertThat(refusal.remediation()).contains("belljar image build");
            assertThat(ModelTools.of(bare)
                            .call("iliad_code_sandbox", "{\"language\": \"sh\", \"code\": \"ls\"}")
                            .text())
                    .isEqualTo(refusal.json());
        }
        assertThat(belljar.run(Language.BASH, "echo on").stdout()).isEqualTo("on\n");
    }
}
