package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.sandbox.Cell.State;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Whatever the code does to its session, the state that is reported is the true one. */
class ConfusedSessionTest extends SessionRig {
    /** Sends an answer as the interpreter would, with the token of the cell that calls it. */
    private static final String FORGERY = """
        import os, struct, sys
        x = 1
        def forge(body, times=1, token=None, length=None):
            frame = sys._getframe()
            while 'token' not in frame.f_locals or frame.f_code.co_name == 'forge':
                frame = frame.f_back
            header = (token or frame.f_locals['token']) + struct.pack('i', length or len(body))
            os.write(frame.f_locals['self'].channel, (header + body) * times)
            os.read(os.pipe()[0], 1)
        GOOD = b'''{"result": "forged", "variables": [], "rebound": false, "error": null, "html": null, "text": "",
                    "warnings": [], "closed_files": []}'''
        """;

    @Test
    void anAnswerThatIsForgedDoubledMalformedOrTooLongIsRolledBack() throws IOException {
        eval(FORGERY);
        for (String forgery : List.of(
                "GOOD, token=b'x' * 16",
                "GOOD, times=2",
                "GOOD, length=1 << 30",
                "GOOD, length=-1",
                "b'{'",
                "b''",
                "GOOD.replace(b'[]', b'[1]')",
                "GOOD.replace(b'false', b'null')")) {
            assertRolledBack(call("x = 2; forge(" + forgery + ")"), EndedBy.SIGNAL, 137);
            assertThat(printed).as(forgery).contains("interfered");
        }
        assertThat(eval("x")).isEqualTo("1");

        // The code may say what it likes of itself. But it is still running then, and the next cell is not.
        assertThat(eval("forge(GOOD)")).isEqualTo("forged");
        assertThat(call(Cell.Action.RUN, "x", Duration.ofMillis(1)).state()).isEqualTo(State.LOST);
    }

    @Test
    void aCellWhoseAnswerIsRejectedStillCountsItsTime() throws IOException {
        eval(FORGERY);
        var outcome = call("""
            import time
            start = time.process_time()
            while time.process_time() < start + 0.4: pass
            forge(b'{')
            """).outcome();
        assertThat(outcome.duration()).isGreaterThan(Duration.ofMillis(300));
        assertThat(outcome.usage().cpu().orElseThrow()).isGreaterThan(Duration.ofMillis(300));
    }

    @Test
    void closedDescriptorsPatchedModulesAndForksDoNoHarm() throws IOException {
        eval("import json, os, sys, time; x = 1");
        assertRolledBack(call("x = 2; os.closerange(0, 4096)"), EndedBy.EXIT, 70);
        eval("os.close(0); os.close(1); os.dup2(os.open('/tmp/log', os.O_WRONLY | os.O_CREAT), 2)");
        assertThat(eval("print('out'); os.system('cat; echo err >&2'); x")).isEqualTo("1");
        assertThat(printed.toString().lines()).containsExactlyInAnyOrder("out", "err");

        assertThat(eval("child = os.fork()\nbool(child)")).isEqualTo("True");
        assertThat(eval("os.waitpid(child, 0)[1]")).isEqualTo("0");

        eval("leave = os._exit\nos.write = os.read = os.close = os.fork = os.open = os.listdir = json.dumps = None");
        eval("import builtins; builtins.len = builtins.isinstance = builtins.issubclass = builtins.setattr = None");
        assertRolledBack(call("x = 2; leave(3)"), EndedBy.EXIT, 3);
        assertThat(eval("x")).isEqualTo("1");
    }

    @Test
    void withItsSnapshotKilledASessionCannotBeUndoneAndACrashLosesIt() throws IOException {
        eval("import os; x = 1; os.kill(-1, 9)");
        var undone = undo();
        assertThat(undone.state()).isEqualTo(State.KEPT);
        assertThat(warnings(undone)).singleElement().asString().contains("cannot be undone");

        var lost = call("os.kill(-1, 9); os._exit(3)");
        assertThat(lost.state()).isEqualTo(State.LOST);
        assertThat(lost.outcome().exitCode()).isEqualTo(3);
        assertThat(lost.reply()).isEmpty();
        assertThat(printed).contains("The session is lost");
        assertThat(sandbox.isAlive()).isFalse();
    }

    @Test
    void aProcessThatWakesItselfBetweenCellsIsKilled() throws Exception {
        eval("""
            import ctypes, os, signal, struct, threading, time
            def keep_waking(work, first=200_000_000):
                libc, timer = ctypes.CDLL('librt.so.1'), ctypes.c_void_p()
                event = struct.pack('Pii', 0, signal.SIGCONT, 0).ljust(64, b'\\0')
                assert libc.timer_create(1, event, ctypes.byref(timer)) == 0
                assert libc.timer_settime(timer, 0, struct.pack('4l', 0, 200_000_000, 0, first), None) == 0
                os.write(armed, b'!')
                while True: work()
            wait, armed = os.pipe()
            child = os.fork() or keep_waking(int, 700_000_000)  # After its half second to finish.
            os.read(wait, 1)
            """);
        Thread.sleep(1800);
        var next = call("os.waitpid(child, 0)[1]");
        assertThat(next.reply().orElseThrow().result()).isEqualTo("9");
        assertThat(warnings(next)).singleElement().asString().contains("kept waking itself");

        // The interpreter's own waking is noticed at once, so it is only stopped again.
        eval("""
            ticks = []
            threading.Thread(target=keep_waking, args=[lambda: time.sleep(0.005) or ticks.append(time.monotonic())]).start()
            os.read(wait, 1); start = time.monotonic()
            """);
        Thread.sleep(700);
        assertThat(eval("sum(start + 0.25 < tick < start + 0.7 for tick in ticks) < 30"))
                .isEqualTo("True");
    }
}
