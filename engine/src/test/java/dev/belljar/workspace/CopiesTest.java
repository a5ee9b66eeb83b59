package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Progress;
import dev.belljar.core.Sha256;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Script;
import dev.belljar.testing.Storage;
import dev.belljar.upkeep.Findings;
import dev.belljar.upkeep.Fsck;
import dev.belljar.upkeep.Migrate;
import dev.belljar.upkeep.Repair;
import dev.belljar.workspace.versions.PruneResult;
import dev.belljar.workspace.versions.Retention;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A database and its copies, with their content in one place. */
@Tag("cluster")
class CopiesTest implements Findings {
    private static final Retention ALL_OLD = new Retention(1, Duration.ZERO, false);

    private final S3Server s3 = S3Server.shared();
    private final String place = s3.newPlace();
    private final List<String> said = new ArrayList<>();

    @TempDir
    Path scratch;

    @ParameterizedTest
    @ValueSource(strings = {"cp -r", "cp -a"})
    void aCopyOfADataDirectoryRemovesNothingUntilItIsClaimed(String command) throws IOException {
        var production = filled(sqlite("production"));
        Script.run("cd " + scratch + "; " + command + " production copy");
        assertOnlyTheOwnerRemoves(production, sqlite("copy"));
    }

    @Test
    void norDoesADatabaseMadeFromATemplate() throws IOException {
        var production = filled(postgres(Postgres.shared().newDatabase()));
        assertOnlyTheOwnerRemoves(production, postgres(fromTemplate(production)));
    }

    @Test
    void norARestoredDump() throws IOException {
        String address = Postgres.shared().newDatabase();
        var production = filled(postgres(address));
        assertOnlyTheOwnerRemoves(production, postgres(Postgres.shared().dumpAndRestore(address)));
    }

    @Test
    void norABaseBackupOfTheClusterWhileARestartCostsTheOwnerNothing() throws IOException {
        try (var server = new Postgres()) {
            var production = filled(postgres(server.newDatabase()));
            try (var other = server.baseBackup()) {
                var copy = postgres(
                        other.address(production.get(StorageOptions.DATABASE).name()));
                server.stop();
                assertRefused(() -> prune(copy), ErrorCode.CONFLICT, "may be a copy");
                server.start();
                assertOnlyTheOwnerRemoves(production, copy);
            }
        }
    }

    @Test
    void norACopyOfADatabaseWhoseContentIsInTheSameFolder() throws IOException {
        var production = filled(postgres(Postgres.shared().newDatabase()).without(StorageOptions.BLOBS));
        assertOnlyTheOwnerRemoves(production, production.with(StorageOptions.DATABASE, fromTemplate(production)));
    }

    @Test
    void norACopyOfADirectoryWhoseBlobsAreALink() throws IOException {
        var production = filled(Desk.stored(scratch.resolve("production")));
        Script.run("cd " + scratch + "; mv production/blobs large; ln -s ../large production/blobs");
        claim(production);
        Script.run("cd " + scratch + "; cp -r production copy");
        assertOnlyTheOwnerRemoves(production, Desk.stored(scratch.resolve("copy")));
    }

    @Test
    void norTheDatabaseOfARehearsedMove() throws IOException {
        var production = filled(sqlite("production"));
        String database = Postgres.shared().newDatabase();
        Migrate.run(production.with(StorageOptions.DATABASE, database), this, Progress.SILENT);
        assertThat(said).singleElement().asString().contains("belljar claim-blobs");
        Files.delete(scratch.resolve("production/moved"));
        assertOnlyTheOwnerRemoves(production, postgres(database));
    }

    @Test
    void twoCopiesThatEachMoveTheirFilesToOneBucketOwnOnlyTheirOwn() throws IOException {
        String address = Postgres.shared().newDatabase();
        var production = postgres(address);
        filled(production.without(StorageOptions.BLOBS));
        Script.run("cd " + scratch + "; cp -r replica copy");
        var rehearsal = postgres(fromTemplate(production))
                .with(Options.DATA, scratch.resolve("copy").toString());
        Migrate.run(production, this, Progress.SILENT);
        Migrate.run(rehearsal, this, Progress.SILENT);

        try (var desk = new Desk(rehearsal)) {
            desk.project.erase();
        }
        assertSound(production);
        assertThat(prune(production).content().blobs()).isOne();
    }

    @Test
    void theOwnerSparesWhatACopyStoredBeforeAndAfterAClaim() throws IOException {
        var production = filled(sqlite("production"));
        Script.run("cd " + scratch + "; cp -r production copy");
        write(sqlite("copy"), "b", "of the copy");
        assertThat(prune(production).unnamed().blobs()).isZero();
        assertThat(read(sqlite("copy"), "b")).isEqualTo("of the copy");

        claim(sqlite("copy"));
        write(production, "c", "of the former owner");
        assertThat(prune(sqlite("copy")).unnamed().blobs()).isZero();
        assertThat(read(production, "c")).isEqualTo("of the former owner");
    }

    @Test
    void anOlderStateInTheSamePlaceSparesNewerObjectsUntilItIsClaimed() throws IOException {
        var production = filled(sqlite("production"));
        Script.run("cd " + scratch + "; cp production/belljar.db snapshot");
        write(production, "b", "newer");
        Script.run("cd " + scratch + "; cp snapshot production/belljar.db");

        // Its own writes must not let it catch up.
        for (String text : List.of("one", "two", "three")) {
            write(production, text, text);
        }
        assertRefused(() -> prune(production), ErrorCode.CONFLICT, "a later state");
        assertThat(objects()).anyMatch(key -> key.contains(Sha256.of("newer")));

        try (var desk = new Desk(production)) {
            assertThat(desk.engine.projects().claimBlobs().orElseThrow().blobs())
                    .isOne();
        }
        assertThat(prune(production).content().bytes()).isEqualTo("old".length() + "newer".length());
        assertSound(production);
    }

    @Test
    void aRunningOwnerRemovesNothingOnceAnotherHasClaimed() throws IOException {
        try (var running = new Desk(filled(sqlite("production")))) {
            Script.run("cd " + scratch + "; cp -r production copy");
            running.write("b", "known to be the owner");
            claim(sqlite("copy"));
            assertRefused(running.project::erase, ErrorCode.CONFLICT, "another has claimed");
        }
        assertSound(sqlite("copy"));
    }

    @Test
    void everyReplicaOfTheOwnerMayRemoveWhateverItCallsTheServer() throws IOException {
        String address = Postgres.shared().newDatabase();
        filled(postgres(address));
        var other = postgres(address.replace("127.0.0.1", "localhost"))
                .with(Options.DATA, scratch.resolve("other").toString());
        assertThat(prune(other).content().blobs()).isOne();
    }

    /** The file is what 0.1.0 wrote for two versions of one path, with their content in a bucket. */
    @Test
    void whatTheFirstReleaseWroteHasNoOwnerUntilOneIsNamed() throws Exception {
        var file = Files.createDirectory(scratch.resolve("production")).resolve("belljar.db");
        try (var dump = CopiesTest.class.getResourceAsStream("format-9-in-bucket.sql");
                var database = DriverManager.getConnection("jdbc:sqlite:" + file);
                var statement = database.createStatement()) {
            statement.executeUpdate(new String(dump.readAllBytes(), UTF_8));
            String store = sqlite("production").get(StorageOptions.BLOBS).prefix()
                    + statement.executeQuery("SELECT id FROM blob_home").getString(1);
            s3.put(store + "/belljar-store", "Belljar keeps the content of files here.");
            for (String text : List.of("old", "current")) {
                s3.put(store + "/blobs/" + Sha256.of(text).substring(0, 2) + "/" + Sha256.of(text) + ".0", text);
            }
        }
        Script.run("cd " + scratch + "; chmod 600 production/*; cp -r production first; cp -r production second");
        assertSound(sqlite("production"));

        try (var first = new Desk(sqlite("first"))) {
            assertRefused(first.project::erase, ErrorCode.CONFLICT, "none has claimed");
        }
        claim(sqlite("production"));
        assertOnlyTheOwnerRemoves(sqlite("production"), sqlite("second"));
    }

    @Override
    public void damage(String fault) {
        said.add(fault);
    }

    @Override
    public void note(String note) {
        said.add(note);
    }

    /** The copy goes first, while production is stopped and has written nothing since. */
    private void assertOnlyTheOwnerRemoves(Settings production, Settings copy) throws IOException {
        try (var desk = new Desk(copy)) {
            assertThat(desk.read("a")).isEqualTo("current");
            desk.write("a", "of the copy");
            for (boolean dryRun : new boolean[] {true, false}) {
                assertRefused(
                        () -> desk.project.prune(new Retention(1, Duration.ZERO, dryRun)),
                        ErrorCode.CONFLICT,
                        "`belljar claim-blobs --data");
            }
            assertThat(desk.history("a")).containsExactly("old", "current", "of the copy");
            assertRefused(
                    () -> desk.engine.eraseProject(Caller.LOCAL, "default"), ErrorCode.CONFLICT, "not their content");
            assertRefused(() -> desk.engine.eraseUser("local", "ann"), ErrorCode.CONFLICT, "claim-blobs");
        }
        Repair.run(copy, Optional.empty(), this);
        try (var desk = new Desk(production)) {
            assertThat(desk.history("a")).containsExactly("old", "current");
            assertThat(desk.project.prune(ALL_OLD).content().blobs()).isPositive();
        }
        assertSound(production);

        write(copy, "b", "kept by the new owner");
        claim(copy);
        try (var former = new Desk(production)) {
            assertRefused(former.project::erase, ErrorCode.CONFLICT, "another has claimed");
        }
        assertThat(prune(copy).content().blobs()).isPositive();
        assertThat(read(copy, "b")).isEqualTo("kept by the new owner");
        assertSound(copy);
    }

    private void assertSound(Settings settings) {
        assertThat(Fsck.check(settings, this).damage()).as("%s", said).isZero();
    }

    private Settings sqlite(String name) {
        return Storage.withBucket(Desk.stored(scratch.resolve(name)), place);
    }

    private Settings postgres(String address) {
        return sqlite("replica").with(StorageOptions.DATABASE, address);
    }

    private List<String> objects() {
        return s3.blobs(sqlite("any").get(StorageOptions.BLOBS).prefix());
    }

    private static String fromTemplate(Settings original) {
        return Postgres.shared()
                .newDatabase("TEMPLATE " + original.get(StorageOptions.DATABASE).name());
    }

    private static Settings filled(Settings settings) throws IOException {
        try (var desk = new Desk(settings)) {
            desk.write("a", "old");
            desk.write("a", "current");
        }
        return settings;
    }

    private static void write(Settings settings, String path, String text) throws IOException {
        try (var desk = new Desk(settings)) {
            desk.write(path, text);
        }
    }

    private static String read(Settings settings, String path) throws IOException {
        try (var desk = new Desk(settings)) {
            return desk.read(path);
        }
    }

    private static PruneResult prune(Settings settings) {
        try (var desk = new Desk(settings)) {
            return desk.project.prune(ALL_OLD);
        }
    }

    private static void claim(Settings settings) {
        try (var desk = new Desk(settings)) {
            assertThat(desk.engine.projects().claimBlobs()).isPresent();
        }
    }
}
