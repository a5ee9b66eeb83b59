package dev.belljar.store.sql;

import static dev.belljar.store.TransactionsTest.add;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import dev.belljar.store.TransactionsTest;
import dev.belljar.testing.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert;
import org.jdbi.v3.core.JdbiException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("cluster")
class PostgresTest {
    private final Postgres postgres = Postgres.shared();

    @TempDir
    Path scratch;

    @Test
    void accountsDoNotWaitForEachOther() {
        try (var store = store(postgres.newDatabase())) {
            store.transaction(
                    "one",
                    handle -> add(handle, "a")
                            + CompletableFuture.supplyAsync(() -> store.transaction("two", other -> add(other, "b")))
                                    .join());
            assertThat(store.read(TransactionsTest::names)).containsExactly("a", "b");
        }
    }

    @Test
    void aRenewalWaitsForNoWriter() {
        try (var store = store(postgres.newDatabase())) {
            store.transaction(_ -> CompletableFuture.supplyAsync(() -> store.renewal(other -> add(other, "a")))
                    .join());
            assertThat(store.read(TransactionsTest::names)).containsExactly("a");
        }
    }

    @Test
    void anOutageIsRetryableAndARestartFailsNoLaterCall() {
        String database = postgres.newDatabase();
        try (var store = store(database);
                var idle = store(database)) {
            store.transaction(handle -> add(handle, "before"));
            idle.transaction(TransactionsTest::names);
            postgres.stop();
            try {
                assertRetryable(() -> store.read(TransactionsTest::names), "database");
                assertRetryable(() -> store.transaction(handle -> add(handle, "during")), "database");
                assertRetryable(store::check, "database");
            } finally {
                postgres.start();
            }
            idle.transaction(handle -> add(handle, "after"));
            assertThat(store.read(TransactionsTest::names)).containsExactly("after", "before");
        }
    }

    @Test
    void aDatabaseThatHangsIsAnOutageToEveryCheck() {
        String database = postgres.newDatabase();
        try (var store = store(database);
                var admin = postgres.connect(database)) {
            store.open();
            admin.useTransaction(holder -> {
                holder.execute("LOCK TABLE migrations");
                assertRetryable(() -> store.check(Duration.ofMillis(50)), "does not answer");
                assertRetryable(store::check, "does not answer");
            });
        }
    }

    @Test
    void aCommitThatGetsNoAnswerSaysSo() {
        String database = postgres.newDatabase();
        try (var store = store(database);
                var admin = postgres.connect(database)) {
            assertRetryable(
                    () -> store.transaction(handle -> {
                        int pid = handle.select("SELECT pg_backend_pid()")
                                .mapTo(Integer.class)
                                .one();
                        return admin.execute("SELECT pg_terminate_backend(?, 10000)", pid);
                    }),
                    "did not say whether");
        }
    }

    @Test
    void aStatementThatFailedUnseenIsNoCommit() {
        try (var store = store(postgres.newDatabase())) {
            assertThatThrownBy(() -> store.transaction(handle -> {
                        add(handle, "a");
                        assertThatThrownBy(() -> add(handle, "a")).isInstanceOf(JdbiException.class);
                        return 1;
                    }))
                    .isInstanceOf(BelljarException.class);
        }
    }

    @Test
    void commitsWaitForTheDiskWhateverTheServersHabit() {
        try (var store = store(postgres.newDatabase() + "?options=-c%20synchronous_commit=off")) {
            store.hastyTransaction(handle -> add(handle, "a"));
            String mode = store.transaction(handle ->
                    handle.select("SHOW synchronous_commit").mapTo(String.class).one());
            assertThat(mode).isEqualTo("on");
        }
    }

    @Test
    void aNulIsTheCallersFault() {
        try (var store = store(postgres.newDatabase())) {
            assertThatThrownBy(() -> store.transaction(handle -> add(handle, "a\0")))
                    .isInstanceOfSatisfying(
                            BelljarException.class,
                            refusal -> assertThat(refusal.code()).isEqualTo(ErrorCode.INVALID_ARGUMENT));
        }
    }

    @Test
    void anUnfitDatabaseIsRefusedByItsCause() {
        String good = postgres.newDatabase();
        try (var foreign = postgres.connect(good)) {
            foreign.execute("CREATE TABLE accounts (id INTEGER)");
        }
        Map.of(
                        good.replace("belljar-test", "wrong-secret"),
                        "password authentication failed",
                        good + "x",
                        "does not exist",
                        good + "?sslmod=require",
                        "\"sslmod\"",
                        good + "?currentSchema=mine",
                        "?currentSchema=mine cannot be used. Its schema does not exist",
                        good + "?sslmode=require",
                        "SSL",
                        good,
                        "\"accounts\" already exists",
                        postgres.newDatabase("ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc TEMPLATE template0"),
                        "LATIN1")
                .forEach((database, cause) -> {
                    try (var store = store(database)) {
                        assertThatThrownBy(store::open)
                                .hasMessageContaining(cause)
                                .hasMessageNotContainingAny("wrong-secret", "belljar-test");
                    }
                });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql://u:secret@h/d",
                "postgresql://u:sec/ret@h/d",
                "postgresql://u:secret%zz@h/d",
                "postgresql://u:secret@h",
                "host=h password=secret"
            })
    void aBadAddressIsNotQuoted(String address) {
        assertThatThrownBy(() -> Settings.defaults().with(StorageOptions.DATABASE, address))
                .hasMessageContainingAll("--database", "expected")
                .hasMessageNotContainingAny("sec", "zz");
    }

    @Test
    void anAddressIsReadAsPsqlReadsIt() {
        var address = StorageOptions.DATABASE
                .parser()
                .apply("postgres://a%40b:p@ss+w%2Ford:x@one,[::1]:5433/my%20db?sslmode=verify-full");
        assertThat(address.parameters())
                .isEqualTo(Map.of("user", "a@b", "password", "p@ss+w/ord:x", "sslmode", "verify-full"));
        assertThat(address).hasToString("postgresql://one,[::1]:5433/my%20db");
        assertThat(address.withoutSecrets())
                .isEqualTo("postgresql://one,[::1]:5433/my%20db?sslmode=verify-full&user=a%40b");
    }

    @Test
    void aNewDatabaseDoesNotHideADirectorysOwnState() {
        try (var own = new Store(scratch.resolve("data"))) {
            own.open();
        }
        try (var store = store(postgres.newDatabase())) {
            assertThatThrownBy(store::open).hasMessageContaining("belljar migrate");
        }
    }

    @Test
    void aForgottenOrMistypedDatabaseBeginsNoSecondStore() {
        String database = postgres.newDatabase();
        try (var check = Store.asItIs(settings(database));
                var meant = store(database);
                var forgotten = new Store(scratch.resolve("data"))) {
            assertThatThrownBy(check::open).hasMessageContaining("no Belljar data");
            meant.open();
            assertThatThrownBy(forgotten::open).hasMessageContaining("give --database");
        }
    }

    @Test
    void aDatabaseAndItsFolderAreNotParted() throws IOException {
        String database = postgres.newDatabase();
        try (var first = store(database);
                var elsewhere = new Store(settings(database)
                        .with(Options.DATA, scratch.resolve("other").toString()));
                var stranger = store(postgres.newDatabase())) {
            first.blobs();
            Files.createDirectories(scratch.resolve("data/blobs/ab"));
            assertThatThrownBy(elsewhere::blobs).hasMessageContainingAll("another data directory", "--blobs");
            assertThatThrownBy(stranger::blobs).hasMessageContaining("the files of another database");
        }
    }

    private Settings settings(String database) {
        return Settings.defaults()
                .with(Options.DATA, scratch.resolve("data").toString())
                .with(StorageOptions.DATABASE, database);
    }

    private Store store(String database) {
        return new Store(settings(database));
    }

    private static void assertRetryable(ThrowableAssert.ThrowingCallable call, String words) {
        assertThatThrownBy(call)
                .hasMessageContaining(words)
                .hasMessageNotContaining("127.0.0.1")
                .isInstanceOfSatisfying(
                        BelljarException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(ErrorCode.UNAVAILABLE));
    }
}
