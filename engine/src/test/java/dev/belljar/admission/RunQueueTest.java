package dev.belljar.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.testing.Await;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RunQueueTest {
    private RunQueue queue = new RunQueue(1, 2);
    private final List<String> events = new CopyOnWriteArrayList<>();

    @Test
    void callsWaitInOrderAndAFullQueueAnswersBusy() throws Exception {
        var running = queue.acquire("", new Cancellation());
        queue("first", new Cancellation());
        var last = queue("second", new Cancellation());
        assertThatThrownBy(() -> queue.acquire("", new Cancellation()))
                .isInstanceOfSatisfying(
                        BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BUSY));
        assertThat(events).isEmpty();
        running.close();
        last.join();
        assertThat(events).containsExactly("first ran", "second ran");
    }

    @Test
    void aCancelledOrInterruptedCallGivesUpItsPlace() throws Exception {
        var running = queue.acquire("", new Cancellation());
        var cancellation = new Cancellation();
        var cancelled = queue("cancelled", cancellation);
        var interrupted = queue("interrupted", new Cancellation());
        cancellation.cancel();
        cancelled.join();
        interrupted.interrupt();
        interrupted.join();
        var next = queue("next", new Cancellation());
        running.close();
        next.join();
        assertThat(events).containsExactly("cancelled left", "interrupted left", "next ran");
    }

    @Test
    void aQuietAccountGoesNextAndAFloodStillHasItsTurns() throws Exception {
        queue = new RunQueue(1, 10);
        var running = queue.acquire("flood", new Cancellation());
        queue("flood 1", "flood 2", "flood 3", "quiet 1", "quiet 2", "third 1");
        finish(running);
        assertThat(events)
                .containsExactly(
                        "quiet 1 ran", "third 1 ran", "flood 1 ran", "quiet 2 ran", "flood 2 ran", "flood 3 ran");
    }

    @Test
    void aFreePlaceGoesToTheAccountWithTheFewestRuns() throws Exception {
        queue = new RunQueue(3, 10, _ -> 3, new StartThrottle(3, Duration.ofHours(1)));
        var slow = List.of(queue.acquire("slow", new Cancellation()), queue.acquire("slow", new Cancellation()));
        var running = queue.acquire("quick", new Cancellation());
        queue("slow 1", "quick 1", "quick 2");
        running.close();
        Await.until("three have run", () -> events.size() == 3);
        assertThat(events).containsExactly("quick 1 ran", "quick 2 ran", "slow 1 ran");
        slow.forEach(Permit::close);
    }

    @Test
    void theLongestQueueGivesWayAndOnlyToAShorterOne() throws Exception {
        queue = new RunQueue(1, 3);
        var running = queue.acquire("flood", new Cancellation());
        queue("flood 1", "flood 2", "flood 3", "quiet 1");
        Await.until("one is shed", () -> events.contains("flood 3 left"));
        assertThatThrownBy(() -> queue.acquire("flood", new Cancellation())).hasMessageContaining("queue of 3 is full");
        assertThat(queue.waiting()).isEqualTo(3);
        finish(running);
        assertThat(events).containsExactly("flood 3 left", "quiet 1 ran", "flood 1 ran", "flood 2 ran");
    }

    @Test
    void anAccountAtItsOwnLimitWaitsWhileOthersRun() throws Exception {
        var limit = new AtomicLong(1);
        queue = new RunQueue(4, 1, _ -> limit.get(), StartThrottle.ofThisMachine());
        var running = queue.acquire("small", new Cancellation());
        queue("small 1");
        queue.acquire("other", new Cancellation()).close();
        assertThat(events).isEmpty();

        limit.set(3);
        queue.acquire("small", new Cancellation()).close();
        Await.until("the raised limit lets it go", () -> events.contains("small 1 ran"));
        finish(running);
    }

    @Test
    void theLastPlaceIsForAnAccountThatHasNone() throws Exception {
        queue = new RunQueue(3, 9, _ -> 2, new StartThrottle(3, Duration.ofHours(1)));
        var held = List.of(queue.acquire("one", new Cancellation()), queue.acquire("two", new Cancellation()));
        queue("one 2", "two 2");
        queue.acquire("third", new Cancellation()).close();
        assertThat(events).isEmpty();
        held.getFirst().close();
        finish(held.getLast());
        assertThat(events).hasSize(2);
    }

    @Test
    void aPausedAccountKeepsItsPlacesAndHoldsUpNobody() throws Exception {
        var pause = queue.pause("deaf");
        queue("deaf 1");
        queue.acquire("other", new Cancellation()).close();
        assertThat(events).isEmpty();
        finish(pause);
        assertThat(events).containsExactly("deaf 1 ran");
    }

    @Test
    void anAccountStartsItsRunsOneByOneOnlyWhileAnotherIsAbout() throws Exception {
        queue = new RunQueue(3, 0, _ -> 3, new StartThrottle(1, Duration.ofHours(1)));
        var alone = List.of(queue.acquire("flood", new Cancellation()), queue.acquire("flood", new Cancellation()));
        alone.forEach(Permit::close);
        queue.acquire("quiet", new Cancellation()).close();

        var first = queue.acquire("flood", new Cancellation());
        queue("flood 2");
        queue.acquire("quiet", new Cancellation()).close();
        assertThat(events).isEmpty();

        // Calls that have a place need no room in the queue.
        queue("flood 3");
        assertThatThrownBy(() -> queue.acquire("flood", new Cancellation())).hasMessageContaining("is full");
        finish(first);
        assertThat(events).containsExactly("flood 2 ran", "flood 3 ran");
    }

    @Test
    void anAccountFloodsOnlyWhileItsCallsWaitAndAnotherIsAbout() throws Exception {
        queue = new RunQueue(1, 9);
        var running = queue.acquire("flood", new Cancellation());
        queue("flood 1");
        assertThat(queue.floods("flood")).isFalse();
        queue("quiet 1");
        assertThat(queue.floods("flood")).isTrue();
        finish(running);
        try (var _ = queue.acquire("quiet", new Cancellation())) {
            assertThat(queue.floods("quiet")).isFalse();
        }
    }

    @Test
    void patientCallsNeedNoRoomInTheQueueAndFollowTheirAccountsOthers() throws Exception {
        queue = new RunQueue(1, 2);
        var running = queue.acquire("batch", new Cancellation());
        queue("batch patient 1", "batch patient 2", "batch patient 3");
        var cancellation = new Cancellation();
        var cancelled = queue("batch patient 4", cancellation);
        queue("batch 1", "quiet 1");
        cancellation.cancel();
        cancelled.join();
        finish(running);
        assertThat(events)
                .containsExactly(
                        "batch patient 4 left",
                        "quiet 1 ran",
                        "batch 1 ran",
                        "batch patient 1 ran",
                        "batch patient 2 ran",
                        "batch patient 3 ran");
    }

    @Test
    void patientCallsLeaveAPlaceFree() throws Exception {
        queue = new RunQueue(RunQueue.concurrencyFor(4), 0, _ -> 9, new StartThrottle(9, Duration.ofHours(1)));
        var held = Stream.generate(() -> queue.acquire("batch", true, new Cancellation()))
                .limit(4)
                .toList();
        queue("batch patient 5");
        queue.acquire("quiet", new Cancellation()).close();
        assertThat(events).isEmpty();
        held.stream().skip(1).forEach(Permit::close);
        finish(held.getFirst());
        assertThat(events).containsExactly("batch patient 5 ran");
    }

    private void finish(Permit last) throws Exception {
        last.close();
        Await.until("all have run", () -> queue.running() + queue.waiting() == 0);
        assertThat(queue).extracting("lanes").isEqualTo(Map.of());
    }

    /** Each name begins with its account. */
    private void queue(String... names) throws Exception {
        for (String name : names) {
            queue(name, new Cancellation());
        }
    }

    private Thread queue(String name, Cancellation cancellation) throws Exception {
        var thread = Thread.ofPlatform().start(() -> {
            String account = name.contains(" ") ? name.split(" ", 2)[0] : "";
            try (var _ = name.contains("patient")
                    ? queue.acquire(account, true, cancellation)
                    : queue.acquire(account, cancellation)) {
                events.add(name + " ran");
            } catch (BelljarException e) {
                events.add(name + " left");
            }
        });
        Await.until(name + " waits", () -> thread.getState() == Thread.State.WAITING);
        return thread;
    }
}
