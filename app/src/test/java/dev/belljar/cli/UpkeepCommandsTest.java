package dev.belljar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.Belljar;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Progress;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.testing.Cli;
import dev.belljar.workspace.path.ProjectPath;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class UpkeepCommandsTest {
    @Test
    void aMistypedDataIsNeitherRotatedNorFoundUnused() throws Exception {
        try (var cli = new Cli()) {
            for (var refused : List.of(cli.run("signing-key", "rotate"), cli.run("usage"))) {
                assertThat(refused.exitCode()).isEqualTo(Main.FAILED);
                assertThat(refused.stderr()).contains("There is no Belljar data in");
            }
            assertThat(cli.data()).doesNotExist();
        }
    }

    /** This JVM stands for the server, and the commands are other processes. */
    @Test
    void aFileLargerThanTheHeapIsSavedBesideAServerAndPutBack() throws Exception {
        try (var cli = new Cli().with("JAVA_OPTS", "-Xmx48m")) {
            var large = cli.scratch().resolve("large");
            try (var file = new RandomAccessFile(large.toFile(), "rw")) {
                file.setLength(64 << 20);
            }
            String sha256;
            try (var server = Belljar.open(
                            Settings.defaults().with(Options.DATA, cli.data().toString()), Progress.SILENT);
                    var content = Files.newInputStream(large)) {
                sha256 = server.projects()
                        .open(Caller.LOCAL, "default")
                        .write(ProjectPath.parse("large"), content)
                        .file()
                        .sha256();

                var backup = cli.run("backup", "b.tar");
                assertThat(backup.exitCode()).as(backup.stderr()).isZero();
                assertThat(backup.stdout()).endsWith("/b.tar\n");
                assertThat(backup.stderr()).contains("secret", "Not in it: images");

                var refused = cli.run("restore", "--replace", "b.tar");
                assertThat(refused.exitCode()).isEqualTo(Main.FAILED);
                assertThat(refused.stderr()).contains("is in use");
            }
            var blob = new DataDirectory(cli.data()).blob(sha256);
            Files.delete(blob);
            var check = cli.run("fsck");
            assertThat(check.exitCode()).isOne();
            assertThat(check.stdout()).contains("Version 1 of \"large\"", "1 fault");

            var restore = cli.run("restore", "--replace", "b.tar");
            assertThat(restore.exitCode()).as(restore.stderr()).isZero();
            assertThat(restore.stderr()).contains("can fork", "rotated");
            assertThat(Files.mismatch(blob, large)).isEqualTo(-1);

            Files.delete(blob);
            assertThat(cli.run("fsck", "--repair", "--from", "b.tar").exitCode())
                    .isZero();
        }
    }
}
