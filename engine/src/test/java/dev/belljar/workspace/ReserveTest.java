package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Script;
import dev.belljar.testing.SmallDisk;
import dev.belljar.testing.Storage;
import dev.belljar.workspace.versions.EraseResult;
import dev.belljar.workspace.versions.Retention;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pruning and erasing on a real disk that has no block left. */
@Tag("long")
class ReserveTest {
    private static final Retention ALL_OLD = new Retention(1, Duration.ZERO, false);
    private static final int LARGE = 1 << 20;

    @TempDir
    Path scratch;

    @ParameterizedTest
    @ValueSource(strings = {"tmpfs", "ext4", "inodes"})
    void eachWayOfFreeingSpaceWorksFromAFreshStartAndLeavesTheReserveWhole(String kind) throws IOException {
        var at = scratch.resolve("disk");
        try (var disk = kind.equals("ext4") ? SmallDisk.ext4(at, 32) : SmallDisk.tmpfs(at, 32)) {
            var ann = new Caller("local", Optional.of("ann"));
            try (var desk = new Desk(on(disk))) {
                desk.write("a", "1".repeat(LARGE));
                desk.write("a", "2".repeat(LARGE));
                desk.write("b", "3".repeat(LARGE));
                desk.engine.projects().open(ann, "p").write(at("a"), Desk.stream("4".repeat(LARGE)));
            }
            // As in a directory that the first release wrote, where any command has to make it.
            Script.run("rm -r " + at + "/data/reserve");
            try (var desk = new Desk(on(disk))) {
                desk.paths();
            }
            long reserve = reserve(disk);
            assertThat(reserve).isGreaterThan(2 << 20);

            for (String way : List.of("prune", "delete", "user", "project")) {
                if (kind.equals("inodes")) {
                    disk.fillWithNames();
                } else {
                    disk.fill();
                }
                try (var desk = new Desk(on(disk))) {
                    assertRefused(() -> desk.write("c", "x".repeat(LARGE)), ErrorCode.UNAVAILABLE, "disk is full");
                    if (way.equals("delete")) {
                        desk.project.delete(at("b"));
                    }
                    long freed = switch (way) {
                        case "user" -> desk.engine.eraseUser("local", "ann").bytes();
                        case "project" ->
                            desk.engine.eraseProject(Caller.LOCAL, "default").bytes();
                        default -> desk.project.prune(ALL_OLD).content().bytes();
                    };
                    assertThat(freed).as(way).isEqualTo(LARGE);
                }
                assertThat(reserve(disk)).as(way).isEqualTo(reserve);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void moreRowsThanTheReserveCouldLogGoInBatches(boolean erase) throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 16);
                var desk = new Desk(on(disk));
                var store = new Store(on(disk))) {
            for (int part = 0; part < 2; part++) {
                var run = desk.begin();
                for (int file = 0; file < 2000; file++) {
                    run.write("n".repeat(200) + file, "" + part);
                }
                run.commit();
            }
            store.scrub();
            disk.fill();

            assertThat(
                            erase
                                    ? desk.engine
                                            .eraseProject(Caller.LOCAL, "default")
                                            .versions()
                                    : desk.project.prune(ALL_OLD).versions())
                    .isEqualTo(erase ? 4000 : 2000);
            assertThat(desk.paths()).hasSize(erase ? 0 : 2000);
            assertThat(store.<List<String>>read(handle -> new VersionsAudit(handle).wrongTotals()))
                    .isEmpty();
        }
    }

    @Test
    void aRunIsStruckFromItsListThoughItsCodeIsLongerThanTheReserve() throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 24);
                var desk = new Desk(on(disk));
                var store = new Store(on(disk))) {
            desk.write("a", "");
            byte[] noise = new byte[(int) reserve(disk)];
            new Random(1).nextBytes(noise);
            var run = desk.begin();
            run.code = Base64.getEncoder().encodeToString(noise);
            run.commit();
            desk.engine.runs().flush();
            store.scrub();
            disk.fill();

            assertThat(desk.project
                            .prune(new Retention(1, Duration.ZERO, 0, false))
                            .runs())
                    .isOne();
        }
    }

    @Test
    void aDiskThatBelljarItselfHasFilledWithSmallFilesIsUnhealthyUntilAPrune() throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 8);
                var desk = new Desk(on(disk));
                var store = new Store(on(disk))) {
            store.blobs();
            store.check();
            assertRefused(
                    () -> {
                        for (int number = 0; number < 2000; number++) {
                            desk.write("a", number + "x".repeat(10_000));
                        }
                    },
                    ErrorCode.UNAVAILABLE,
                    "`belljar files prune --all --keep 1 --data " + disk.root().resolve("data") + "`");
            assertRefused(store::check, ErrorCode.UNAVAILABLE, "disk is full");

            desk.project.prune(ALL_OLD);
            store.check();
            desk.write("a", "x".repeat(LARGE));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"free", "move"})
    void whatTheFirstReleaseLeftOnAFullDiskIsPrunedAsTheErrorSays(String way) throws Exception {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 16)) {
            var data = disk.root().resolve("data");
            Format9Test.unpack("format-9.zip", disk.root());
            try (var database = DriverManager.getConnection("jdbc:sqlite:" + data + "/belljar.db");
                    var statement = database.createStatement()) {
                statement.executeUpdate("""
                    CREATE TEMP TABLE more AS WITH RECURSIVE n(i) AS (VALUES (1) UNION SELECT i + 1 FROM n LIMIT 2000)
                    SELECT mark.* FROM (SELECT * FROM versions WHERE sha256 IS NULL LIMIT 1) mark, n;
                    UPDATE more SET path = hex(randomblob(100));
                    INSERT INTO versions SELECT * FROM more""");
            }
            disk.fill();
            String ballast = " " + disk.root() + "/ballast/large";
            // It is refused both with no room to be read, and with some room but too little for the upgrade.
            for (String room : List.of("0", "300K")) {
                Script.run("truncate -s -" + room + ballast);
                try (var store = new Store(data)) {
                    assertRefused(store::open, ErrorCode.UNAVAILABLE, "Free 4 MiB");
                }
            }
            if (way.equals("free")) {
                Script.run("truncate -s -3796K" + ballast);
            } else {
                Script.run("mv " + data + "/belljar.db* " + scratch + "; ln -s " + scratch + "/belljar.db " + data);
                disk.fill();
            }
            try (var desk = new Desk(on(disk))) {
                assertThat(desk.engine.projects().prune(ALL_OLD).content().bytes())
                        .isPositive();
            }
            assertThat(reserve(disk)).as("what was freed").isPositive();
        }
    }

    @Test
    void spaceThatComesFreeGoesToTheReserveFirst() throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 16);
                var desk = new Desk(on(disk))) {
            desk.write("a", "first");
            long whole = reserve(disk);
            Files.delete(disk.root().resolve("data/reserve/0"));
            var spare = Files.write(disk.root().resolve("spare"), new byte[200 << 10]);
            disk.fill();
            Files.delete(spare);

            assertRefused(() -> desk.write("a", "would fit"), ErrorCode.UNAVAILABLE, "disk is full");
            disk.free();
            desk.write("a", "fits");
            assertThat(reserve(disk)).isEqualTo(whole);
        }
    }

    @Test
    @Tag("cluster")
    void aFullDiskDoesNotKeepContentInABucketFromBeingErased() throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 16)) {
            var settings = Storage.withBucket(on(disk), S3Server.shared().newPlace());
            try (var desk = new Desk(settings)) {
                desk.write("a", "old");
                desk.write("a", "current");
            }
            disk.fill();
            try (var desk = new Desk(settings)) {
                assertThat(desk.project.prune(ALL_OLD).content().bytes()).isEqualTo(3);
                assertThat(desk.engine.eraseProject(Caller.LOCAL, "default")).isEqualTo(new EraseResult(1, 7));
            }
        }
    }

    @Test
    @Tag("cluster")
    void aClaimOnAFullDiskWithNoReserveDoesNotAdviseThePruneThatNeedsIt() throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 16)) {
            var settings =
                    on(disk).with(StorageOptions.DATABASE, Postgres.shared().newDatabase());
            try (var desk = new Desk(settings)) {
                desk.write("a", "old");
                desk.write("a", "current");
            }
            Script.run("cd " + disk.root() + "/data; rm -r reserve blobs/owner blobs/progress");
            disk.fill();
            try (var desk = new Desk(settings)) {
                assertRefused(() -> desk.project.prune(ALL_OLD), ErrorCode.CONFLICT, "claim-blobs");
                assertRefused(desk.engine.projects()::claimBlobs, ErrorCode.UNAVAILABLE, "Free 1 MiB");
            }
            Script.run("truncate -s -1M " + disk.root() + "/ballast/large");
            try (var desk = new Desk(settings)) {
                assertThat(desk.engine.projects().claimBlobs()).isPresent();
                assertThat(desk.project.prune(ALL_OLD).content().bytes()).isEqualTo(3);
            }
        }
    }

    @Test
    @Tag("cluster")
    void aTransactionThatHasPublishedContentIsNotRunAgainWithoutIt() throws IOException {
        try (var disk = SmallDisk.tmpfs(scratch.resolve("disk"), 16);
                var store =
                        new Store(Storage.withBucket(on(disk), S3Server.shared().newPlace()));
                var intake = store.blobs().intake()) {
            var blob = intake.add(Desk.stream("new"), ByteSize.mebibytes(1)).orElseThrow();
            intake.sync();
            store.scrub();
            disk.fill();
            assertRefused(
                    () -> store.beforeFreeing(() -> store.transaction(handle -> {
                        intake.publish(handle, List.of(blob.sha256()));
                        return blob;
                    })),
                    ErrorCode.UNAVAILABLE,
                    "disk is full");
        }
    }

    private static Settings on(SmallDisk disk) {
        return Desk.stored(disk.root().resolve("data"));
    }

    private static long reserve(SmallDisk disk) throws IOException {
        try (var pieces = Files.list(disk.root().resolve("data/reserve"))) {
            return pieces.mapToLong(piece -> piece.toFile().length()).sum();
        }
    }
}
