package dev.belljar.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.testing.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** On a made-up machine of 1,000 MiB. A name is an account, perhaps with a slash and a user, and then a label. */
class MemoryLedgerTest implements MemoryLedger.Machine {
    private static final long MIB = 1 << 20;

    private final List<Box> boxes = new CopyOnWriteArrayList<>();
    private final List<String> ended = new CopyOnWriteArrayList<>();
    private final AtomicLong cache = new AtomicLong();
    private final AtomicLong looks = new AtomicLong();
    private final MemoryLedger ledger = new MemoryLedger(this, Duration.ofHours(1));

    private final class Box {
        final MemoryLedger.Claim claim;
        volatile long mebibytes;

        Box(String name, long mebibytes) {
            this.mebibytes = mebibytes;
            this.claim = ledger.claim(caller(name), why -> {
                assertThat(why).contains("--total-memory");
                ended.add(name);
                end();
            });
            boxes.add(this);
            claim.meter(() -> this.mebibytes * MIB);
        }

        void end() {
            mebibytes = 0;
            claim.close();
        }
    }

    @Override
    public long totalMemory() {
        return 1000 * MIB;
    }

    @Override
    public boolean usesMoreThan(long bytes) {
        looks.incrementAndGet();
        return (cache.get() + boxes.stream().mapToLong(box -> box.mebibytes).sum()) * MIB > bytes;
    }

    @Override
    public boolean dropCaches() {
        return cache.getAndSet(0) > 0;
    }

    @AfterEach
    void endAll() {
        boxes.forEach(Box::end);
    }

    @Test
    void filesThatAreYetToComeCountAndARunWaitsForThoseBeforeIt() throws Exception {
        var first = ledger.claim(caller("a")).call(new Cancellation());
        assertThat(first.claim().tryReserve(400 * MIB)).isTrue();
        try (var second = ledger.claim(caller("a")).call(new Cancellation())) {
            assertThat(second.claim().tryReserve(400 * MIB)).isFalse();
            var waiting =
                    CompletableFuture.runAsync(() -> second.claim().reserve(400 * MIB, false, new Cancellation()));
            assertThat(fits("b", 300)).isTrue();
            assertThat(waiting).isNotDone();
            first.close();
            waiting.get();
        }
    }

    @Test
    void idleSandboxesStopAtTheirShareAndLeaveRoomForOthers() {
        var hog = new Box("a/greedy", 560);
        assertThat(fits("a/greedy", 0)).isFalse();
        assertThat(fits("a/next", 0)).isTrue();
        var _ = new Box("a/next", 190);
        try (var claim = ledger.claim(caller("a/third"))) {
            assertThatThrownBy(() -> claim.reserve(0, false, new Cancellation()))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BUSY));
        }
        assertThat(hog.claim.tryReserve(MIB))
                .as("a call to what is there already")
                .isTrue();
        assertThat(fits("b", 100)).isTrue();
        assertThat(ended).isEmpty();
    }

    @Test
    void oneSandboxMayPassItsShareButNotTheMachine() {
        assertThat(fits("a/user", 850)).isTrue();
        assertThatThrownBy(() -> fits("a", 950))
                .isInstanceOfSatisfying(
                        BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.TOO_LARGE));
    }

    @Test
    void cachesGoFirstAndThenWhatHasGrownPastItsShare() throws Exception {
        var _ = new Box("a small", 100);
        var large = new Box("a large", 400);
        cache.set(400);
        assertThat(fits("b", 100)).isTrue();
        assertThat(cache).hasValue(0);
        assertThat(ended).isEmpty();

        large.mebibytes = 800;
        large.claim.call(new Cancellation()).close();
        try (var claim = ledger.claim(caller("b"))) {
            claim.reserve(0, false, new Cancellation());
        }
        assertThat(ended).containsExactly("a large");
    }

    @Test
    void underPressureTheNewestCallOfTheLargestUserOfTheLargestAccountStops() throws Exception {
        var _ = new Box("b idle", 400);
        var older = new Box("a/greedy", 200).claim.call(new Cancellation());
        var growing = new Box("a/greedy", 100);
        var newer = growing.claim.call(new Cancellation());
        var modest = new Box("a/modest", 50).claim.call(new Cancellation());
        var quiet = new Box("c", 10).claim.call(new Cancellation());
        growing.mebibytes = 300;
        Await.until("one is stopped", newer.stop()::isCancelled);
        lookAgain();
        assertThat(List.of(older, newer, modest, quiet))
                .filteredOn(MemoryLedger.Call::wasEvicted)
                .containsExactly(newer);
        assertThat(ended).isEmpty();
    }

    @Test
    void smallCallsDoNotShieldTheSandboxThatHasTheMemory() throws Exception {
        var large = new Box("a large", 880);
        var small = new Box("a small", 15);
        assertThat(fits("a", 0)).isFalse();
        var smallCall = small.claim.call(new Cancellation());
        try (var call = large.claim.call(new Cancellation())) {
            assertThat(fits("b", 0)).isFalse();
            assertThat(call.wasEvicted()).isTrue();
            assertThat(ended).as("while its call is going").isEmpty();
        }
        Await.until("it has ended", () -> fits("b", 0));
        assertThat(ended).containsExactly("a large");
        assertThat(smallCall.wasEvicted()).isFalse();
    }

    @Test
    void aSandboxThatFreedItsMemoryAndGrowsAgainLosesOnlyItsCall() throws Exception {
        var _ = new Box("b", 100);
        var box = new Box("a", 780);
        assertThat(fits("a", 0)).isFalse();
        box.mebibytes = 10;
        try (var call = box.claim.call(new Cancellation())) {
            box.mebibytes = 860;
            Await.until("it is stopped", call::wasEvicted);
            box.mebibytes = 10;
        }
        lookAgain();
        assertThat(ended).isEmpty();
    }

    @Test
    void aUserWhoHasGrownPastTheAccountsShareDoesNotShutOutItsOtherUsers() throws Exception {
        var _ = new Box("a/greedy", 800);
        assertThat(fits("a/greedy", 0)).isFalse();
        assertThat(fits("a/next", 50)).isTrue();
        assertThat(ended).isEmpty();
        Await.until("room is made", () -> fits("a/next", 100));
        assertThat(ended).containsExactly("a/greedy");
    }

    @Test
    void aCallThatIsAloneIsLeftToTheKernel() throws Exception {
        var _ = new Box("a idle", 100);
        var call = new Box("a", 890).claim.call(new Cancellation());
        lookAgain();
        assertThat(call.wasEvicted()).isFalse();
        assertThat(ended).isEmpty();
    }

    @Test
    void manySmallSandboxesAreCountedAndOnlyTheOneThatGrowsEnds() throws Exception {
        var all = IntStream.range(0, 500).mapToObj(n -> new Box("a/" + n, 1)).toList();
        all.get(7).mebibytes = 480;
        Await.until("it has ended", () -> !ended.isEmpty());
        lookAgain();
        assertThat(ended).containsExactly("a/7");
    }

    private void lookAgain() throws Exception {
        long before = looks.get();
        Await.until("the ledger has looked again", () -> looks.get() > before + 6);
    }

    private boolean fits(String name, long mebibytes) {
        try (var claim = ledger.claim(caller(name))) {
            return claim.tryReserve(mebibytes * MIB);
        }
    }

    private static Caller caller(String name) {
        var parts = List.of(name.split(" ", 2)[0].split("/", 2));
        return new Caller(parts.getFirst(), parts.stream().skip(1).findFirst());
    }
}
