package dev.belljar.approval;

import static dev.belljar.approval.Desk.python;
import static dev.belljar.approval.Desk.shell;
import static dev.belljar.approval.Desk.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.store.Store;
import dev.belljar.testing.OnEveryStorage;
import dev.belljar.testing.Storage;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApprovalsTest extends OnEveryStorage {
    @Test
    void anApprovalCoversTheSameCallInAnySpellingAndNoOther() {
        try (var desk = new Desk(Desk.in(data))) {
            desk.call(shell("mkdir sub; touch sub/a"), ToolCall.by(Caller.LOCAL).typed());
            var asked = shell("echo yes").put("timeout", 20).put("input_files", "sub");
            String id = desk.request(asked);
            assertThat(desk.refusal(with(id, asked))).hasMessageContainingAll("Nobody has answered", id);
            assertThat(desk.request(with("", asked))).isEqualTo(id);
            desk.approvals.approve(Approver.OPERATOR, id, false);

            for (ObjectNode other : List.of(
                    with(id, asked).put("command", "echo yes "),
                    with(id, asked).put("timeout", 21),
                    with(id, asked).put("project", "another"),
                    with(id, asked).put("working_directory", "sub"),
                    with(id, asked).putNull("input_files"),
                    with(id, python("echo yes").put("timeout", 20).put("input_files", "sub")))) {
                assertThat(desk.refusal(other)).hasMessageContaining("a different call");
            }

            var respelt = with(id, shell("echo yes"))
                    .put("timeout_seconds", "20.0")
                    .put("project", "default")
                    .putNull("working_directory");
            respelt.putArray("input_files").add("/work/sub");
            assertThat(desk.call(respelt).path("stdout").asText()).isEqualTo("yes\n");
            assertThat(desk.refusal(respelt)).hasMessageContaining("has been used");
            assertThatThrownBy(() -> desk.approvals.approve(Approver.OPERATOR, id, false))
                    .hasMessageContaining("has been used");
        }
    }

    @Test
    void nobodyIsAskedAboutACallThatCouldNotRun() {
        try (var desk = new Desk(Desk.in(data).with(Options.ALLOW_FULL_MODE, "off"))) {
            for (ObjectNode wrong : List.of(
                    shell("true").put("timeout", 0),
                    shell("true").put("colour", "red"),
                    shell("true").put("project", "a/b"),
                    shell("true").put("working_directory", "absent"),
                    python("1").put("session_id", "a\nb"),
                    python("1").put("mode", "full"))) {
                assertThat(desk.refusal(wrong).code()).isNotEqualTo(ErrorCode.CONFIRMATION_REQUIRED);
            }
            assertThat(desk.pending()).isEmpty();
        }
    }

    @Test
    void theSameProjectMustBeTheSameFolder(@TempDir Path seen, @TempDir Path other) throws IOException {
        try (var here = new Desk(Desk.in(data).with(Options.PROJECT, seen.toString()));
                var there = new Desk(Desk.in(data).with(Options.PROJECT, other.toString()))) {
            assertThat(here.approvals
                            .pending(Approver.OPERATOR, here.request(shell("touch a")))
                            .proposal()
                            .shown())
                    .contains("folder: \"" + seen.toRealPath() + "\"");
            var full = here.approved(python("open('a', 'w')").put("mode", "full"), false);
            var touch = here.approved(shell("touch a"), false);

            assertThat(there.refusal(full)).hasMessageContaining("a different call");
            assertThat(there.refusal(touch)).hasMessageContaining("a different call");
            here.call(touch);
            assertThat(Files.exists(seen.resolve("a"))).isTrue();
            assertThat(other).isEmptyDirectory();
        }
    }

    @Test
    void aDenialIsFinalAndTakesBackAnUnusedYes() {
        try (var desk = new Desk(Desk.in(data))) {
            var call = desk.approved(shell("true"), false);
            String id = call.path("approval_id").asText();
            desk.approvals.deny(Approver.OPERATOR, id);

            assertThatThrownBy(() -> desk.approvals.approve(Approver.OPERATOR, id, false))
                    .hasMessageContaining("was denied");
            assertThat(desk.refusal(call).code()).isEqualTo(ErrorCode.FORBIDDEN);
            assertThat(desk.refusal(call)).hasMessageContaining("Do not repeat it");
            assertThat(desk.pending()).isEmpty();
        }
    }

    @Test
    void approvalsExpireAndOldOnesGo() throws InterruptedException {
        try (var desk = new Desk(Desk.in(data).with(Options.APPROVAL_TIMEOUT, "1s"));
                var store = Storage.store(data)) {
            String unanswered = desk.request(shell("echo secret"));
            var approved = desk.approved(shell("true"), false);
            var proposal = desk.approvals.pending(Approver.OPERATOR, unanswered).proposal();
            String question = desk.approvals.pose(proposal);
            Thread.sleep(1100);

            assertThat(desk.pending()).isEmpty();
            assertThat(desk.approvals.settle(question, proposal)).isFalse();
            assertThatThrownBy(() -> desk.approvals.approve(Approver.OPERATOR, unanswered, false))
                    .hasMessageContaining("has expired");
            assertThat(desk.refusal(approved)).hasMessageContaining("has expired");
            assertThat(codes(store)).containsExactlyInAnyOrder("", "", "", "true");

            var _ = store.transaction(
                    handle -> handle.execute("UPDATE approvals SET expires_at = expires_at - 3700000"));
            desk.request(shell("later"));
            assertThat(codes(store)).containsExactly("later");
        }
    }

    @Test
    void codeWithANulWaitsLikeAnyOther() {
        try (var desk = new Desk(Desk.in(data))) {
            String code = "a\0b\uFFFF0\uFFFF\0\\0";
            String id = desk.request(shell(code));
            assertThat(desk.approvals.pending(Approver.OPERATOR, id).proposal().code())
                    .isEqualTo(code);
            assertThat(desk.refusal(with(id + "\0", shell(code)))).hasMessageContaining("You have no approval");
        }
    }

    @Test
    void waitingCallsAreBoundedInNumberAndSize() {
        try (var desk = new Desk(Desk.in(data).with(Options.MAX_APPROVALS, "3").with(Options.MAX_CODE, "2MiB"))) {
            var ids = List.of(desk.request(shell("a")), desk.request(shell("b")), desk.request(shell("c")));
            assertThat(desk.refusal(shell("d"))).hasMessageContaining("max-approvals");
            assertThat(desk.request(shell("a"))).isEqualTo(ids.getFirst());
            assertThatThrownBy(() -> desk.call(shell("d"), ToolCall.by(new Caller("other", Caller.LOCAL.user()))))
                    .isInstanceOf(ConfirmationRequired.class)
                    .hasMessageNotContaining(data.toString());

            ids.forEach(id -> desk.approvals.deny(Approver.OPERATOR, id));
            desk.request(shell("a".repeat(2 << 20)));
            desk.request(shell("b".repeat(2 << 20)));
            assertThat(desk.refusal(shell("d"))).hasMessageContaining("4 MiB");
        }
    }

    @Test
    void anApprovalIsGivenBackOnlyIfItsCodeDidNotRun() throws Exception {
        try (var desk = new Desk(Desk.in(data)
                .with(Options.CONCURRENCY, "1")
                .with(Options.QUEUE, "0")
                .with(Options.QUOTA, "1"))) {
            var started = new CountDownLatch(1);
            var stop = new Cancellation();
            var holder = CompletableFuture.runAsync(
                    () -> desk.call(
                            shell("echo; sleep 20"),
                            new ToolCall(Caller.LOCAL, (_, _) -> started.countDown(), stop).typed()),
                    Thread::startVirtualThread);
            started.await();
            var call = desk.approved(shell("echo too much > a"), false);
            assertThat(desk.refusal(call).code()).isEqualTo(ErrorCode.BUSY);
            stop.cancel();
            holder.get();

            assertThat(desk.refusal(call).code()).isEqualTo(ErrorCode.QUOTA_EXCEEDED);
            assertThat(desk.refusal(call)).hasMessageContaining("has been used");
        }
    }

    @Test
    void withConfirmationOffNothingIsAskedOrDescribed() {
        try (var asking = new Desk(Desk.in(data));
                var off = new Desk(Desk.in(data).with(Options.CONFIRM, "off"))) {
            assertThat(off.call(with("unknown", shell("echo yes")))
                            .path("stdout")
                            .asText())
                    .isEqualTo("yes\n");
            assertThat(off.jar.engine().tools().specs())
                    .noneMatch(tool -> tool.description().contains("approval_id"));
            assertThat(asking.jar.engine().tools().specs())
                    .filteredOn(tool -> tool.description().contains("approval_id"))
                    .map(tool -> tool.name())
                    .containsExactly(ToolNames.PYTHON, ToolNames.SHELL);
        }
    }

    private static List<String> codes(Store store) {
        return store.read(handle ->
                handle.select("SELECT code FROM approvals").mapTo(String.class).list());
    }
}
