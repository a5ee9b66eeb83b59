package dev.belljar.upkeep;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.belljar.Belljar;
import dev.belljar.account.Scope;
import dev.belljar.attest.Receipts;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.Progress;
import dev.belljar.core.Sha256;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Storage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("cluster")
class MigrateTest {
    @TempDir
    Path scratch;

    private Site site;
    private Settings before;

    @BeforeEach
    void fill() throws IOException {
        site = Site.filled(scratch.resolve("data"));
        before = site.settings;
    }

    @ParameterizedTest
    @ValueSource(strings = {"both", "database", "blobs", "database blobs", "blobs database"})
    void everythingIsThereAfterwardsAndTheChainGoesOn(String steps) throws IOException {
        String key = site.ask(engine -> engine.keys().create("acme", Scope.TOOLS));
        String signer = site.attest();
        for (String step : steps.split(" ", -1)) {
            site.settings = aimed(site.settings, step);
            assertThat(migrate()).isEqualTo(new Migrate.Outcome(true, new Fsck.Checked(3, 9, 0)));
        }

        assertThat(site.attest()).isEqualTo(signer);
        if (!steps.equals("database") && !steps.equals("blobs")) {
            site.settings =
                    site.settings.with(Options.DATA, scratch.resolve("replica").toString());
        }
        site.write("a.txt", "three");
        assertThat(site.read("a.txt", 1) + site.read("a.txt", 2) + site.read("a.txt", 3))
                .isEqualTo("onetwothree");
        assertThat(site.<Optional<?>>ask(engine -> engine.keys().find(key))).isPresent();
        assertThat(site.<Receipts.Page>ask(engine -> engine.receipts().page(Site.ANN, 0, 10))
                        .attestations())
                .hasSize(3);
        assertThat(site.check()).isEmpty();
    }

    @Test
    void theOldStateIsRefusedUntilTheOperatorGoesBack() throws IOException {
        site.settings = aimed(before, "both");
        migrate();
        assertThat(migrate().moved()).isFalse();

        site.settings = before;
        assertThatThrownBy(() -> site.write("a.txt", "forked"))
                .hasMessageContainingAll("has been moved to postgresql://127.0.0.1", "--database")
                .hasMessageNotContaining("belljar-test@");
        assertThatThrownBy(site::check).hasMessageContaining("has been moved");
        assertThatThrownBy(() -> site.backUp(scratch.resolve("stale.tar"))).hasMessageContaining("has been moved");
        site.settings = aimed(before, "database");
        assertThatThrownBy(this::migrate).hasMessageContainingAll("It is new", "has been moved");
        assertThatThrownBy(site::attest).hasMessageContainingAll("It is new", "has been moved");

        site.settings = before;
        Files.delete(site.data.resolve("moved"));
        assertThat(site.read("a.txt", 2)).isEqualTo("two");
    }

    @Test
    void aMoveThatWasCutShortIsRepeatedUnlessEitherSideHasChanged() throws IOException {
        var after = aimed(before, "both");
        for (String stage : new String[] {"Copying the database.", "Checking the copy."}) {
            assertThatThrownBy(() -> Migrate.run(after, site, notice -> {
                        assertThat(notice).isNotEqualTo(stage);
                    }))
                    .isInstanceOf(AssertionError.class);
            site.settings = after.with(Options.DATA, scratch.resolve("replica").toString());
            assertThatThrownBy(site::attest).hasMessageContaining("has not finished");
        }
        site.settings = before;
        assertThat(Migrate.run(after, site, Progress.SILENT).moved()).isTrue();

        Files.delete(site.data.resolve("moved"));
        site.write("a.txt", "only in the old one");
        assertThatThrownBy(() -> Migrate.run(after, site, Progress.SILENT)).hasMessageContaining("cannot be merged");
    }

    @Test
    void aMoveThatWasCutShortInItsLastStepIsFinishedByTheNext() throws IOException {
        site.settings = aimed(before, "database");
        assertThatThrownBy(() -> Migrate.run(site.settings, site, notice -> {
                    assertThat(notice).isNotEqualTo("Checking the copy.");
                }))
                .isInstanceOf(AssertionError.class);
        Files.writeString(site.data.resolve("moved"), site.settings.get(StorageOptions.DATABASE) + "\n");
        assertThatThrownBy(site::attest).hasMessageContaining("has not finished");

        migrate();

        assertThat(site.read("a.txt", 2)).isEqualTo("two");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void afterGoingBackTheNewDatabaseCannotRemoveWhatIsStoredSince(boolean inBucket) throws IOException {
        if (inBucket) {
            site.settings = aimed(before, "blobs");
            migrate();
        }
        var old = site.settings;
        var abandoned = aimed(old, "database");
        Migrate.run(abandoned, site, Progress.SILENT);
        Files.delete(site.data.resolve("moved"));
        site.write("a.txt", "since");

        site.settings = abandoned;
        assertThatThrownBy(() -> site.ask(engine -> Site.project(engine).erase()))
                .hasMessageContaining("has gone back");

        site.settings = old;
        assertThat(site.check()).isEmpty();
    }

    @Test
    void aRehearsalsDatabaseCannotRemoveTheFilesOfTheRealMove() throws IOException {
        var rehearsal = aimed(before, "both");
        Migrate.run(rehearsal, site, Progress.SILENT);
        Files.delete(site.data.resolve("moved"));
        // The real one gets the very address that the rehearsal had.
        String name = rehearsal.get(StorageOptions.DATABASE).name();
        String other = Postgres.shared().newDatabase();
        String otherName = rehearsal
                .with(StorageOptions.DATABASE, other)
                .get(StorageOptions.DATABASE)
                .name();
        try (var admin = Postgres.shared().connect("postgres")) {
            for (var names :
                    List.of(List.of(name, name + "_"), List.of(otherName, name), List.of(name + "_", otherName))) {
                admin.execute("ALTER DATABASE \"%s\" RENAME TO \"%s\"".formatted(names.toArray()));
            }
        }
        site.settings = rehearsal;
        migrate();

        try (var engine = Belljar.open(rehearsal.with(StorageOptions.DATABASE, other), Progress.SILENT)) {
            Site.project(engine).erase();
        }

        assertThat(site.check()).isEmpty();
    }

    @Test
    void aMoveThatFailsNamesItsCauseAndLeavesNoEmptyStoreToServe() throws IOException {
        // Hashes, so that the database cannot compress them.
        site.write(
                IntStream.range(0, 50)
                        .mapToObj(number -> Sha256.of("" + number))
                        .collect(joining("/")),
                "deep");
        site.settings = aimed(before, "both");

        assertThatThrownBy(this::migrate).hasMessageContaining("index row");

        assertThat(site.said()).contains(Sha256.of("0"), "of the account \"acme\"", "more than 2560 bytes");
        assertThatThrownBy(() -> site.ask(engine -> engine.keys().create("acme", Scope.TOOLS)))
                .hasMessageContainingAll("It is new", "belljar migrate");
    }

    @Test
    void aMoveTrustsNeitherTheBucketNorTheDatabaseToKeepWhatTheyTook() throws IOException {
        site.settings = aimed(before, "both");
        var forgetful = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        forgetful.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                exchange.sendResponseHeaders(200, -1);
            }
        });
        forgetful.start();
        try {
            var misled = site.settings.with(
                    StorageOptions.S3_ENDPOINT,
                    "http://127.0.0.1:" + forgetful.getAddress().getPort());
            assertThatThrownBy(() -> Migrate.run(misled, site, Progress.SILENT))
                    .hasMessageContaining("did not give back");
        } finally {
            forgetful.stop(0);
        }

        try (var admin = Postgres.shared()
                .connect(site.settings.get(StorageOptions.DATABASE).name())) {
            admin.execute("CREATE RULE forget AS ON INSERT TO files DO INSTEAD NOTHING");
        }
        assertThatThrownBy(this::migrate).hasMessageContaining("table files differs");
    }

    @Test
    void damageIsReportedAndNotMoved() throws IOException {
        Files.writeString(site.blob("one"), "rot");
        site.tamper("UPDATE receipts SET signature = 'AAAA'");
        site.settings = aimed(before, "both");

        assertThat(migrate().moved()).isFalse();

        assertThat(String.join("\n", site.damage)).contains("\"a.txt\"", "Receipts of \"acme\"");
        site.settings = before;
        assertThat(site.read("a.txt", 2)).isEqualTo("two");
    }

    @Test
    void aDirectoryInUseAMissingOneAndAUsedDatabaseAreRefused() {
        var after = aimed(before, "both");
        try (var server = site.open()) {
            server.openStore();
            assertThatThrownBy(() -> Migrate.run(after, site, Progress.SILENT)).hasMessageContaining("is in use");
        }
        var elsewhere = after.with(Options.DATA, scratch.resolve("other").toString());
        assertThatThrownBy(() -> Migrate.run(elsewhere, site, Progress.SILENT)).hasMessageContaining("no Belljar data");
        try (var other = Belljar.open(elsewhere, Progress.SILENT)) {
            other.keys().create("theirs", Scope.TOOLS);
        }
        assertThatThrownBy(() -> Migrate.run(after, site, Progress.SILENT)).hasMessageContaining("has been used");
        assertThatThrownBy(() -> Migrate.run(before, site, Progress.SILENT)).hasMessageContaining("Say where");
    }

    @Test
    void fsckMendsABucketFromABackupAndABackupOfNothingIsRefused() throws IOException {
        var backup = site.backUp(scratch.resolve("backup.tar")).file();
        site.settings = aimed(before, "both");
        migrate();
        var s3 = S3Server.shared();
        s3.blobs(site.settings.get(StorageOptions.BLOBS).prefix()).stream()
                .filter(key -> key.contains(Sha256.of("one")))
                .forEach(s3::delete);

        assertThat(site.check()).singleElement().asString().contains("Version 1 of \"a.txt\"", "s3://");
        Repair.run(site.settings, Optional.of(backup), site);
        assertThat(site.check()).isEmpty();
        assertThatThrownBy(() -> site.backUp(scratch.resolve("next.tar"))).hasMessageContaining("cluster.md");
        assertThatThrownBy(() -> site.restore(backup, true)).hasMessageContaining("cluster.md");
    }

    private Migrate.Outcome migrate() {
        return Migrate.run(site.settings, site, Progress.SILENT);
    }

    private static Settings aimed(Settings settings, String what) {
        var aimed = what.equals("blobs")
                ? settings
                : settings.with(StorageOptions.DATABASE, Postgres.shared().newDatabase());
        return what.equals("database")
                ? aimed
                : Storage.withBucket(aimed, S3Server.shared().newPlace());
    }
}
