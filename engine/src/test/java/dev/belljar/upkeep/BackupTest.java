package dev.belljar.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.Retention;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest {
    @TempDir
    Path scratch;

    private Site site;
    private Path file;

    @BeforeEach
    void fill() throws IOException {
        site = Site.filled(scratch.resolve("data"));
        file = scratch.resolve("backup.tar");
    }

    @Test
    void tarUnpacksItIntoAPrivateDataDirectoryThatSha256sumAccepts() throws Exception {
        Files.writeString(site.data.resolve("first-admin-key"), "secret");
        var before = Site.picture(site.data);
        assertThat(site.backUp(file)).isEqualTo(new Backup.Made(file, Files.size(file), 3, true, 0));
        assertThat(Site.picture(site.data)).isEqualTo(before);
        assertThat(Site.mode(file)).isEqualTo("rw-------");
        assertThat(scratch.toFile().list()).containsExactlyInAnyOrder("data", "backup.tar");

        var unpacked = new Site(Files.createDirectory(scratch.resolve("unpacked")));
        var tools = new ProcessBuilder("sh", "-c", "tar -xf ../backup.tar && sha256sum --quiet --strict -c SHA256SUMS")
                .directory(unpacked.data.toFile())
                .redirectErrorStream(true)
                .start();
        assertThat(tools.getInputStream()).isEmpty();
        assertThat(tools.waitFor()).isZero();
        assertThat(unpacked.data.toFile().list())
                .containsExactlyInAnyOrder(
                        "belljar-backup.json", "belljar.db", "signing-key.pem", "blobs", "SHA256SUMS");
        assertThat(unpacked.check()).isEmpty();
        assertThat(unpacked.read("a.txt", 1)).isEqualTo("one");
    }

    @Test
    void neitherItNorACheckIsUpsetByWritesAndPrunes() throws Exception {
        var done = new AtomicBoolean();
        try (var writer = site.open();
                var pruner = site.open();
                var threads = Executors.newFixedThreadPool(2)) {
            var writes = threads.submit(() -> {
                for (int count = 0; !done.get(); count++) {
                    Site.write(writer, "busy" + count % 3, "text " + count);
                }
                return true;
            });
            var prunes = threads.submit(() -> {
                long versions = 0;
                while (!done.get()) {
                    versions += pruner.projects()
                            .prune(new Retention(1, Duration.ZERO, false))
                            .versions();
                }
                return versions;
            });
            try {
                for (int round = 0; round < 6; round++) {
                    assertThat(site.backUp(scratch.resolve(round + ".tar")).damage())
                            .as("%s", site.damage)
                            .isZero();
                    assertThat(site.check()).isEmpty();
                }
            } finally {
                done.set(true);
            }
            assertThat(writes.get()).isTrue();
            assertThat(prunes.get()).isPositive();
        }
        assertThat(new Site(scratch.resolve("new"))
                        .restore(scratch.resolve("5.tar"), false)
                        .damage())
                .isZero();
    }

    @Test
    void aPruneAfterItsSnapshotWaitsForIt() throws Exception {
        // The report of this fault comes between the snapshot and the blobs.
        Files.delete(site.data.resolve("signing-key.pem"));
        Files.createDirectory(site.data.resolve("signing-key.pem"));
        try (var pruner = site.open()) {
            var prune = new CompletableFuture<Long>();
            var made = Backup.write(site.settings, file, false, new Findings() {
                @Override
                public void damage(String sentences) {
                    if (sentences.contains("signing key")) {
                        prune.completeAsync(() -> pruner.projects()
                                .prune(new Retention(1, Duration.ZERO, false))
                                .versions());
                        prune.copy()
                                .completeOnTimeout(0L, 700, TimeUnit.MILLISECONDS)
                                .join();
                    }
                }

                @Override
                public void note(String sentences) {}
            });
            assertThat(made.blobs()).isEqualTo(3);
            assertThat(prune.get()).isOne();
            assertThat(site.blob("one")).doesNotExist();
        }
    }

    @Test
    void itRefusesToReplaceAFileOrToLieInTheData() throws IOException {
        Files.writeString(file, "mine");
        assertThatThrownBy(() -> site.backUp(file)).hasMessageContainingAll("exists", "--force");
        assertThat(file).hasContent("mine");

        var link = Files.createSymbolicLink(scratch.resolve("link"), site.data.resolve("blobs"));
        for (var inside : List.of(site.data, site.data.resolve("belljar.db"), link.resolve("b.tar"))) {
            assertThatThrownBy(() -> Backup.write(site.settings, inside, true, site))
                    .hasMessageContaining("inside the data");
        }
        var toDatabase = Files.createSymbolicLink(scratch.resolve("db"), site.data.resolve("belljar.db"));
        assertThatThrownBy(() -> Backup.write(site.settings, toDatabase, true, site))
                .hasMessageContaining("a link");

        assertThat(Backup.write(site.settings, file, true, site).file()).isEqualTo(file);
        assertThat(Restore.verify(file).blobs()).isEqualTo(3);
        assertThat(site.backUp(scratch).file().getFileName().toString()).matches("belljar-\\d{8}T\\d{6}Z\\.tar");
    }

    @Test
    void aFileThatAppearsMeanwhileIsNotReplaced() throws IOException {
        var target = BackupTarget.of(file, site.data, false, Instant.now());
        Files.writeString(file, "mine");
        var finished = Files.writeString(scratch.resolve("finished"), "new");
        assertThatThrownBy(() -> target.publish(finished)).hasMessageContaining("exists");
        assertThat(file).hasContent("mine");
    }

    @Test
    void aMistypedDataIsAnErrorAndIsNotMade() {
        var typo = new Site(scratch.resolve("dat"));
        assertThatThrownBy(() -> typo.backUp(file)).hasMessageContaining("no Belljar data");
        assertThatThrownBy(typo::check).hasMessageContaining("no Belljar data");
        assertThat(scratch.toFile().list()).containsExactly("data");
    }

    @Test
    void whatAKilledBackupLeftIsRemovedAndALiveOnesIsNot() throws IOException {
        var dead = StagingFolder.in(scratch);
        try (var live = StagingFolder.in(scratch)) {
            Files.writeString(dead.folder().resolve("archive"), "half");
            dead.lock().close();
            site.backUp(file);
            assertThat(dead.folder().getParent()).doesNotExist();
            assertThat(live.folder()).exists();
        }
    }

    @Test
    void damageIsNamedTheRestIsSavedAndAnEarlierBackupIsSpared() throws IOException {
        site.backUp(file);
        byte[] sound = Files.readAllBytes(file);
        Files.writeString(site.blob("one"), "rot".repeat(100_000));
        Files.delete(site.blob("bee"));

        var made = Backup.write(site.settings, file, true, site);
        assertThat(site.damage).hasSize(2).anyMatch(each -> each.startsWith("Version 1 of \"a.txt\""));
        assertThat(file).hasBinaryContent(sound);
        var restored = new Site(scratch.resolve("new"));
        assertThat(restored.restore(made.file(), false).damage()).isEqualTo(2);
        assertThat(restored.read("a.txt", 2)).isEqualTo("two");
    }

    @Test
    void aBrokenChainOrRecordNeverReplacesTheBackupThatCouldMendIt() throws IOException {
        site.backUp(file);
        byte[] sound = Files.readAllBytes(file);
        site.tamper("UPDATE receipt_pieces SET content = 'A' || SUBSTR(content, 2)", Site.UNREADABLE_RECORD);

        assertThat(Backup.write(site.settings, file, true, site).file()).isNotEqualTo(file);
        assertThat(file).hasBinaryContent(sound);
        assertThat(site.damage)
                .anyMatch(each -> each.startsWith("Receipts of"))
                .anyMatch(each -> each.startsWith("The record of"));
    }

    @Test
    void withTheDatabaseDamagedAllContentIsStillSaved() throws IOException {
        var database = site.data.resolve(DataDirectory.DATABASE);
        byte[] sound = Files.readAllBytes(database);
        for (int from : List.of(0, 4096 * 8)) {
            byte[] damaged = sound.clone();
            Arrays.fill(damaged, from, from + 4096 * 4, (byte) 7);
            Files.write(database, damaged);
            var made = site.backUp(scratch.resolve(from + ".tar"));
            assertThat(made.damage()).isOne();
            assertThat(Restore.verify(made.file()).blobs()).isEqualTo(3);
            assertThatThrownBy(() -> new Site(scratch.resolve("new")).restore(made.file(), false))
                    .hasMessageContaining("database is damaged");
            assertThat(site.check()).singleElement().asString().contains("database is damaged");
            assertThat(database).hasBinaryContent(damaged);
        }
    }

    @Test
    void itWarnsWhereSandboxesCouldReadIt() throws IOException {
        var folder = Files.createDirectory(scratch.resolve("my site"));
        site.settings = site.settings.with(Options.PROJECT, folder.toString());
        try (var engine = site.open()) {
            engine.projects()
                    .open(Caller.LOCAL, "default")
                    .write(ProjectPath.parse("a"), new ByteArrayInputStream(new byte[1]));
        }
        site.backUp(file);
        assertThat(site.notes).isEmpty();
        site.backUp(folder);
        assertThat(site.said()).contains("my site", "sandboxed code can read it");
    }
}
