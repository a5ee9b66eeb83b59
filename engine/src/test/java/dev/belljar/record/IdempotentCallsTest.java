package dev.belljar.record;

import static dev.belljar.record.Office.ANN;
import static dev.belljar.record.Office.SHOP;
import static dev.belljar.record.Office.bash;
import static dev.belljar.tool.api.ToolNames.CODE_EXECUTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import dev.belljar.testing.OnEveryStorage;
import dev.belljar.testing.Storage;
import dev.belljar.tool.api.DraftReplies;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IdempotentCallsTest extends OnEveryStorage {
    private static final ObjectNode APPEND =
            bash("echo $RANDOM >> log; echo done").put("attest", true);
    private static final ObjectNode WRITE = Json.object().put("path", "a").put("content", "x");

    @Test
    void retriesAtTheSameTimeInTwoEnginesRunOnce() throws Exception {
        try (var one = new Office(data);
                var two = new Office(data);
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var calls = IntStream.range(0, 8)
                    .mapToObj(n -> threads.submit(
                            () -> (n % 2 == 0 ? one : two).once(ToolCall.by(SHOP), "k", CODE_EXECUTE, APPEND)))
                    .toList();
            var outcomes = new ArrayList<IdempotentCalls.Outcome>();
            for (var call : calls) {
                outcomes.add(call.get());
            }
            assertThat(outcomes).filteredOn(outcome -> !outcome.replayed()).hasSize(1);
            assertThat(outcomes.stream()
                            .map(outcome -> outcome.reply().toString())
                            .distinct())
                    .hasSize(1);
            assertThat(one.versions(SHOP, "log")).isOne();
            assertThat(one.usage("shop"))
                    .extracting(UsageReport.Line::runs, UsageReport.Line::attestedRuns)
                    .containsExactly(1L, 1L);
        }
    }

    @Test
    void aKeyBelongsToOneCallerAndOneRequestInAnyOrderOfFields() {
        try (var office = new Office(data)) {
            office.once(ToolCall.by(SHOP), "k", ToolNames.FILE_WRITE, WRITE);
            var reordered =
                    Json.object().put("content", "x").putNull("encoding").put("path", "a");
            assertThat(office.once(ToolCall.by(SHOP), "k", ToolNames.FILE_WRITE, reordered)
                            .replayed())
                    .isTrue();
            assertThat(office.once(ToolCall.by(ANN), "k", ToolNames.FILE_WRITE, WRITE)
                            .replayed())
                    .isFalse();
            assertThatThrownBy(() -> office.once(
                            ToolCall.by(SHOP),
                            "k",
                            ToolNames.FILE_WRITE,
                            WRITE.deepCopy().put("content", "y")))
                    .hasMessageContaining("different request");
            for (String key : List.of("", "é", "k".repeat(256))) {
                assertThatThrownBy(() -> office.once(ToolCall.by(SHOP), key, ToolNames.FILE_WRITE, WRITE))
                        .hasMessageContaining("1 to 255");
            }
            assertThat(office.versions(SHOP, "a")).isOne();
        }
    }

    @Test
    void onlyALongReplyNeedsAPlaceInTheQueueToBeReplayed() {
        try (var office = new Office(data, "concurrency", "1", "queue", "0")) {
            var flood = bash("head -c 100k /dev/zero");
            var first = office.once(ToolCall.by(SHOP), "long", CODE_EXECUTE, flood);
            office.once(ToolCall.by(SHOP), "short", CODE_EXECUTE, APPEND);
            try (var _ = office.engine.admission().acquire("other", new Cancellation())) {
                assertThat(office.once(ToolCall.by(SHOP), "short", CODE_EXECUTE, APPEND)
                                .replayed())
                        .isTrue();
                assertThatThrownBy(() -> office.once(ToolCall.by(SHOP), "long", CODE_EXECUTE, flood))
                        .hasMessageContaining("busy");
            }
            assertThat(office.once(ToolCall.by(SHOP), "long", CODE_EXECUTE, flood)
                            .reply())
                    .hasToString(first.reply().toString());
        }
    }

    @Test
    void aRefusedOrCancelledCallLeavesItsKeyFree() {
        try (var office = new Office(data)) {
            var read = Json.object().put("path", "a");
            assertThatThrownBy(() -> office.once(ToolCall.by(SHOP), "r", ToolNames.FILE_READ, read))
                    .hasMessageContaining("no file");
            var wait = bash("echo up; test -e a || sleep 30").put("attest", true);
            var stop = new Cancellation();
            var cancelled = office.once(new ToolCall(SHOP, (_, _) -> stop.cancel(), stop), "c", CODE_EXECUTE, wait);
            assertThat(cancelled.reply().path("ended_by").asText()).isEqualTo("cancel");

            office.call(SHOP, ToolNames.FILE_WRITE, WRITE);
            assertThat(office.once(ToolCall.by(SHOP), "r", ToolNames.FILE_READ, read)
                            .reply()
                            .path("content")
                            .asText())
                    .isEqualTo("x");
            assertThat(office.once(ToolCall.by(SHOP), "c", CODE_EXECUTE, wait)
                            .reply()
                            .path("ended_by")
                            .asText())
                    .isEqualTo("exit");
        }
    }

    @Test
    void aCallThatIsLostAfterItsCommitIsNotRunAgain() {
        try (var office = new Office(data)) {
            OutputListener dying = (_, _) -> {
                awaitReceipt(office);
                throw new IllegalStateException("lost");
            };
            assertThatThrownBy(
                            () -> office.once(new ToolCall(SHOP, dying, new Cancellation()), "k", CODE_EXECUTE, APPEND))
                    .hasMessage("lost");

            var retry = office.once(ToolCall.by(SHOP), "k", CODE_EXECUTE, APPEND);
            assertThat(retry.replayed()).isTrue();
            assertThat(retry.reply().path("warnings").toString()).contains("may lack pictures");
            assertThat(office.versions(SHOP, "log")).isOne();
            var whole = office.call(SHOP, CODE_EXECUTE, APPEND);
            assertThat(retry.reply().fieldNames()).toIterable().containsExactlyInAnyOrderElementsOf(whole::fieldNames);
        }
    }

    @Test
    void aWriteThatIsLostAfterItsCommitIsNotMadeAgain() {
        try (var office = new Office(data)) {
            var retries = office.engine.retries();
            assertThatThrownBy(() -> retries.once(SHOP, "k", WRITE, new Cancellation(), claim -> {
                        write(office, claim);
                        throw new IllegalStateException("lost");
                    }))
                    .hasMessage("lost");
            var retry = retries.once(SHOP, "k", WRITE, new Cancellation(), claim -> write(office, claim));
            assertThat(retry.reply().path("version").asInt()).isOne();
            assertThat(office.versions(SHOP, "a")).isOne();
        }
    }

    @Test
    void aStalledCallWhoseKeyWasTakenOverChangesNothing() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            var retries = office.engine.retries();
            assertThatThrownBy(() -> retries.once(SHOP, "k", WRITE, new Cancellation(), stalled -> {
                        var _ = store.transaction(
                                handle -> handle.execute("UPDATE idempotency_keys SET held_until = 0, owner = ''"));
                        retries.once(SHOP, "k", WRITE, new Cancellation(), claim -> write(office, claim));
                        return write(office, stalled);
                    }))
                    .hasMessageContaining("lost its Idempotency-Key");
            assertThat(office.versions(SHOP, "a")).isOne();
            assertThat(retries.once(SHOP, "k", WRITE, new Cancellation(), claim -> write(office, claim))
                            .replayed())
                    .isTrue();
        }
    }

    @Test
    void aCellThatEndsWhileTheDatabaseFailsRunsOnce() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            var cell = Json.object()
                    .put("code", "import sys; sys.x = getattr(sys, 'x', 0) + 1; print(sys.x)")
                    .put("mode", "full");
            var first = office.engine.retries().once(SHOP, "k", cell, new Cancellation(), _ -> {
                cutOff(store);
                return office.call(SHOP, ToolNames.PYTHON, cell);
            });
            assertThat(first.reply().path("warnings").toString()).contains("Idempotency-Key");
            comeBack(store);

            var retry = office.engine
                    .retries()
                    .once(SHOP, "k", cell, new Cancellation(), _ -> office.call(SHOP, ToolNames.PYTHON, cell));
            assertThat(retry.reply().path("stdout").asText()).isEqualTo("1\n");
            assertThat(retry.replayed()).isTrue();
        }
    }

    @Test
    void aLapsedHoldStillCountsWhereItsCallIsRunning() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            var retries = office.engine.retries();
            var impatient = new Cancellation();
            impatient.cancel();
            retries.once(SHOP, "k", WRITE, new Cancellation(), _ -> {
                var _ = store.transaction(handle -> handle.execute("UPDATE idempotency_keys SET held_until = 0"));
                assertThatThrownBy(() -> retries.once(SHOP, "k", WRITE, impatient, _ -> Json.object()))
                        .hasMessageContaining("still running");
                return Json.object();
            });
        }
    }

    @Test
    void aReplyThatWaitsForTheDatabaseIsLostToAnErasureOrIfItIsTooLong() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            byte[] noise = new byte[7 << 20];
            new Random(1).nextBytes(noise);
            for (String key : List.of("erased", "long")) {
                Supplier<IdempotentCalls.Outcome> call =
                        () -> office.engine.retries().once(SHOP, key, WRITE, new Cancellation(), claim -> {
                            claim.concerns(office.engine.projects().open(SHOP, key));
                            cutOff(store);
                            return Json.object().put("x", key.equals("long") ? noise : new byte[1]);
                        });
                assertThat(call.get().replayed()).isFalse();
                comeBack(store);
                office.engine.eraseProject(SHOP, "erased");
                assertThatThrownBy(call::get).hasMessageContaining("no longer kept");
            }
        }
    }

    @Test
    void aLongCallKeepsItsKey() {
        try (var office = new Office(data);
                var store = Storage.store(data)) {
            Supplier<Long> heldUntil =
                    () -> store.read(handle -> handle.select("SELECT held_until FROM idempotency_keys")
                            .mapTo(Long.class)
                            .one());
            var outcome = office.engine.retries().once(SHOP, "k", WRITE, new Cancellation(), _ -> {
                long first = heldUntil.get();
                await("the hold is renewed", () -> heldUntil.get() > first);
                return Json.object().put("gained", heldUntil.get() - first);
            });
            assertThat(outcome.reply().path("gained").asLong()).isPositive();
        }
    }

    @Test
    void oldRepliesMakeWayButTheirKeysHoldUntilTheyExpire() {
        try (var office = new Office(data, "idempotency-size", "1KiB", "idempotency-keys", "3");
                var store = Storage.store(data)) {
            Function<String, IdempotentCalls.Outcome> call = key -> office.engine
                    .retries()
                    .once(
                            SHOP,
                            key,
                            WRITE,
                            new Cancellation(),
                            _ -> Json.object().put("x", "x".repeat(400)));
            assertThat(Stream.of("a", "b", "c").map(call)).noneMatch(IdempotentCalls.Outcome::replayed);
            assertThatThrownBy(() -> call.apply("a")).hasMessageContaining("no longer kept");
            assertThat(call.apply("c").replayed()).isTrue();
            assertThatThrownBy(() -> call.apply("d")).hasMessageContaining("idempotency-keys");

            var _ = store.transaction(handle -> handle.execute("UPDATE idempotency_keys SET expires_at = 0"));
            assertThat(Stream.of("a", "d", "e").map(call)).noneMatch(IdempotentCalls.Outcome::replayed);
            assertThat(call.apply("e").replayed()).isTrue();
        }
    }

    /** From now on nothing can be stored for a key. */
    private static void cutOff(Store store) {
        var _ = store.transaction(handle -> handle.execute("ALTER TABLE idempotency_keys RENAME TO away"));
    }

    /** As after an outage that outlasted every hold. */
    private static void comeBack(Store store) {
        var _ = store.transaction(handle -> handle.execute("UPDATE away SET held_until = 0")
                + handle.execute("ALTER TABLE away RENAME TO idempotency_keys"));
    }

    private static JsonNode write(Office office, IdempotencyClaim claim) {
        var project = DraftReplies.keptFor(claim, office.engine.projects().open(SHOP, "default"));
        try {
            return WrittenReply.of(project.write(ProjectPath.parse("a"), InputStream.nullInputStream()))
                    .toJson();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void awaitReceipt(Office office) {
        await(
                "the run is committed",
                () -> !office.engine.receipts().page(SHOP, 0, 1).attestations().isEmpty());
    }

    private static void await(String what, Callable<Boolean> condition) {
        try {
            Await.until(what, condition);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}
