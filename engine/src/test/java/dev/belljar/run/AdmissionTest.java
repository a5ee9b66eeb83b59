package dev.belljar.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.testing.Await;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class AdmissionTest {
    private final Admission admission = new Admission(1, 2);
    private final List<String> events = new CopyOnWriteArrayList<>();

    @Test
    void callsWaitInOrderAndAFullQueueAnswersBusy() throws Exception {
        var running = admission.acquire(new Cancellation());
        queue("first", new Cancellation());
        var last = queue("second", new Cancellation());
        assertThatThrownBy(() -> admission.acquire(new Cancellation()))
                .isInstanceOfSatisfying(
                        BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BUSY));
        assertThat(events).isEmpty();
        running.close();
        last.join();
        assertThat(events).containsExactly("first ran", "second ran");
    }

    @Test
    void aCancelledOrInterruptedCallGivesUpItsPlace() throws Exception {
        var running = admission.acquire(new Cancellation());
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

    private Thread queue(String name, Cancellation cancellation) throws Exception {
        var thread = Thread.ofPlatform().start(() -> {
            try (var _ = admission.acquire(cancellation)) {
                events.add(name + " ran");
            } catch (BelljarException e) {
                events.add(name + " left");
            }
        });
        Await.until(name + " waits", () -> thread.getState() == Thread.State.WAITING);
        return thread;
    }
}
