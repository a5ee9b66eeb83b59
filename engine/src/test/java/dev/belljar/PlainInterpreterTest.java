package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Jar;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program in a waiting worker behaves as it does from a file under the same interpreter, started plainly. */
class PlainInterpreterTest {
    private static final Jar JAR = new Jar(Jar.Kind.FORKED.settings());

    @AfterAll
    static void close() {
        JAR.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "import sys; print(__name__, __file__, __doc__, __spec__, sorted(globals()), sys.argv, sys.path, sys.flags)",
                "def f(a):\n    return a[3]\nprint('before')\nf([])",
                "try:\n    1 / 0\nexcept Exception as e:\n    raise ValueError('then') from e",
                "print('never')\ndef (",
                "if True:\nprint(1)",
                "x: int = 1\nprint(__annotations__, 1 is 1)",
                "raise SystemExit('words')",
                "import sys; sys.exit(256 + 5)",
                "exit()",
                "import sys; sys.exit(True)",
                "raise SystemExit(-1)",
                "raise SystemExit(1.5)",
                "raise GeneratorExit",
                "def f(): return next(iter([]))\nf()",
                "import sys; sys.excepthook = lambda *a: next(iter([])); 1 / 0",
                "raise SystemExit(2 ** 64)",
                "import atexit, os, sys; sys.stdout = open(1, 'w'); print('buffered'); atexit.register(os._exit, 3)",
                "import atexit, sys; atexit.register(print, 'last'); sys.exit(4)",
                "import sys; sys.excepthook = lambda *a: sys.exit(5); 1 / 0",
                "import sys\nclass A:\n    def __del__(self): print('gone')\ndef f(a): sys.exit(2)\nf(A())",
                "import sys, threading, time; threading.Thread(target=lambda: (time.sleep(0.1), print(1))).start(); sys.exit(6)",
                "print(type(__loader__).__name__, __loader__.name, __cached__, __package__)",
                "open('statistics.py', 'w').write('V = 7'); import statistics; print(statistics.V)",
                "raise KeyboardInterrupt",
                "import os, signal, time\ntry:\n    os.kill(os.getpid(), signal.SIGINT); time.sleep(5)\n"
                        + "except KeyboardInterrupt:\n    print('caught')",
                "import sys; sys.excepthook = lambda *a: print('hook', a[1], sys.exc_info()[0]); 1 / 0",
                "import sys; sys.excepthook = lambda *a: [][0]; 1 / 0",
                "import atexit; atexit.register(print, 'second'); atexit.register(print, 'first'); 1 / 0",
                "import threading, time; threading.Thread(target=lambda: (time.sleep(0.1), print('late'))).start()",
                "import threading, time\ndef spin():\n    while True: time.sleep(0.001)\n"
                        + "threading.Thread(target=spin, daemon=True).start(); print('done')",
                "from concurrent.futures import ThreadPoolExecutor\nprint(ThreadPoolExecutor().submit(abs, -1).result())",
                "class A:\n    def __del__(self): print('gone', word)\na = A()\nword = 'whole'",
                "f = open('/dev/stdout', 'w'); f.write('unclosed')",
                "import json; json.kept = open('/dev/stdout', 'w'); json.kept.write('held by a library')",
                "import io, sys; sys.stdout = io.TextIOWrapper(open(1, 'wb', closefd=False)); print('rewrapped')",
                "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.detach(), 'utf-8'); print('detached')",
                "import codecs, sys; sys.stderr = codecs.getwriter('utf-8')(sys.stderr.detach()); 1 / 0",
                "import io, json, sys; json.kept = sys.stdout = io.TextIOWrapper(sys.stdout.detach()); print('held')",
                "import sys; sys.stdout.close()",
                "import builtins; builtins.any = builtins.set = None; print(1)",
                "import sys; del sys.stdout",
                "import sys\nclass Sink:\n    def write(self, text): pass\n    def __repr__(self): return 'sink'\nsys.stdout = Sink()",
                "def cycle(): pass\nf = open('/dev/stdout', 'w'); f.write('in a cycle')",
                "import gzip\ndef cycle(): pass\nf = gzip.GzipFile('/dev/stdout', 'wb', mtime=0); f.write(b'x')",
                "import typing\nclass A:\n    def __del__(self): print('gone')\ndef g(x: typing.Optional[A]): pass\na = A()",
                "import sys, typing\nclass A:\n    def m(self): pass\ntyping.List[A]\nf = open(1, 'w'); f.write('x'); sys.exit(2)",
                "import signal\nsignal.signal(15, lambda *_: 0)\ndef g():\n    try: yield\n    finally: print('end')\ni = g(); next(i)",
                "import sys\nclass A:\n    def __del__(self): print(sys._getframe().f_back)\na = A()",
                "import sys; sys.settrace(lambda frame, *_: print(frame.f_code.co_name) if 'belljar' in str(frame) else None)",
                "from unittest import mock; mock.patch('os._exit').start(); print(1)",
                "import tempfile; f = tempfile.NamedTemporaryFile(); d = tempfile.TemporaryDirectory(); print('made')",
                "import ctypes; ctypes.CDLL(None).printf(b'from C')",
                "import logging; logging.warning('logged')",
                "import inspect, pickle\nclass P: pass\nprint(inspect.getsource(P), type(pickle.loads(pickle.dumps(P()))))",
                "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n"
                        + "unittest.main(testRunner=unittest.TextTestRunner(stream=open('/dev/null', 'w')))",
                "import os\nif os.fork() == 0:\n    print('child')\nelse:\n    print(os.wait()[1])",
                "open('helper.py', 'w').write('V = 7'); import helper; print(helper.V)",
                "import sys; print(sys.stdin.seekable(), sys.stdout.isatty(), sys.stdout.encoding, sys.stdout.errors)",
                "import traceback, warnings\ndef f():\n    traceback.print_stack(); warnings.warn('w', stacklevel=3)\nf()",
                "depth = 0\ndef f():\n    global depth; depth += 1; f()\ntry: f()\nexcept RecursionError: print(depth > 990)",
                "import asyncio\nasync def main(): print(await asyncio.sleep(0, 'slept'))\nasyncio.run(main())"
            })
    void python(String code) {
        compare("python", "python3 /tmp/.main.py", code);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "console.log(__filename, require.main === module, process.argv.slice(1), process.execArgv, typeof fs)",
                "console.log(Object.keys(require.cache), this === module.exports, module.parent)",
                "setTimeout(() => console.log(4), 5); Promise.resolve(3).then(console.log);"
                        + " process.nextTick(console.log, 2); console.log(1)",
                "process.on('exit', code => console.log('bye', code)); process.exitCode = 4",
                "console.log(require('fs').readFileSync(0, 'utf8').length)",
                "const { Worker, isMainThread } = require('worker_threads');"
                        + " if (isMainThread) new Worker(__filename); else console.log('worker')",
                "if (process.send) console.log('child'); else require('child_process').fork(__filename)",
                "process.on('uncaughtException', e => console.log(e.message)); throw new Error('caught')"
            })
    void node(String code) {
        compare("node", "node /tmp/.main.js", code);
    }

    @Test
    void anOrdinaryProgramIsSparedTheFullShutdown() {
        String abortInFullShutdown = """
            import ctypes, typing
            ctypes.pythonapi.Py_AtExit(ctypes.CDLL(None).abort)
            class A:
                def f(self, others: typing.List['A']): pass
            kept = typing.List[A], open('/dev/null', 'w')
            """;
        assertThat(JAR.run("python", abortInFullShutdown).exitCode()).isZero();
        assertThat(JAR.run("python", abortInFullShutdown + "raise SystemExit(3)")
                        .exitCode())
                .isEqualTo(3);
        assertThat(JAR.run("python", abortInFullShutdown + "raise SystemExit('words')")
                        .exitCode())
                .isEqualTo(128 + 6);
    }

    @Test
    void aJavaScriptStackHasOnlyTheUsersFramesAndNodesOwn() {
        var result = JAR.run("node", "function f() {\n  throw new Error('no');\n}\nf();");
        assertThat(result.stderr().lines().filter(line -> line.contains("    at ") && !line.contains("node:")))
                .containsExactly("    at f (/tmp/.main.js:2:9)", "    at Object.<anonymous> (/tmp/.main.js:4:1)");
        assertThat(JAR.run("node", "const x = ;").stderr()).contains("const x = ;", "SyntaxError");
    }

    private static void compare(String language, String command, String code) {
        String file = command.substring(command.indexOf('/'));
        var plain = JAR.run(Map.of("language", "bash", "code", "cat >" + file + "; exec " + command, "stdin", code));
        var ours = JAR.run(language, code);
        assertThat(ours.stderr()).isEqualTo(plain.stderr());
        assertThat(ours.stdout()).isEqualTo(plain.stdout());
        assertThat(ours.exitCode()).isEqualTo(plain.exitCode());
        assertThat(ours.endedBy()).isEqualTo(plain.endedBy());
    }
}
