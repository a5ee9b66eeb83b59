package dev.belljar.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.Sha256;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FsckTest {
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
    void itNamesEveryVersionThatBadContentAffectsAndChangesNothing() throws IOException {
        site.write("copy\u001b.txt", "one");
        assertThat(site.check()).isEmpty();
        Files.writeString(site.blob("one"), "eno");
        Files.delete(site.blob("bee"));
        Files.createDirectories(site.data.resolve("incoming/1000000000000000"));
        var before = Site.picture(site.data);

        String project = " in the project \"notes\" of the account \"acme\", user \"ann\"";
        assertThat(site.check())
                .satisfiesExactlyInAnyOrder(
                        each -> assertThat(each).contains("Version 1 of \"a.txt\"" + project + " cannot", "its hash"),
                        each -> assertThat(each).contains("Version 1 of \"copy\\u001b.txt\"" + project + " (current)"),
                        each -> assertThat(each).contains("\"b.txt\"", "No such file", Sha256.of("bee")));
        assertThat(site.said()).contains("--repair --from");
        assertThat(Site.picture(site.data)).isEqualTo(before);
    }

    @Test
    void itFindsEachKindOfDisagreement() throws IOException {
        var database = site.data.resolve("belljar.db");
        byte[] sound = Files.readAllBytes(database);
        for (var fault : List.of(
                List.of("DELETE FROM projects", "rows of versions refer to a missing row of projects"),
                List.of("UPDATE files SET version = 1 WHERE path = 'a.txt'", "newer than what is listed"),
                List.of("DELETE FROM files WHERE path = 'b.txt'", "newer than what is listed"),
                List.of("UPDATE files SET sha256 = NULL WHERE path = 'b.txt'", "history lacks it"),
                List.of("UPDATE versions SET size = 4 WHERE version = 1 AND path = 'a.txt'", "its 3 bytes"),
                List.of("UPDATE versions SET sha256 = 'x' WHERE version = 1", "that is no hash"),
                List.of("UPDATE storage_use SET bytes = 1", "is charged for 1 bytes"),
                List.of("DELETE FROM storage_use", "but stores 9 and 3"),
                List.of("INSERT INTO ledger_totals VALUES ('acme', 'runs', 5)", "total of 5"),
                List.of(Site.UNREADABLE_RECORD, "The record of \"run_1\" of the account \"acme\" cannot be read"),
                List.of("UPDATE receipt_chains SET head = 'x'", "Receipts of \"acme\""))) {
            site.tamper(fault.get(0));
            assertThat(site.check()).as(fault.get(0)).anyMatch(each -> each.contains(fault.get(1)));
            Files.write(database, sound);
        }
    }

    @Test
    void aLostDatabaseIsNeverReplacedByANewOne() throws IOException {
        site.backUp(file);
        var withNoFiles = new Site(scratch.resolve("receipts"));
        withNoFiles.attest();
        for (var each : List.of(site, withNoFiles)) {
            var database = each.data.resolve("belljar.db");
            Files.write(database, new byte[0]);
            assertThatThrownBy(each::attest).hasMessageContaining("lost its database");
            assertThat(each.check()).singleElement().asString().contains("it is empty");

            Files.delete(database);
            assertThatThrownBy(() -> each.write("new.txt", "new")).hasMessageContaining("lost its database");
            assertThatThrownBy(each::check).hasMessageContaining("lost its database");
            assertThat(database).doesNotExist();
        }
        site.restore(file, true);
        assertThat(site.read("a.txt", 1)).isEqualTo("one");
    }

    @Test
    void aRepairMendsModesTotalsAndContentFromABackupThatIsItselfCutShort() throws IOException {
        site.backUp(file);
        byte[] whole = Files.readAllBytes(file);
        Files.write(file, Arrays.copyOf(whole, whole.length - 2000));
        Files.writeString(site.blob("one"), "eno");
        Files.delete(site.blob("bee"));
        site.tamper("UPDATE storage_use SET records = 77", "INSERT INTO ledger_totals VALUES ('acme', 'keys', 5)");
        for (String name : List.of("belljar.db", "signing-key.pem")) {
            Files.setPosixFilePermissions(site.data.resolve(name), PosixFilePermissions.fromString("rw-r--r--"));
        }
        assertThat(site.check())
                .filteredOn(each -> each.contains("open to other users"))
                .hasSizeGreaterThan(1);

        Repair.run(site.settings, Optional.of(file), site);
        assertThat(site.check()).isEmpty();
        assertThat(site.read("a.txt", 1)).isEqualTo("one");
        assertThat(site.said()).contains("cut short", "signing-key rotate");
    }

    @Test
    void aRepairTakesOnlySoundContentThatIsStillNamed() throws IOException {
        var other = Site.filled(scratch.resolve("other"));
        other.write("erased.txt", "erased");
        other.backUp(file);
        Files.writeString(other.blob("one"), "bad");
        Files.delete(site.blob("one"));
        Files.delete(site.blob("bee"));

        Repair.run(site.settings, Optional.of(other.data), site);
        assertThat(site.blob("one")).doesNotExist();
        assertThat(site.blob("bee")).hasContent("bee");
        Repair.run(site.settings, Optional.of(file), site);
        assertThat(site.check()).isEmpty();
        assertThat(site.blob("erased")).doesNotExist();
    }
}
