package dev.belljar.workspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.approval.Proposal;
import dev.belljar.config.Options;
import dev.belljar.config.StorageOptions;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.store.Store;
import dev.belljar.testing.Postgres;
import dev.belljar.testing.Storage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What SQLite's one writer and one directory rule out, and PostgreSQL does not. */
@Tag("cluster")
class SharedDatabaseTest {
    private final Postgres postgres = Postgres.shared();

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @TempDir
    Path data;

    @Test
    void processesWithTheirOwnDataTakeTurnsAtAFolder(@TempDir Path otherData, @TempDir Path folder) throws Exception {
        Storage.POSTGRES_AND_S3.assign(data);
        var here = Desk.folder(data, folder);
        try (var one = new Desk(here);
                var other = new Desk(here.with(Options.DATA, otherData.toString()))) {
            var texts = IntStream.range(0, 20).mapToObj(number -> "" + number).toList();
            var writes = texts.stream()
                    .<Callable<WriteResult>>map(text -> () -> (text.hashCode() % 2 == 0 ? one : other).write("a", text))
                    .toList();
            for (var written : threads.invokeAll(writes)) {
                assertThat(written.get().warnings()).isEmpty();
            }

            var history = one.history("a");
            assertThat(history).containsExactlyInAnyOrderElementsOf(texts);
            assertThat(folder.resolve("a")).hasContent(history.getLast());
        }
    }

    @Test
    void aSweepThatLostItsTransactionRemovesNothingThatHasComeBack() throws Exception {
        String database = postgres.newDatabase();
        var settings = Desk.stored(data).with(StorageOptions.DATABASE, database);
        try (var desk = new Desk(settings);
                var store = new Store(settings);
                var admin = postgres.connect(database)) {
            desk.write("a", "comes back");
            String writers = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'";
            List<Future<WriteResult>> writing = new ArrayList<>();

            assertThatThrownBy(() -> store.blobs().sweep((handle, _) -> {
                        if (handle.select(writers)
                                .mapTo(Integer.class)
                                .findOne()
                                .isPresent()) {
                            admin.execute("SELECT pg_terminate_backend(pid, 10000) FROM (" + writers + ") AS sweep");
                            writing.add(threads.submit(() -> desk.write("b", "comes back")));
                            LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
                        }
                        return Set.of();
                    }))
                    .isInstanceOf(BelljarException.class);

            writing.getFirst().get();
            assertThat(desk.read("b")).isEqualTo("comes back");
        }
    }

    @Test
    void tidyingWaitsForNoRowThatAnotherAccountIsChanging() throws Exception {
        String database = postgres.newDatabase();
        try (var desk = new Desk(Desk.stored(data).with(StorageOptions.DATABASE, database));
                var other = postgres.connect(database)) {
            var approvals = desk.engine.approvals();
            for (String code : List.of("forgotten", "expired", "free")) {
                var _ = approvals.request(proposal("other", code), "");
            }
            other.execute("UPDATE approvals SET expires_at = ?", System.currentTimeMillis() - 1);
            other.execute("UPDATE approvals SET expires_at = 0 WHERE code <> 'expired'");
            other.execute("INSERT INTO erasures (id, erased_us) VALUES ('held', 0), ('free', 0)");

            other.useTransaction(held -> {
                held.execute("UPDATE approvals SET state = 'DENIED' WHERE code <> 'free'");
                held.execute("UPDATE erasures SET erased_us = 1 WHERE id = 'held'");
                threads.submit(() -> approvals.pose(proposal("mine", ""))).get(10, TimeUnit.SECONDS);
                threads.submit(desk.project::erase).get(10, TimeUnit.SECONDS);
            });

            assertThat(other.select("SELECT code FROM approvals UNION SELECT id FROM erasures")
                            .mapTo(String.class)
                            .list())
                    .contains("forgotten", "expired", "held")
                    .doesNotContain("free");
        }
    }

    private static Proposal proposal(String account, String code) {
        return new Proposal(new Caller(account, Optional.empty()), "tool", code, Json.object(), false);
    }
}
