package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.store.BlobIntake;
import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.S3Server;
import dev.belljar.testing.Storage;
import dev.belljar.workspace.versions.PruneResult;
import dev.belljar.workspace.versions.Retention;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is peculiar to content in S3, with two replicas that share no directory. */
@Tag("cluster")
class BucketTest {
    private static final Retention ALL_OLD = new Retention(1, Duration.ZERO, false);

    private final S3Server s3 = S3Server.shared();

    @TempDir
    Path data;

    @TempDir
    Path otherData;

    private Settings here;
    private Settings there;

    @BeforeEach
    void share() {
        Storage.POSTGRES_AND_S3.assign(data);
        here = Storage.settings(data);
        there = here.with(Options.DATA, otherData.toString());
    }

    @Test
    void anotherReplicaMirrorsWhatOneWroteThroughACacheThatIsTooSmall() throws IOException {
        var files = IntStream.range(0, 40)
                .boxed()
                .collect(Collectors.toMap(number -> "f" + number, number -> "x".repeat(number * 1000)));
        try (var one = new Desk(here);
                var other = new Desk(there.with(StorageOptions.BLOB_CACHE, "100KiB"))) {
            var run = one.begin();
            for (var file : files.entrySet()) {
                run.write(file.getKey(), file.getValue());
            }
            run.commit();

            assertThat(other.begin().commit().given).isEqualTo(files);
            assertThat(cached(otherData)).isBetween(1L, 100L << 10);
        }
        assertThat(cached(data)).isZero();
    }

    @Test
    void oneAccountsOpenFilesLeaveRoomInTheCacheForOthers() throws IOException {
        var stranger = new Caller("stranger", Optional.empty());
        try (var one = new Desk(here);
                var other = new Desk(there);
                var store = new Store(here)) {
            for (String name : List.of("a", "b", "c", "d")) {
                one.write(name, name);
            }
            // The rows give a copy its weight, so these four stand for all 8 GiB.
            for (String table : List.of("files", "blob_objects")) {
                var _ = store.transaction(handle -> handle.execute("UPDATE " + table + " SET size = ?", 2L << 30));
            }
            one.engine.projects().open(stranger, "p").write(Desk.at("e"), Desk.stream("e"));
            String lost = key("d");
            s3.delete(lost);

            try (var _ = other.project.open(Desk.at("a"), Optional.empty());
                    var _ = other.project.open(Desk.at("b"), Optional.empty())) {
                assertRefused(() -> other.read("d"), ErrorCode.INTERNAL, "missing");
                s3.put(lost, "d");
                try (var _ = other.project.open(Desk.at("c"), Optional.empty())) {
                    assertThat(other.read("a")).isEqualTo("a");
                    assertRefused(() -> other.read("d"), ErrorCode.BUSY, "share");
                    try (var file = other.engine.projects().open(stranger, "p").open(Desk.at("e"), Optional.empty())) {
                        assertThat(file.content().size()).isOne();
                    }
                }
                assertThat(other.read("d")).isEqualTo("d");
            }
        }
    }

    @Test
    void contentThatTheStoreHasLostOrChangedIsNeverPassedOn() throws IOException {
        try (var one = new Desk(here);
                var other = new Desk(there)) {
            one.write("lost", "first");
            one.write("changed", "second");
            s3.delete(key("first"));
            s3.put(key("second"), "secand");

            assertRefused(() -> other.read("lost"), ErrorCode.INTERNAL, "missing", "fsck");
            assertRefused(() -> other.read("changed"), ErrorCode.INTERNAL, "does not match");
            assertRefused(other::begin, ErrorCode.INTERNAL, "S3");

            one.write("again", "second");
            assertThat(other.read("changed")).isEqualTo("second");
        }
    }

    @Test
    void aRemovalThatArrivesLateCannotHitContentThatHasComeBack() throws IOException {
        try (var one = new Desk(here);
                var other = new Desk(there)) {
            one.write("a", "comes back");
            String doomed = key("comes back");
            one.write("a", "between");
            one.project.prune(ALL_OLD);
            one.write("a", "comes back");

            s3.delete(doomed);

            assertThat(other.read("a")).isEqualTo("comes back");
        }
    }

    @Test
    void aPruneWaitsForAnUploadOnAnotherReplica() throws Exception {
        try (var store = new Store(here);
                var other = new Desk(there)) {
            CompletableFuture<PruneResult> pruning;
            try (var intake = store.blobs().intake()) {
                intake.add(Desk.stream("on its way"), ByteSize.mebibytes(1));
                intake.sync();
                pruning = CompletableFuture.supplyAsync(() -> other.project.prune(ALL_OLD));
                Await.until(
                        "a new epoch",
                        () -> store.read(handle -> handle.select("SELECT epoch FROM blob_home")
                                        .mapTo(Long.class)
                                        .one())
                                > 0);
                Thread.sleep(300);
                assertThat(Storage.blobs(data)).containsExactly(Sha256.of("on its way"));
                publish(store, intake, "on its way");
            }
            pruning.get();
        }
    }

    @Test
    void anUploadWhoseLockWasLostToAPruneIsRefused() throws IOException {
        try (var store = new Store(here);
                var other = new Desk(there);
                var intake = store.blobs().intake();
                var admin = Postgres.shared()
                        .connect(here.get(StorageOptions.DATABASE).toString())) {
            intake.add(Desk.stream("on its way"), ByteSize.mebibytes(1));
            intake.sync();
            admin.execute("SELECT pg_terminate_backend(pid, 10000) FROM pg_locks WHERE locktype = 'advisory'");
            other.project.prune(ALL_OLD);

            assertThat(Storage.blobs(data)).doesNotContain(Sha256.of("on its way"));
            assertRefused(() -> publish(store, intake, "on its way"), ErrorCode.UNAVAILABLE, "Try again");
        }
    }

    @Test
    void erasingLeavesNoObjectAndNoCopy() throws IOException {
        try (var one = new Desk(here)) {
            one.write("a", "secret");
            one.project.erase();
            assertThat(Storage.blobs(data)).isEmpty();
            assertThat(cached(data)).isZero();
        }
    }

    @Test
    void aFirstStartKeepsNoTransactionOpenWhileItWaitsForTheStore() throws IOException {
        var open = new CompletableFuture<Integer>();
        var refusing = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        refusing.createContext("/", exchange -> {
            try (exchange;
                    var admin = Postgres.shared()
                            .connect(here.get(StorageOptions.DATABASE).name())) {
                open.complete(admin.select("SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()"
                                + " AND state = 'idle in transaction'")
                        .mapTo(Integer.class)
                        .one());
                exchange.sendResponseHeaders(403, -1);
            }
        });
        refusing.start();
        try (var store = new Store(here.with(
                StorageOptions.S3_ENDPOINT,
                "http://127.0.0.1:" + refusing.getAddress().getPort()))) {
            assertThatThrownBy(store::blobs).hasMessageContaining("403");
            assertThat(open).isCompletedWithValue(0);
        } finally {
            refusing.stop(0);
        }
    }

    @Test
    void anErasureThatTheStoreRefusesSaysHowFarItGot() throws IOException {
        try (var one = new Desk(here)) {
            one.write("a", "secret");
            String real = System.setProperty("aws.secretAccessKey", "wrong");
            try {
                assertThatThrownBy(one.project::erase)
                        .hasMessageContainingAll("versions are removed", "403", "check the credentials")
                        .hasMessageNotContaining("Nothing was changed");
            } finally {
                System.setProperty("aws.secretAccessKey", real);
            }
            one.project.erase();
            assertThat(Storage.blobs(data)).isEmpty();
        }
    }

    @Test
    void aStoreThatCanBeReadButRefusesUploadsIsUnhealthyUntilItTakesThem() throws Exception {
        try (var store = new Store(here)) {
            store.blobs().objection();
            String real = System.setProperty("aws.accessKeyId", S3Server.READER);
            try (var intake = store.blobs().intake()) {
                intake.add(Desk.stream("refused"), ByteSize.mebibytes(1));
                assertRefused(intake::sync, ErrorCode.UNAVAILABLE, "403");
                assertThat(store.blobs().objection()).isEmpty();
                assertRefused(store::check, ErrorCode.UNAVAILABLE, "403");
            } finally {
                System.setProperty("aws.accessKeyId", real);
            }
            Await.until("it is healthy", () -> catchThrowable(store::check) == null);
        }
    }

    @Test
    void anotherDatabaseWithTheSameBucketPrunesNothingOfThisOne() throws IOException {
        try (var one = new Desk(here);
                var stranger = new Desk(
                        there.with(StorageOptions.DATABASE, Postgres.shared().newDatabase()))) {
            one.write("a", "mine");
            stranger.project.prune(ALL_OLD);
            assertThat(Storage.blobs(data)).containsExactly(Sha256.of("mine"));
        }
    }

    @Test
    void theWrongPlaceForContentIsRefused(@TempDir Path local) throws IOException {
        try (var one = new Desk(here);
                var noBucket = new Store(there.without(StorageOptions.BLOBS));
                var otherBucket = new Store(there.with(StorageOptions.BLOBS, s3.newPlace()));
                var inFolder = new Desk(Desk.stored(local));
                var notMoved = new Store(Storage.withBucket(Desk.stored(local), s3.newPlace()))) {
            one.write("a", "mine");
            inFolder.write("a", "mine");
            assertThatThrownBy(noBucket::blobs).hasMessageContaining("--blobs");
            assertThatThrownBy(otherBucket::blobs).hasMessageContaining("are not in s3://");
            assertThatThrownBy(notMoved::blobs).hasMessageContaining("belljar migrate");
        }
    }

    @Test
    void aProcessWritesNothingToItsFolderOnceAnotherHasChosenABucket(@TempDir Path local) throws IOException {
        try (var early = new Desk(Desk.stored(local));
                var late = new Store(Storage.withBucket(Desk.stored(local), s3.newPlace()))) {
            early.project.prune(ALL_OLD);
            late.blobs();
            assertRefused(() -> early.write("a", "out of reach"), ErrorCode.UNAVAILABLE, "--blobs");
        }
    }

    @Test
    void aPathTooLongForPostgresIsRefusedOrLeftOutByName() throws IOException {
        // Hashes, so that the database cannot compress them.
        String path = IntStream.range(0, 39)
                .mapToObj(number -> Sha256.of("" + number))
                .collect(Collectors.joining("/", "", "/" + "x".repeat(25)));
        try (var one = new Desk(here)) {
            assertRefused(() -> one.write(path + "y", ""), ErrorCode.INVALID_ARGUMENT, "2560 bytes");
            var run = one.begin().write(path, "fits").write(path + "y", "").commit();
            assertThat(run.paths()).containsExactly(path);
            assertThat(run.warnings()).singleElement().asString().contains("2560 bytes");
        }
    }

    private static void publish(Store store, BlobIntake intake, String content) {
        store.transaction("local", handle -> {
            intake.publish(handle, List.of(Sha256.of(content)));
            return content;
        });
    }

    private String key(String content) {
        return s3.blobs(here.get(StorageOptions.BLOBS).prefix()).stream()
                .filter(key -> key.contains(Sha256.of(content)))
                .findFirst()
                .orElseThrow();
    }

    private static long cached(Path data) throws IOException {
        try (var files = Files.walk(data.resolve("cache"))) {
            return files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }
}
