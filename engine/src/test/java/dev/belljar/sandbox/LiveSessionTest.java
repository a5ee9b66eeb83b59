package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** While nothing goes wrong, a session is plain Python whose time passes only during its cells. */
class LiveSessionTest extends SessionRig {
    @Test
    void outputIsWholeAndBelongsToItsCell() throws IOException {
        eval("import os, sys; print('x' * 300_000); assert os.read(0, 1) == b''");
        assertThat(printed).hasSize(300_001);
        var failed = call("print('a', end=''); 1 / 0");
        assertThat(failed.outcome().exitCode()).isEqualTo(1);
        assertThat(printed).hasToString("a");

        printed.setLength(0);
        sandbox.run(
                new Cell(Cell.Action.RUN, false).of("print('y' * 300_000)", AMPLE, new ByteSize(10)),
                (_, bytes) -> printed.append(bytes.length),
                new Cancellation());
        assertThat(printed).hasToString("11");
        assertThat(eval("len('" + "z".repeat(1_500_000) + "')")).isEqualTo("1500000");
        assertThat(printed).isEmpty();
    }

    @Test
    void threadsChildrenAndTimersStandStillBetweenCells() throws Exception {
        eval("""
            import os, signal, subprocess, threading, time
            ticks = [time.monotonic()]
            def tick():
                while True: time.sleep(0.01); ticks.append(time.monotonic())
            threading.Thread(target=tick).start()
            subprocess.Popen(['sh', '-c', 'setsid sh -c "while :; do echo >> log; done" &']).wait()
            while not os.path.exists('log'): pass
            signal.setitimer(signal.ITIMER_REAL, 100)
            set_at = time.monotonic()
            """);
        collect();
        notes.lines.clear();
        Thread.sleep(700);
        assertThat(collect()).isEmpty();
        assertThat(eval("""
            used = 100 - signal.setitimer(signal.ITIMER_REAL, 0)[0]
            while ticks[-1] < set_at + 0.7: time.sleep(0.01)
            max(b - a for a, b in zip(ticks, ticks[1:])) >= 0.7, time.monotonic() - set_at - used >= 0.7
            """)).isEqualTo("(True, True)");
        eval("size = os.path.getsize('log')\nwhile os.path.getsize('log') == size: pass");
    }

    @Test
    void theCodeDoesNotNoticeItsSnapshots() throws IOException {
        eval("""
            import fcntl, os, signal, socket, subprocess, tempfile, threading, warnings
            warnings.simplefilter('error')
            heard = []
            signal.signal(signal.SIGCHLD, lambda *_: heard.append('child'))
            signal.signal(signal.SIGCONT, lambda *_: heard.append('continued'))
            os.register_at_fork(before=lambda: heard.append('hook'), after_in_child=lambda: open('hook', 'w'))
            def has_children():
                try:
                    return bool(os.waitpid(-1, os.WNOHANG | 0x40000000))
                except ChildProcessError:
                    return False
            server = socket.create_server(('127.0.0.1', 8000))
            source, sink = os.pipe()
            locked = open('/tmp/lock', 'w'); locked = open('/tmp/lock'); fcntl.flock(locked, fcntl.LOCK_EX)
            """);
        assertThat(eval("""
            server.close(); socket.create_server(('127.0.0.1', 8000)).close()
            locked.close()
            with open('/tmp/lock') as again: fcntl.flock(again, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.close(sink)
            os.read(source, 1), has_children(), heard
            """)).isEqualTo("(b'', False, [])");

        // To a fork of Python's own, this thread would be gone, and its file removed.
        eval("""
            local, made = threading.local(), threading.Event()
            def keep():
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
                local.file = tempfile.NamedTemporaryFile(dir='/work'); made.set(); threading.Event().wait()
            threading.Thread(target=keep).start(); made.wait()
            """);
        assertThat(eval("len(os.listdir()), has_children(), heard")).isEqualTo("(1, False, [])");
        assertThat(printed).isEmpty();
    }

    @Test
    void aPoolOfProcessesLastsFromCellToCell() throws IOException {
        eval("import multiprocessing\ndef twice(n): return 2 * n\npool = multiprocessing.get_context('fork').Pool(2)");
        assertThat(eval("pool.map(twice, [1, 2])")).isEqualTo("[2, 4]");
        eval("pool.close(); pool.join()");
    }

    @Test
    void manyCellsAndRollbacksLeakNoProcessOrDescriptor() throws IOException {
        String count = "len(os.listdir('/proc/self/fd')), " + PROCESSES;
        eval("import os; reader = open('/proc/self/exe', 'rb'); n = 0");
        String before = eval(count);
        for (int round = 0; round < 10; round++) {
            for (int cell = 0; cell < 10; cell++) {
                eval("n += 1");
            }
            call(Cell.Action.VARS, "", AMPLE);
            undo();
            rollBack("n = 0");
        }
        assertThat(eval(count)).isEqualTo(before);
        assertThat(eval("n")).isEqualTo("90");
    }
}
