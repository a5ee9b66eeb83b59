package dev.belljar.buildtools;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;
import org.bouncycastle.openssl.PEMParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnsignTest {
    @Test
    void theDigestsGoAndTheRestOfTheManifestStays(@TempDir Path folder) throws Exception {
        var signed = Path.of(PEMParser.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        var copy = Files.copy(signed, folder.resolve("copy.jar"));
        Unsign.main(new String[] {copy.toString()});
        try (var before = new JarFile(signed.toFile());
                var after = new JarFile(copy.toFile())) {
            assertThat(before.getManifest().getEntries()).isNotEmpty();
            assertThat(after.getManifest().getEntries()).isEmpty();
            assertThat(after.getManifest().getMainAttributes())
                    .isEqualTo(before.getManifest().getMainAttributes());
            assertThat(after.size()).isEqualTo(before.size() - 2);
        }
    }
}
