package dev.belljar.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.account.Scope;
import dev.belljar.config.Options;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.store.DatabaseFile;
import dev.belljar.store.Store;
import dev.belljar.store.disk.DataDirectory;
import dev.belljar.store.disk.DirectorySwap;
import dev.belljar.store.disk.Disk;
import dev.belljar.testing.Jar;
import dev.belljar.workspace.path.ProjectPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoreTest {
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
    void everyVersionComesBackInPrivateFilesAndTheChainGoesOnUnderANewKey() throws IOException {
        String oldKey = site.attest();
        site.backUp(file);
        var restored = new Site(scratch.resolve("new/data"));
        var done = restored.restore(file, false);

        assertThat(done.setAside()).isEmpty();
        assertThat(Site.picture(restored.data).values()).allMatch(each -> each.matches("rw.------.*"));
        assertThat(List.of(restored.read("a.txt", 1), restored.read("a.txt", 2)))
                .containsExactly("one", "two");
        assertThat(restored.attest()).isNotEqualTo(oldKey);
        assertThat(restored.check()).isEmpty();
        assertThat(restored.said())
                .contains("can fork", "rotated", "revoked since the backup work again", "erased since");
    }

    @Test
    void whatWasThereIsSetAsideOnlyWhenAskedAndImagesStay() throws IOException {
        site.backUp(file);
        site.write("a.txt", "three");
        var image = Files.writeString(
                Files.createDirectory(site.data.resolve("images")).resolve("toolbox"), "built");
        var before = Site.picture(site.data);
        assertThatThrownBy(() -> site.restore(file, false)).hasMessageContainingAll("not empty", "--replace");
        assertThat(Site.picture(site.data)).isEqualTo(before);

        var aside = new Site(site.restore(file, true).setAside().orElseThrow());
        assertThat(image).hasContent("built");
        assertThat(Site.picture(aside.data))
                .containsEntry("belljar.db", before.get("belljar.db"))
                .containsEntry("signing-key.pem", before.get("signing-key.pem"));
        assertThat(aside.read("a.txt", 3)).isEqualTo("three");
        assertThatThrownBy(() -> site.read("a.txt", 3)).isInstanceOf(BelljarException.class);
        assertThat(site.restore(file, true).setAside().orElseThrow()).isNotEqualTo(aside.data);
    }

    @Test
    void revocationsAndPublishedKeysOutliveItAndApprovalsDoNot() {
        String revoked = site.ask(engine -> engine.keys().create("acme", Scope.TOOLS));
        String kept = site.ask(engine -> engine.keys().create("acme", Scope.TOOLS));
        site.tamper(
                "INSERT INTO approvals (id, account, user_id, tool, project, digest, in_session, state, expires_at,"
                        + " size, details, code) VALUES ('a', 'acme', '', 't', '', 'd', FALSE, 'ONCE', 9999999999999, 0, '', '')");
        site.backUp(file);
        site.ask(engine -> engine.keys().revoke(revoked));
        String later = site.ask(engine -> engine.receipts().rotate());

        site.restore(file, true);
        try (var engine = site.open()) {
            assertThat(engine.keys().find(revoked)).isEmpty();
            assertThat(engine.keys().find(kept)).isPresent();
            assertThat(engine.receipts().jwks().findValuesAsText("kid"))
                    .hasSize(3)
                    .contains(later);
        }
        assertThat(site.attest()).isNotEqualTo(later);
        assertThat(site.number("SELECT COUNT(*) FROM approvals")).isZero();
        assertThat(site.said()).contains("stay revoked (1)").doesNotContain("work again");
    }

    @Test
    void aRuinedStateIsSetAsideAsItIsWithAWarning() throws IOException {
        site.backUp(file);
        Files.writeString(site.data.resolve("belljar.db"), "ruin".repeat(2000));
        var aside = site.restore(file, true).setAside().orElseThrow();
        assertThat(aside.resolve("belljar.db")).hasContent("ruin".repeat(2000));
        assertThat(site.said()).contains("could not be carried over", "work again");
        assertThat(site.check()).isEmpty();
    }

    @Test
    void anOperatorsKeyIsNeitherSavedNorTouched() throws IOException {
        var key = Files.move(site.data.resolve("signing-key.pem"), scratch.resolve("mine.pem"));
        String pem = Files.readString(key);
        site.settings = site.settings.with(ReceiptOptions.SIGNING_KEY, key.toString());
        assertThat(site.backUp(file).hasSigningKey()).isFalse();
        site.restore(file, true);
        assertThat(key).hasContent(pem);
        assertThat(site.said())
                .contains("can fork", "cannot rotate a key that you supply")
                .doesNotContain("was rotated");
    }

    @Test
    void aStalePendingWriteNeverReachesTheFolder() throws IOException {
        var folder = Files.createDirectory(scratch.resolve("folder"));
        site.settings = site.settings.with(Options.PROJECT, folder.toString());
        try (var engine = site.open()) {
            engine.projects()
                    .open(Caller.LOCAL, "default")
                    .write(ProjectPath.parse("new.txt"), new ByteArrayInputStream(new byte[1]));
        }
        site.tamper(
                "INSERT INTO pending_writes (project, path, old_modified_ns) SELECT project, path, 0 FROM files WHERE path = 'new.txt'");
        site.backUp(file);
        Files.delete(folder.resolve("new.txt"));

        site.restore(file, true);
        site.open().close();
        assertThat(folder).isEmptyDirectory();
        assertThat(site.number("SELECT COUNT(*) FROM versions WHERE missed_folder"))
                .isOne();
    }

    @Test
    void itAndAnyUserOfTheDirectoryKeepEachOtherOut() throws IOException {
        site.backUp(file);
        try (var first = new Store(site.data)) {
            first.open();
            site.write("c.txt", "a second user comes and goes");
            assertThatThrownBy(() -> site.restore(file, true)).hasMessageContaining("in use");
        }
        try (var late = new Store(site.data)) {
            try (var _ = new DataDirectory(site.data).claim()) {
                assertThatThrownBy(late::open).hasMessageContaining("being restored");
            }
            late.open();
        }
    }

    @Test
    void aProgramThatKnowsNothingOfBelljarsLocksKeepsItOutToo() throws Exception {
        site.backUp(file);
        String code = "import sqlite3, sys; db = sqlite3.connect('belljar.db');"
                + " print(db.execute('SELECT COUNT(*) FROM files').fetchone()[0], flush=True); sys.stdin.read()";
        var other = new ProcessBuilder("/usr/bin/python3", "-c", code)
                .directory(site.data.toFile())
                .start();
        try (var _ = other.getOutputStream()) {
            assertThat(other.inputReader(StandardCharsets.UTF_8).readLine()).isEqualTo("2");
            assertThatThrownBy(() -> site.restore(file, true)).hasMessageContaining("in use");
        }
        assertThat(other.waitFor()).isZero();
    }

    @Test
    void whatAKilledRestoreHadUnpackedIsNoObstacle() throws IOException {
        site.backUp(file);
        var restored = new Site(scratch.resolve("new"));
        Files.writeString(
                Files.createDirectories(new DirectorySwap(restored.data).staging())
                        .resolve("belljar.db"),
                "half");
        restored.restore(file, false);
        assertThat(restored.data.toFile().list())
                .containsExactlyInAnyOrder("belljar.db", "blobs", "locks", "signing-key.pem");
    }

    @Test
    void anOlderFormatIsSavedAndCheckedAsItIsAndMigratedOnRestore() throws IOException {
        var old = new Site(Files.createDirectory(scratch.resolve("old")));
        Files.createFile(old.data.resolve("belljar.db"), Disk.PRIVATE_FILE);
        for (int number = 1; number <= 2; number++) {
            old.tamper(Jar.resource("store/migrations/" + number + ".sql")
                    .replaceAll("--.*", "")
                    .strip()
                    .split(";"));
        }
        old.tamper(
                "CREATE TABLE migrations (version INTEGER NOT NULL PRIMARY KEY)",
                "INSERT INTO migrations VALUES (1), (2)",
                "ATTACH '" + site.data.resolve("belljar.db") + "' AS now",
                "INSERT INTO projects SELECT id, account, user_id, name, folder FROM now.projects",
                "INSERT INTO versions SELECT project, path, version, sha256, size, FALSE, created_at, run_id, account,"
                        + " missed_folder FROM now.versions",
                "INSERT INTO files SELECT project, path, version, sha256, size, FALSE, created_at, NULL FROM now.files",
                "INSERT INTO storage_use SELECT * FROM now.storage_use");
        Files.move(site.data.resolve("blobs"), old.data.resolve("blobs"));
        assertThat(old.backUp(file).blobs()).isEqualTo(3);
        assertThat(old.check()).isEmpty();
        assertThat(old.number("SELECT MAX(version) FROM migrations")).isEqualTo(2);

        assertThat(old.restore(file, true).damage()).isZero();
        assertThat(old.number("SELECT MAX(version) FROM migrations")).isEqualTo(DatabaseFile.newestFormat());
        assertThat(old.read("b.txt", 1)).isEqualTo("bee");
    }

    @Test
    void noCutOrChangedByteGetsPastIt() throws IOException {
        site.backUp(file);
        byte[] whole = Files.readAllBytes(file);
        var chance = new Random(5);
        for (int round = 0; round < 150; round++) {
            // Mostly at the two ends, where the headers, the padding and the small entries are.
            int offset = chance.nextInt(round % 3 == 0 ? whole.length : round % 3 == 1 ? 2048 : 7000);
            int at = round % 3 == 1 ? offset : whole.length - 1 - offset;
            assertRefusedUntouched(Arrays.copyOf(whole, at), "The file");
            byte[] changed = whole.clone();
            changed[at] ^= (byte) 0x41;
            assertRefusedUntouched(changed, "The file");
        }
        int blob = offsetOf(whole, "blobs/");
        var without = ByteBuffer.allocate(whole.length - 1024)
                .put(whole, 0, blob)
                .put(whole, blob + 1024, whole.length - blob - 1024);
        assertRefusedUntouched(without.array(), "not those that SHA256SUMS lists");
        assertRefusedUntouched(new byte[] {0x1f, (byte) 0x8b}, "compressed");
    }

    @Test
    void noEntryIsActedOnButThoseOfABackup() throws IOException {
        site.backUp(file);
        byte[] whole = Files.readAllBytes(file);
        String outside = scratch.resolve("outside").toString();
        for (String name : List.of("../outside", outside, "blobs/../../outside", "images/x", "locks", "belljar.db")) {
            assertRefusedUntouched(withEntry(whole, new TarArchiveEntry(name, true)), "does not belong");
        }
        for (byte kind : "12356xgLKS".getBytes(StandardCharsets.US_ASCII)) {
            var entry = new TarArchiveEntry("signing-key.pem", kind);
            entry.setLinkName(outside);
            assertRefusedUntouched(withEntry(whole, entry), "not a regular file");
        }
        var huge = new TarArchiveEntry("signing-key.pem", TarConstants.LF_NORMAL);
        huge.setSize(1L << 60);
        assertRefusedUntouched(withEntry(whole, huge), "cut short");

        for (var header : List.of(new Archive.Header(2, 1, "9", ""), new Archive.Header(1, 9999, "9", ""))) {
            var newer = Files.createTempDirectory(scratch, "newer").resolve("archive");
            try (var archive = new ArchiveWriter(newer)) {
                archive.begin(header);
                archive.finish();
            }
            assertRefusedUntouched(Files.readAllBytes(newer), "newer Belljar");
        }
    }

    @Test
    void aDatabaseThatWouldLeadOutOrRunCodeIsRefused() throws IOException {
        var database = site.data.resolve("belljar.db");
        byte[] sound = Files.readAllBytes(database);
        for (var plant : List.of(
                List.of("UPDATE files SET path = '../.bashrc' WHERE path = 'b.txt'", "never writes"),
                List.of("UPDATE files SET sha256 = '../../signing-key.pem'", "never writes"),
                List.of("CREATE TRIGGER t BEFORE DELETE ON approvals BEGIN SELECT RAISE(IGNORE); END", "trigger"))) {
            site.tamper(plant.get(0));
            Files.deleteIfExists(file);
            site.backUp(file);
            Files.write(database, sound);
            var before = Site.picture(site.data);
            assertThatThrownBy(() -> site.restore(file, true)).hasMessageContaining(plant.get(1));
            assertThat(Site.picture(site.data)).isEqualTo(before);
        }
    }

    private void assertRefusedUntouched(byte[] archive, String words) throws IOException {
        var restored = new Site(scratch.resolve("new"));
        var bad = Files.write(scratch.resolve("bad.tar"), archive);
        assertThatThrownBy(() -> restored.restore(bad, false))
                .isInstanceOf(BelljarException.class)
                .hasMessageContaining(words);
        assertThat(restored.data).doesNotExist();
        assertThat(scratch.resolve("outside")).doesNotExist();
    }

    /** In place of the key's header. */
    private static byte[] withEntry(byte[] archive, TarArchiveEntry entry) throws IOException {
        byte[] header = new byte[Archive.BLOCK];
        entry.writeEntryHeader(header, ZipEncodingHelper.getZipEncoding(StandardCharsets.US_ASCII), true);
        byte[] changed = archive.clone();
        System.arraycopy(header, 0, changed, offsetOf(archive, "signing-key.pem"), header.length);
        return changed;
    }

    private static int offsetOf(byte[] archive, String name) {
        return new String(archive, StandardCharsets.ISO_8859_1).indexOf(name);
    }
}
