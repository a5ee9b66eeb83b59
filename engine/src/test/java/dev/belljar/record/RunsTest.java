package dev.belljar.record;

import static dev.belljar.record.Office.ANN;
import static dev.belljar.record.Office.SHOP;
import static dev.belljar.record.Office.bash;
import static dev.belljar.tool.api.ToolNames.CODE_EXECUTE;
import static dev.belljar.tool.api.ToolNames.CODE_SANDBOX;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.testing.OnEveryStorage;
import dev.belljar.testing.Processes;
import dev.belljar.testing.Storage;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.versions.ChangedFile;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RunsTest extends OnEveryStorage {
    @Test
    void everyKindOfRunIsRecordedForItsCallerAlone() {
        try (var office = new Office(data)) {
            var once = office.call(ANN, CODE_SANDBOX, bash("echo out; printf 'a\\0b' >&2; exit 3"));
            var project = office.call(ANN, CODE_EXECUTE, bash("echo x > a.txt").put("project", "p"));
            var cell = office.call(ANN, ToolNames.PYTHON, Json.object().put("code", "print(1)\n1 / 0"));

            assertThat(office.runs(ANN))
                    .extracting(RunSummary::tool)
                    .containsExactly(ToolNames.PYTHON, CODE_EXECUTE, CODE_SANDBOX);
            var first = office.show(ANN, once);
            assertThat(first.summary().exitCode()).isEqualTo(3);
            assertThat(first.content())
                    .extracting(RunContent::code, RunContent::stdout, RunContent::stderr, RunContent::abridged)
                    .containsExactly("echo out; printf 'a\\0b' >&2; exit 3", "out\n", "a\0b", false);
            assertThat(office.show(ANN, project).summary().project()).isEqualTo("p");
            assertThat(office.show(ANN, project).content().files())
                    .extracting(ChangedFile::path)
                    .containsExactly("a.txt");
            assertThat(office.show(ANN, cell).summary().exitCode()).isEqualTo(1);
            assertThat(office.show(ANN, cell).content().closing()).contains("ZeroDivisionError");
            for (var other :
                    List.of(SHOP, new Caller("shop", Optional.of("user-2")), new Caller("other", ANN.user()))) {
                assertThat(office.runs(other)).isEmpty();
                assertThatThrownBy(() -> office.show(other, once)).hasMessageContaining("no record");
            }
        }
    }

    @Test
    void pagesGiveEachRunOnceThoughAllEndedAtOneInstant() {
        var now = Instant.now().truncatedTo(ChronoUnit.MICROS);
        try (var office = new Office(data)) {
            IntStream.range(0, 7).forEach(n -> office.engine.runs().writeSoon(entry("run_" + n, now, "")));
            var seen = new ArrayList<String>();
            Optional<String> cursor = Optional.empty();
            do {
                var page = office.engine.runs().list(RunFilter.of(SHOP), cursor, 3);
                page.items().forEach(run -> seen.add(run.runId()));
                cursor = page.next();
            } while (cursor.isPresent());
            assertThat(seen).containsExactly("run_6", "run_5", "run_4", "run_3", "run_2", "run_1", "run_0");
            assertThatThrownBy(() -> office.engine.runs().list(RunFilter.ALL, Optional.of("YWZ0ZXI6eA"), 3))
                    .hasMessageContaining("cursor");
        }
    }

    @Test
    void aRecordKeepsTheRetentionOfItsWriterAndUsageOutlivesIt() {
        var old = Instant.now().minus(Duration.ofDays(40)).truncatedTo(ChronoUnit.MICROS);
        try (var patient = new Office(data, "run-retention", "90d")) {
            var _ = patient.engine.runs().writeSoon(entry("run_kept", old, ""));
        }
        try (var usual = new Office(data);
                var store = Storage.store(data)) {
            var _ = usual.engine.runs().writeSoon(entry("run_expired", old, ""));
            assertThat(usual.runs(SHOP)).extracting(RunSummary::runId).containsExactly("run_kept");
            List<String> rows = store.read(handle ->
                    handle.select("SELECT id FROM runs").mapTo(String.class).list());
            assertThat(rows).containsExactly("run_kept");
            assertThat(usual.engine.runs().prune(RunFilter.ALL, Duration.ofDays(41)))
                    .isZero();
            assertThat(usual.engine.runs().prune(RunFilter.ALL, Duration.ofDays(39)))
                    .isOne();
            assertThat(usual.usage("shop").runs()).isEqualTo(2);
        }
    }

    @Test
    void anAccountsOldestRecordsMakeWayAndNobodyElses() {
        try (var office = new Office(data, "run-record-size", "35KiB")) {
            office.call(Caller.LOCAL, CODE_SANDBOX, bash("true"));
            var start = Instant.now().truncatedTo(ChronoUnit.MICROS);
            IntStream.range(0, 500)
                    .forEach(n ->
                            office.engine.runs().writeSoon(entry("run_" + n, start.plusMillis(n), "x".repeat(10_000))));
            assertThat(office.runs(SHOP))
                    .extracting(RunSummary::runId)
                    .containsExactly("run_499", "run_498", "run_497");
            assertThat(office.runs(Caller.LOCAL)).hasSize(1);
            assertThat(office.usage("shop").runs()).isEqualTo(500);
        }
    }

    @Test
    void longOutputIsCutOnACharacterAndMarked() {
        try (var office = new Office(data, "recorded-output", "5")) {
            var content = office.show(SHOP, office.call(SHOP, CODE_SANDBOX, bash("echo ééé")))
                    .content();
            assertThat(content)
                    .extracting(RunContent::stdout, RunContent::stdoutTruncated, RunContent::abridged)
                    .containsExactly("éé", false, true);
        }
    }

    @Test
    void anOperatorCanKeepNoCodeOrOutput() throws Exception {
        try (var office = new Office(data, "record-content", "off")) {
            var reply = office.call(
                    SHOP,
                    CODE_SANDBOX,
                    bash("echo private-words; private-words").put("attest", true));
            assertThat(office.show(SHOP, reply).content().code()).isNull();
            assertThat(office.diskHas(reply.path("run_id").asText())).isTrue();
            assertThat(office.diskHas("private-words")).isFalse();
        }
    }

    @Test
    void erasureLeavesNoCodeOutputOrReplyAndBreaksNoChain() throws Exception {
        try (var office = new Office(data)) {
            var write = bash("echo of-the-project | tee a").put("attest", true);
            office.once(ToolCall.by(SHOP), "k", CODE_EXECUTE, write);
            office.once(
                    ToolCall.by(SHOP),
                    "cell",
                    ToolNames.PYTHON,
                    Json.object().put("code", "'of-the-project'").put("mode", "full"));
            office.call(SHOP, CODE_EXECUTE, bash("echo of-another").put("project", "another"));
            office.once(
                    ToolCall.by(ANN),
                    "k",
                    CODE_SANDBOX,
                    bash("echo of-the-user").put("attest", true));
            office.call(ANN, CODE_SANDBOX, bash("echo of-the-user"));
            assertThat(office.diskHas("of-the-project") && office.diskHas("user-1"))
                    .isTrue();

            office.engine.eraseUser("shop", "user-1");
            office.engine.eraseProject(SHOP, "default");

            assertThat(office.runs(SHOP)).extracting(RunSummary::project).containsExactly("another");
            assertThat(office.runs(ANN)).isEmpty();
            for (String trace : List.of("of-the-project", "of-the-user", "user-1")) {
                assertThat(office.diskHas(trace)).as(trace).isFalse();
            }
            assertThatThrownBy(() -> office.once(ToolCall.by(SHOP), "k", CODE_EXECUTE, write))
                    .hasMessageContaining("no longer kept");
            office.call(SHOP, CODE_SANDBOX, bash("true").put("attest", true));
            assertThat(office.engine.receipts().page(SHOP, 0, 10).attestations())
                    .hasSize(3);
            assertThat(office.chainFaults()).isEmpty();
            assertThat(office.usage("shop"))
                    .extracting(UsageReport.Line::runs, UsageReport.Line::attestedRuns)
                    .containsExactly(6L, 3L);
        }
    }

    @Test
    void callsThatAreUnderWayInAnotherEnginePutNothingBackAfterAnErasure() throws Exception {
        try (var office = new Office(data, "concurrency", "8");
                var other = new Office(data);
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Function<String, ObjectNode> held =
                    then -> bash("echo of-the-past; (exec -a " + data + " sleep 29); " + then);
            var tools = office.engine.tools();
            var signed = threads.submit(
                    () -> tools.call(CODE_SANDBOX, held.apply("true").put("attest", true), ToolCall.by(ANN)));
            var idle = threads.submit(() -> tools.call(CODE_EXECUTE, held.apply("true"), ToolCall.by(ANN)));
            var writing = threads.submit(
                    () -> tools.call(CODE_EXECUTE, held.apply("echo of-the-past > a"), ToolCall.by(SHOP)));
            var keyed = threads.submit(() -> office.once(ToolCall.by(SHOP), "k", CODE_EXECUTE, held.apply("true")));
            Supplier<List<ProcessHandle>> sleepers = () -> ProcessHandle.current()
                    .descendants()
                    .filter(each -> Processes.read(each, "cmdline").startsWith(data.toString()))
                    .toList();
            Await.until("all four wait", () -> sleepers.get().size() == 4);

            other.engine.eraseUser("shop", "user-1");
            other.engine.eraseProject(SHOP, "default");
            sleepers.get().forEach(ProcessHandle::destroyForcibly);

            assertThat(signed.get().toJson().has("attestation")).isTrue();
            assertThat(idle.get().toJson().path("files")).isEmpty();
            assertThatThrownBy(writing::get).hasMessageContaining("was erased");
            assertThat(keyed.get().replayed()).isFalse();
            assertThat(office.usage("shop").runs()).isEqualTo(4);
            assertThat(office.listed(ANN)).isEmpty();
            assertThat(office.diskHas("of-the-past") || office.diskHas("user-1"))
                    .isFalse();
            office.call(ANN, CODE_EXECUTE, bash("echo new > a"));
            assertThat(office.runs(ANN)).hasSize(1);
        }
    }

    @Test
    void usageIsExactAndCountsARunWhoseFilesWereRefused() {
        try (var office = new Office(data, "attested-price", "0.1", "quota", "10")) {
            long cpu = IntStream.range(0, 3)
                    .mapToLong(_ -> office.call(
                                    ANN,
                                    CODE_SANDBOX,
                                    bash("seq 100000 | wc -l").put("attest", true))
                            .path("cpu_ms")
                            .asLong())
                    .sum();
            assertThat(office.usage("shop")).isEqualTo(new UsageReport.Line("shop", 3, cpu, 3, new BigDecimal("0.3")));

            assertThatThrownBy(() -> office.call(
                            SHOP, CODE_EXECUTE, bash("seq 100 > big").put("attest", true)))
                    .hasMessageContaining("quota");
            assertThat(office.usage("shop"))
                    .extracting(UsageReport.Line::runs, UsageReport.Line::attestedRuns)
                    .containsExactly(4L, 3L);
            assertThat(office.engine.receipts().page(SHOP, 0, 10).attestations())
                    .hasSize(3);
        }
    }

    @Test
    void aPeriodCountsBothItsEndsInUtc() {
        try (var office = new Office(data)) {
            for (String time : List.of(
                    "2020-01-31T23:59:59Z", "2020-02-01T00:00:00Z", "2020-02-29T23:59:59Z", "2020-03-01T00:00:00Z")) {
                var _ = office.engine.runs().writeSoon(entry(time, Instant.parse(time), ""));
            }
            var february = Period.parse(Optional.of("2020-02"), Optional.of("2020-02"));
            assertThat(office.engine.runs().usage(Optional.empty(), february).accounts())
                    .extracting(UsageReport.Line::runs)
                    .containsExactly(2L);
        }
        assertThatThrownBy(() -> Period.parse(Optional.of("2020-02-30"), Optional.empty()))
                .hasMessageContaining("since cannot be");
        assertThatThrownBy(() -> Period.parse(Optional.of("2020-03"), Optional.of("2020-02-01")))
                .hasMessageContaining("later");
    }

    @Test
    void entriesWaitOutAFailingStoreWithinABoundAndTheirRunsSaySo() {
        var failing = new AtomicBoolean(true);
        var written = new CopyOnWriteArrayList<String>();
        var outbox = new Outbox(entries -> {
            if (failing.get()) {
                throw new BelljarException(ErrorCode.UNAVAILABLE, "The disk is full.");
            }
            entries.forEach(entry -> written.add(entry.summary().runId()));
        });
        String large = "x".repeat(3 << 20);
        var _ = outbox.add(entry("first", Instant.now(), large));
        assertThatThrownBy(outbox::flush).hasMessage("The disk is full.");
        assertThat(outbox.add(entry("second", Instant.now(), large)).orElseThrow())
                .contains("just now", "disk is full");
        assertThat(outbox.add(entry("third", Instant.now(), "")).orElseThrow()).contains("missing from the record");
        failing.set(false);
        outbox.close();
        assertThat(written).containsExactly("first", "second");
    }

    static RunEntry entry(String id, Instant ended, String stdout) {
        return new RunEntry(
                new RunSummary(
                        id,
                        ended.toString(),
                        "shop",
                        null,
                        CODE_SANDBOX,
                        "bash",
                        null,
                        0,
                        "exit",
                        1,
                        1L,
                        null,
                        "host",
                        "native",
                        0,
                        false),
                new RunContent("", stdout, "", null, false, false, false, null, List.of(), List.of(), false, null),
                Optional.empty(),
                Optional.empty(),
                ended);
    }
}
