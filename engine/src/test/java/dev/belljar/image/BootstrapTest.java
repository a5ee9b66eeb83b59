package dev.belljar.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BootstrapTest {
    @Test
    void aMirrorThatDebianHasNotSignedIsRefused(@TempDir Path files) throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/apt-get")), "A native build needs apt");
        Files.writeString(files.resolve("unpack.sh"), Recipe.resource("bootstrap/unpack.sh"));
        Files.writeString(files.resolve("keys.asc"), Recipe.resource("bootstrap/bookworm.asc"));
        Files.writeString(files.resolve("proxies.conf"), "");
        Files.writeString(files.resolve("sources.list"), "deb file:/tmp/files ./\n");
        Files.writeString(files.resolve("Release"), "Suite: bookworm\n");
        Files.writeString(files.resolve("Packages"), "");
        String command = "LC_ALL=C bwrap --unshare-all --ro-bind / / --dev /dev --tmpfs /tmp --unsetenv TMPDIR"
                + " --ro-bind \"$0\" /tmp/files --chdir / bash /tmp/files/unpack.sh";
        var process = new ProcessBuilder("sh", "-c", command, files.toString())
                .redirectErrorStream(true)
                .start();
        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).containsPattern("E: .* is not signed");
        assertThat(process.waitFor()).isNotZero();
    }
}
