package dev.belljar.session;

import static dev.belljar.session.Notebook.warnings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.code.PythonReply;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sessions among each other, and their ends. */
class SessionsTest {
    private static final Caller USER = new Caller("local", Optional.of("u1"));
    private static final Caller STRANGER = new Caller("second", Optional.empty());

    @TempDir
    Path data;

    @Test
    void aSessionIsPrivateToItsAccountAndUser() {
        try (var jar = new Jar(settings())) {
            var own = new Notebook(jar);
            own.run("x = 1");
            for (var other : List.of(USER, STRANGER)) {
                assertThat(jar.engine().sessions().list(other)).isEmpty();
                assertThatThrownBy(() -> jar.engine().sessions().close(other, own.id()))
                        .hasMessageContaining("no open session");
                assertThat(new Notebook(jar, other, own.id()).eval("y = 'x' in dir()"))
                        .isEqualTo("False");
            }
            assertThat(own.run("%vars").variables()).containsExactly("x");
        }
    }

    @Test
    void theCapRefusesAndEvictsNothing() {
        try (var jar = new Jar(settings().with(Options.MAX_SESSIONS, "2"))) {
            var first = new Notebook(jar);
            var third = new Notebook(jar);
            first.run("x = 1");
            assertThatThrownBy(() -> new Notebook(jar).run("1", "mode", "full", "input_files", "nowhere"))
                    .hasMessageContaining("nowhere");
            new Notebook(jar, USER, "second").run("1");
            assertThatThrownBy(() -> third.run("1"))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BUSY))
                    .hasMessageContaining("%close");
            assertThat(third.run("1", "persistent", false).result()).isEqualTo("1");
            assertThat(new Notebook(jar, STRANGER, "own").eval("1")).isEqualTo("1");
            assertThat(first.eval("x")).isEqualTo("1");

            assertThat(first.run("%close").state()).isEqualTo(State.LOST);
            assertThat(third.eval("1")).isEqualTo("1");
        }
    }

    @Test
    void aUserHasAShareOfTheSessionsAndTheAccountListsThemAll() {
        try (var jar = new Jar(settings().with(Options.MAX_SESSIONS, "4"))) {
            var greedy = new Caller("chat", Optional.of("greedy"));
            var next = new Caller("chat", Optional.of("next"));
            List.of("a", "b", "c").forEach(id -> new Notebook(jar, greedy, id).run("1"));
            assertThatThrownBy(() -> new Notebook(jar, greedy, "d").run("1"))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BUSY))
                    .hasMessageContaining("their share");
            assertThat(new Notebook(jar, next, "d").eval("1")).isEqualTo("1");

            var sessions = jar.engine().sessions();
            var account = new Caller("chat", Optional.empty());
            assertThat(sessions.list(account))
                    .extracting(SessionInfo::user)
                    .containsExactly("greedy", "greedy", "greedy", "next");
            assertThat(sessions.list(next)).hasSize(1);
            assertThat(sessions.list(Caller.LOCAL)).isEmpty();
            assertThat(sessions.find(account, "a")).isEmpty();
        }
    }

    @Test
    void theFirstCallAfterAnEndSaysWhyTheStateIsGone() throws Exception {
        try (var jar = new Jar(settings().with(Options.SESSION_IDLE, "2s"))) {
            var book = new Notebook(jar, Caller.LOCAL, "one");
            book.run("x = 1");
            book.run("%close");
            assertGone(book, "%close");
            Await.until(
                    "it has expired",
                    () -> jar.engine().sessions().list(Caller.LOCAL).isEmpty());
            assertGone(book, "idle for 2 seconds");
        }
        try (var restarted = new Jar(settings())) {
            assertGone(new Notebook(restarted, Caller.LOCAL, "one"), "has stopped");
        }
    }

    @Test
    void aLongCallIsNotIdleness() {
        try (var jar = new Jar(settings().with(Options.SESSION_IDLE, "2s"))) {
            var book = new Notebook(jar);
            book.run("import time; x = 1");
            book.run("time.sleep(2.5)");
            assertThat(book.eval("x")).isEqualTo("1");
        }
    }

    @Test
    void callsToOneSessionTakeTurns() throws Exception {
        try (var jar = new Jar(settings());
                var threads = Executors.newFixedThreadPool(16)) {
            var book = new Notebook(jar);
            book.run("import time; n = 0");
            var calls = IntStream.range(0, 48)
                    .<Callable<PythonReply>>mapToObj(
                            number -> () -> book.run("m = n; time.sleep(0.002); print(" + number + "); n = m + 1"));
            var replies = threads.invokeAll(calls.toList());
            for (int number = 0; number < replies.size(); number++) {
                assertThat(replies.get(number).get().work().run().stdout()).isEqualTo(number + "\n");
            }
            assertThat(book.eval("n")).isEqualTo("48");
        }
    }

    @Test
    void closingFromOutsideCancelsTheCallThatIsGoing() throws Exception {
        try (var jar = new Jar(settings())) {
            var book = new Notebook(jar);
            book.run("import time; x = 1");
            var started = new CountDownLatch(1);
            var call = new ToolCall(Caller.LOCAL, (_, _) -> started.countDown(), new Cancellation());
            var going = CompletableFuture.supplyAsync(
                    () -> book.run(call, "print(1, flush=True); time.sleep(50)", "timeout", 60));
            started.await();
            assertThat(jar.engine().sessions().list(Caller.LOCAL))
                    .singleElement()
                    .matches(SessionInfo::busy);

            jar.engine().sessions().close(Caller.LOCAL, book.id());
            assertThat(going.get().error().type()).isEqualTo("Cancelled");
            assertThat(going.get().error().message()).doesNotContain("rolled back");
            assertThat(going.get().state()).isEqualTo(State.LOST);
            assertThat(going.get().variables()).isEmpty();
            assertGone(book, "closed");
        }
    }

    @Test
    void theOperatorChoosesTheUsualModeOrForbidsFull() {
        try (var jar = new Jar(settings().with(Options.PYTHON_MODE, "full"))) {
            assertThat(new Notebook(jar).eval("import os; os.getcwd()")).isEqualTo("'/work'");
        }
        try (var jar = new Jar(settings().with(Options.ALLOW_FULL_MODE, "off"))) {
            for (boolean persistent : List.of(true, false)) {
                assertThatThrownBy(() -> new Notebook(jar).run("1", "mode", "full", "persistent", persistent))
                        .isInstanceOfSatisfying(
                                BelljarException.class,
                                e -> assertThat(e.code()).isEqualTo(ErrorCode.FORBIDDEN));
            }
        }
    }

    @Test
    void onlyASessionsOwnFolderIsToldThatItHasGone(@TempDir Path first, @TempDir Path second) {
        try (var jar = new Jar(settings().with(Options.PROJECT, first.toString()))) {
            new Notebook(jar, Caller.LOCAL, "default").run("x = 1");
        }
        try (var jar = new Jar(settings().with(Options.PROJECT, second.toString()))) {
            var reply = new Notebook(jar, Caller.LOCAL, "default").run("1");
            assertThat(reply.state()).isEqualTo(State.KEPT);
            assertThat(warnings(reply)).isEmpty();
        }
        try (var jar = new Jar(settings().with(Options.PROJECT, first.toString()))) {
            assertGone(new Notebook(jar, Caller.LOCAL, "default"), "stopped");
        }
    }

    private static void assertGone(Notebook book, String why) {
        var reply = book.run("x = 'x' in dir()");
        assertThat(reply.result()).isEqualTo("False");
        assertThat(reply.state()).isEqualTo(State.LOST);
        assertThat(reply.modelText()).contains("old state is gone", why);
        assertThat(warnings(book.run("x"))).isEmpty();
    }

    private Settings settings() {
        return Jar.Kind.FORKED.settings().with(Options.DATA, data.toString()).with(Options.CONFIRM, "off");
    }
}
