package dev.belljar.approval;

import static dev.belljar.approval.Desk.python;
import static dev.belljar.approval.Desk.shell;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.testing.Await;
import dev.belljar.tool.api.ToolCall;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a yes covers in a Python session. */
class TrustTest {
    private Desk desk;

    @BeforeEach
    void open(@TempDir Path data) {
        desk = new Desk(Desk.in(data));
    }

    @AfterEach
    void close() {
        desk.close();
    }

    @Test
    void aYesForASessionCoversItsLaterCallsAndNothingElse() {
        desk.call(desk.approved(python("x = 1"), false));
        var denied = desk.approved(python("x = 0"), false);
        desk.approvals.deny(Approver.OPERATOR, denied.path("approval_id").asText());
        var first = desk.approved(python("x += 1"), true);
        desk.call(first);

        desk.call(first);
        assertThat(desk.refusal(denied)).hasMessageContaining("denied");
        assertThat(desk.call(python("x")).path("result").asText()).isEqualTo("3");
        for (ObjectNode other : List.of(
                python("x").put("session_id", "another"), python("x").put("persistent", false), shell("true"))) {
            desk.request(other);
        }
        for (var other : List.of(new Caller("other", Optional.empty()), new Caller("local", Optional.of("ann")))) {
            assertThatThrownBy(() -> desk.call(python("x"), ToolCall.by(other)))
                    .isInstanceOf(ConfirmationRequired.class);
        }

        desk.call(python("%close"));
        desk.request(python("1"));
        assertThat(desk.refusal(first)).hasMessageContaining("has been used");
    }

    @Test
    void aCallInNoSessionIsApprovedOnlyOnce() {
        for (ObjectNode call : List.of(shell("true"), python("1").put("persistent", false))) {
            String id = desk.request(call);
            assertThat(desk.approvals.approve(Approver.OPERATOR, id, true)).isEqualTo(Decision.ONCE);
            desk.call(Desk.with(id, call));
            desk.request(call);
            assertThatThrownBy(() ->
                            desk.call(call, ToolCall.by(Caller.LOCAL).confirmedBy(_ -> Optional.of(Decision.SESSION))))
                    .isInstanceOf(ConfirmationRequired.class);
        }
        desk.request(python("1"));
    }

    @Test
    void aCallThatWaitsBehindTheSessionsEndIsNotCovered() throws Exception {
        desk.call(desk.approved(python("import time"), true));
        var started = new CountDownLatch(1);
        var stop = new Cancellation();
        var first = new FutureTask<>(() -> desk.call(
                python("print(flush=True); time.sleep(20)"),
                new ToolCall(Caller.LOCAL, (_, _) -> started.countDown(), stop)));
        Thread.startVirtualThread(first);
        started.await();
        var closing = queued(python("%close"));
        var late = queued(python("ran = True"));
        stop.cancel();
        closing.get();

        assertThatThrownBy(late::get).hasMessageContaining("no longer holds");
        assertThat(desk.jar.engine().sessions().list(Caller.LOCAL)).isEmpty();
    }

    @Test
    void aCallThatWasShownAsRestrictedNeverRunsAsFull() {
        var upgrade = python("1").put("mode", "full");
        var approved = desk.approved(python("open('a', 'w')"), false);
        var slowToAnswer = ToolCall.by(Caller.LOCAL).confirmedBy(proposal -> {
            assertThat(proposal.shown()).contains("mode: \"restricted\"");
            desk.call(upgrade, ToolCall.by(Caller.LOCAL).typed());
            return Optional.of(Decision.ONCE);
        });

        assertThatThrownBy(() -> desk.call(python("open('a', 'w')"), slowToAnswer))
                .hasMessageContaining("no longer holds");
        assertThat(desk.refusal(approved)).hasMessageContaining("a different call");
    }

    @Test
    void aYesThatComesAfterACancelRunsNothingAndLeavesNothingWaiting() {
        for (var answer : List.of(Optional.of(Decision.SESSION), Optional.<Decision>empty())) {
            var cancellation = new Cancellation();
            var call = new ToolCall(Caller.LOCAL, OutputListener.NONE, cancellation).confirmedBy(_ -> {
                cancellation.cancel();
                return answer;
            });
            assertThatThrownBy(() -> desk.call(python("%help"), call)).hasMessageContaining("before it was confirmed");
        }
        assertThat(desk.pending()).isEmpty();
    }

    /** Returns once the call waits for its session's turn. */
    private FutureTask<ObjectNode> queued(ObjectNode arguments) throws Exception {
        var call = new FutureTask<>(() -> desk.call(arguments));
        var thread = Thread.startVirtualThread(call);
        Await.until(
                "the call waits",
                () -> thread.getState() == Thread.State.WAITING
                        && Arrays.toString(thread.getStackTrace()).contains("RunQueue.acquire"));
        return call;
    }
}
