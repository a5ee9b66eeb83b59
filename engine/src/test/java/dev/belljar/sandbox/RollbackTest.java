package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Cancellation;
import dev.belljar.runtime.CellOutcome;
import dev.belljar.sandbox.Cell.Action;
import dev.belljar.sandbox.Cell.State;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A session goes on from just before a cell that did not end well, and says what it could not bring back. */
class RollbackTest extends SessionRig {
    private static final Duration BRIEF = Duration.ofMillis(300);

    @Test
    void everyKindOfDeathIsNamedAndRolledBackAgainAndAgain() throws IOException {
        var first = call(Action.RUN, "early = 1\nimport itertools\nsum(itertools.count())", BRIEF);
        assertRolledBack(first, EndedBy.TIMEOUT, 137);
        assertThat(first.reply().orElseThrow().variables()).isEmpty();

        eval("import ctypes, os, signal; x = [1]");
        assertRolledBack(call("x.append(2); print('seen'); ctypes.string_at(0)"), EndedBy.SIGNAL, 139);
        assertThat(printed).hasToString("seen\n");
        assertRolledBack(call("x.append(2); hog = [b'x' * (1 << 20) for _ in range(300)]"), EndedBy.MEMORY, 137);
        // The memory kill is not this cell's.
        assertRolledBack(call("x.append(2); os.killpg(0, signal.SIGKILL)"), EndedBy.SIGNAL, 137);
        assertRolledBack(call("x.append(2); os.execv('/bin/sh', ['sh', '-c', 'exit 4'])"), EndedBy.EXIT, 4);
        assertRolledBack(
                call(Action.RUN, "x.append(2); os.kill(os.getpid(), signal.SIGSTOP)", BRIEF), EndedBy.TIMEOUT, 137);

        var cancellation = new Cancellation();
        var endless = new Cell(Action.RUN, false).of("x.append(2); print()\nwhile True: pass", AMPLE, ROOM);
        assertRolledBack(
                CellOutcome.run(sandbox, endless, (_, _) -> cancellation.cancel(), cancellation), EndedBy.CANCEL, 137);
        assertRolledBack(CellOutcome.run(sandbox, endless, OutputListener.NONE, cancellation), EndedBy.CANCEL, 137);
        assertThat(eval("x")).isEqualTo("[1]");
    }

    @Test
    void theKernelPicksTheInterpreterThoughItsSnapshotIsAsLarge() throws IOException {
        eval("big = b'x' * (60 << 20)");
        assertRolledBack(call("del big\nhog = [b'x' * (1 << 20) for _ in range(300)]"), EndedBy.MEMORY, 137);
        assertThat(eval("len(big) >> 20")).isEqualTo("60");
    }

    @Test
    void undoGoesBackOneCellAndOnlyOnce() throws IOException {
        assertThat(undo().state()).isEqualTo(State.KEPT);
        eval("x = [1]");
        eval("x.append(2); y = 0");
        assertThat(call(Action.VARS, "", AMPLE).reply().orElseThrow().text()).contains("[1, 2]");
        var undone = undo();
        assertRolledBack(undone, EndedBy.EXIT, 0);
        assertThat(undone.reply().orElseThrow().variables()).containsExactly("x");
        assertThat(undo().state()).isEqualTo(State.KEPT);
        call(Action.CLEAR, "", AMPLE);
        assertRolledBack(undo(), EndedBy.EXIT, 0);
        assertThat(eval("x")).isEqualTo("[1]");
        rollBack("");
        assertThat(undo().state()).isEqualTo(State.KEPT);

        eval("import os\nclass Fatal:\n    def __repr__(self): os._exit(3)\nx = Fatal()");
        assertRolledBack(call(Action.VARS, "", AMPLE), EndedBy.EXIT, 3);
        assertRolledBack(undo(), EndedBy.EXIT, 0);
        assertThat(eval("x")).isEqualTo("[1]");
    }

    @Test
    void generatorsHandlersTimersAndTheFolderAreAsTheyWere() throws IOException {
        eval("""
            import os, random, signal, threading
            os.mkdir('sub'); os.chdir('sub')
            state, heard = random.getstate(), []
            signal.signal(signal.SIGUSR1, lambda *_: heard.append('usr1'))
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            signal.alarm(1000)
            """);
        var ended = rollBack("""
            random.random(); signal.alarm(0); os.chdir('/'); os.rmdir('/work/sub')
            os.kill(-1, signal.SIGTERM); os.kill(-1, signal.SIGUSR1)""");
        assertThat(warnings(ended)).isEmpty();
        stage("sub/file", "");
        assertThat(eval("""
            signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
            sender = threading.Thread(target=signal.pthread_kill, args=(threading.get_ident(), 0))
            sender.start(); sender.join()
            (random.getstate() == state, signal.alarm(0) > 900, os.listdir(), heard,
             [*map(int, signal.pthread_sigmask(signal.SIG_BLOCK, []))])
            """)).isEqualTo("(True, True, ['file'], ['usr1'], [12])");
        assertThat(printed).isEmpty();
    }

    @Test
    void readersKeepTheirPlaceAndWritersAreClosedUnflushed() throws IOException {
        stage("in", "abcdef");
        eval("""
            import os
            reader = open('in', 'rb', buffering=0); reader.read(2)
            writer = open('out', 'w'); writer.write('kept')
            raw = os.open('/tmp/raw', os.O_WRONLY | os.O_CREAT)
            """);
        assertThat(collect()).containsExactly("changed out: kept");
        assertThat(rollBack("reader.read(); writer.write('buffered'); open('in', 'w').write('spoilt')")
                        .closedFiles())
                .containsExactly("/tmp/raw", "out");
        assertThat(sandbox.reset()).containsExactly("in");
        stage("in", "abcdef");
        assertThat(eval("reader.read()")).isEqualTo("b'cdef'");
        assertThat(call("writer.write('x')").reply().orElseThrow().error())
                .hasFieldOrPropertyWithValue("type", "ValueError");
        assertThat(call("other = open('/tmp/other', 'w'); os.write(raw, b'x')")
                        .reply()
                        .orElseThrow()
                        .error())
                .hasFieldOrPropertyWithValue("type", "OSError");
        assertThat(eval("del writer; open('out').read()")).isEqualTo("'kept'");
    }

    @Test
    void threadsChildrenAndPipesAreNamedAsLostAndAllProcessesAreKilled() throws IOException {
        eval("""
            import os, random, subprocess, threading, time
            def spin():
                while True: pass
            thread = threading.Thread(target=spin); thread.start()
            child = subprocess.Popen(['cat'], stdin=subprocess.PIPE)
            state = random.getstate()
            """);
        assertThat(warnings(rollBack("os.system('setsid sleep 100 &')")))
                .satisfiesExactly(
                        first -> assertThat(first).contains("threads"),
                        second -> assertThat(second).contains("pipes"),
                        third -> assertThat(third).contains("child processes"));
        // The supervisor, the interpreter and its snapshot.
        assertThat(eval("thread.is_alive(), random.getstate() == state, " + PROCESSES))
                .isEqualTo("(False, True, 3)");
        assertThat(warnings(rollBack(""))).isEmpty();
    }

    @Test
    void fullFoldersAndAFloodOfProcessesLeaveRoomForASnapshot() throws IOException {
        eval("""
            import os, signal
            x = 1
            for path in ('/tmp/full', '/work/full'):
                os.system(f'cat /dev/zero > {path} 2> /dev/null')
            for _ in range(100):
                try:
                    os.posix_spawn('/bin/sleep', ['sleep', '100'], {})
                except OSError:
                    break
            """);
        // This one would need a second snapshot.
        assertThat(warnings(call(Action.VARS, "", AMPLE)))
                .singleElement()
                .asString()
                .contains("No snapshot");
        rollBack("x = 2");
        assertThat(sandbox.reset()).isEmpty();
        assertThat(eval("x, os.listdir(), " + PROCESSES)).isEqualTo("(1, [], 3)");
    }
}
