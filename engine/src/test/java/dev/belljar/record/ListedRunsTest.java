package dev.belljar.record;

import static dev.belljar.record.Office.ANN;
import static dev.belljar.record.Office.SHOP;
import static dev.belljar.record.Office.bash;
import static dev.belljar.tool.api.ToolNames.CODE_EXECUTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.core.Mode;
import dev.belljar.core.Stat;
import dev.belljar.testing.Await;
import dev.belljar.testing.OnEveryStorage;
import dev.belljar.testing.Storage;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.versions.Retention;
import dev.belljar.workspace.versions.VersionsAudit;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A run's details and its place in a project's list share a row, and each goes by its own rules. */
class ListedRunsTest extends OnEveryStorage {
    private static final Retention NO_RUNS = new Retention(1, Duration.ZERO, 0, false);

    @Test
    void aRunIsListedAndUndoneWhenItsCodeHasGone() throws Exception {
        for (var tight : List.of(List.of("run-retention", "1s"), List.of("run-record-size", "1"))) {
            var caller = new Caller("shop", Optional.of(tight.getFirst()));
            try (var office = new Office(data, tight.toArray(String[]::new))) {
                String changing = run(office, caller, "echo > a # private-words");
                String idle = run(office, caller, "echo private-words");

                Await.until("both have gone", () -> office.runs(caller).isEmpty());
                var _ = office.engine.runs().prune(RunFilter.ALL, Duration.ZERO);
                assertThat(office.diskHas("private-words")).isFalse();
                assertThat(office.listed(caller)).containsExactly(idle, changing);
                assertThat(office.runs(SHOP)).isEmpty();
                assertThat(office.call(caller, "run_undo", Json.object())
                                .path("run_id")
                                .asText())
                        .isEqualTo(changing);
                assertSound();
            }
        }
    }

    @Test
    void aRowGoesWithTheLastOfItsParts() {
        try (var office = new Office(data)) {
            String first = run(office, SHOP, "true");
            assertThat(office.engine.projects().prune(NO_RUNS).runs()).isOne();
            assertThat(office.listed(SHOP)).isEmpty();
            assertThat(office.runs(SHOP)).extracting(RunSummary::runId).containsExactly(first);

            String second = run(office, SHOP, "true");
            assertThat(office.engine.runs().prune(RunFilter.ALL, Duration.ZERO)).isEqualTo(2);
            assertThat(rows()).containsExactly(second);
            assertThat(office.engine.projects().prune(NO_RUNS).runs()).isOne();
            assertThat(rows()).isEmpty();

            run(office, ANN, "echo > a");
            office.engine.eraseUser("shop", "user-1");
            assertThat(rows()).isEmpty();
            assertSound();
        }
    }

    @Test
    void aRunThatChangesNothingWaitsForNoWriterAndIsListedAtOnce() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            String changing = run(office, SHOP, "echo > a");
            String idle = store.transaction(_ -> CompletableFuture.supplyAsync(() -> run(office, SHOP, "cat a"))
                    .orTimeout(20, TimeUnit.SECONDS)
                    .join());
            assertThat(office.listed(SHOP)).containsExactly(idle, changing);

            String latest = run(office, SHOP, "true");
            assertThat(office.call(SHOP, "run_undo", Json.object().put("run_id", latest))
                            .path("files"))
                    .isEmpty();
            office.call(SHOP, CODE_EXECUTE, bash("true").put("project", "new"));
            assertThat(office.engine.projects().names(SHOP)).contains("new");
        }
    }

    @Test
    void aRunThatIsWrittenLateKeepsItsPlace() {
        try (var office = new Office(data)) {
            String first = run(office, SHOP, "echo > a");
            var between = Instant.now();
            String last = run(office, SHOP, "echo > b");
            var _ = office.engine.runs().writeSoon(listed(office, "run_late", between));
            assertThat(office.listed(SHOP)).containsExactly(last, "run_late", first);
        }
    }

    @Test
    void commitsStayInOrderThoughTheClockWentBack() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            String first = run(office, SHOP, "echo > a");
            var _ = store.transaction(handle -> handle.execute("UPDATE runs SET listed_us = listed_us * 2"));
            String second = run(office, SHOP, "echo > b");
            assertThat(office.listed(SHOP)).containsExactly(second, first);
        }
    }

    @Test
    void aFullQuotaOfRecordsListsNoMoreRunsButStillRecordsThem() {
        try (var office = new Office(data, "quota-records", "3")) {
            String changing = run(office, SHOP, "echo > a");
            String idle = run(office, SHOP, "true");
            run(office, SHOP, "true");
            office.call(SHOP, CODE_EXECUTE, bash("true").put("project", "new"));
            assertThat(office.listed(SHOP)).containsExactly(idle, changing);
            assertThat(office.engine.projects().names(SHOP)).containsExactly("default");
            assertThatThrownBy(() -> run(office, SHOP, "echo > b")).hasMessageContaining("--keep-runs 0");

            assertThat(office.engine.projects().prune(NO_RUNS).runs()).isOne();
            // There is room for the version, but not for its run.
            assertThatThrownBy(() -> run(office, SHOP, "echo > b")).hasMessageContaining("All are of current files");
            assertThat(office.listed(SHOP)).containsExactly(changing);
            assertThat(office.runs(SHOP)).hasSize(6);
            assertSound();
        }
    }

    @Test
    void aFoldersListGoesWithItToAnotherAccountAndItsCodeDoesNot(@TempDir Path folder) {
        String earlier;
        try (var office = new Office(data, "project", folder.toString())) {
            earlier = run(office, Caller.LOCAL, "echo > a");
        }
        try (var office = new Office(data, "project", folder.toString(), "project-account", "shop")) {
            String own = run(office, SHOP, "true");
            assertThat(office.listed(SHOP)).containsExactly(own, earlier);
            assertThat(office.runs(SHOP)).extracting(RunSummary::runId).containsExactly(own);
            office.call(SHOP, "run_undo", Json.object());
            assertThat(folder).isEmptyDirectory();
        }
    }

    @Test
    void aCallThatOpensItsProjectAfterAnErasureLeavesNoVersionWithoutItsRun() throws IOException {
        try (var office = new Office(data)) {
            var arrived = Instant.now();
            office.engine.eraseProject(SHOP, "default");
            var entry = listed(office, "run_queued", arrived);
            try (var checkout = entry.project().orElseThrow().checkout(WorkingCopy.forOneRun())) {
                checkout.changed(
                        new Stat("a", Stat.Kind.FILE, Mode.FILE, 0, 0, "", false), InputStream.nullInputStream());
                checkout.commit(
                        "run_queued",
                        () -> false,
                        (handle, _) -> office.engine.runs().write(handle, entry, Optional.empty()));
            }
            assertThat(office.listed(SHOP)).containsExactly("run_queued");
        }
    }

    private static String run(Office office, Caller caller, String code) {
        return office.call(caller, CODE_EXECUTE, bash(code)).path("run_id").asText();
    }

    private static RunEntry listed(Office office, String id, Instant at) {
        var plain = RunsTest.entry(id, at, "");
        var project = office.engine.projects().open(SHOP, "default");
        return new RunEntry(plain.summary(), plain.content(), Optional.of(project), Optional.of(at), at);
    }

    private List<String> rows() {
        try (var store = Storage.store(data)) {
            return store.read(handle ->
                    handle.select("SELECT id FROM runs").mapTo(String.class).list());
        }
    }

    private void assertSound() {
        try (var store = Storage.store(data)) {
            assertThat(store.<List<String>>read(handle -> new VersionsAudit(handle).wrongTotals()))
                    .isEmpty();
            assertThat(store.<List<String>>read(handle -> new TotalsAudit(handle).wrongTotals()))
                    .isEmpty();
            new RecordsAudit(store).unreadable(fault -> {
                throw new AssertionError(fault);
            });
        }
    }
}
