package dev.belljar;

import static dev.belljar.sandbox.Language.BASH;
import static dev.belljar.sandbox.Language.PYTHON;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The toolbox's numpy, pandas and matplotlib, imported before the call arrives. */
@Tag("toolbox")
class PreloadTest {
    private static final String LOADED =
            "import sys; print([n for n in ('numpy', 'pandas', 'matplotlib.pyplot') if n in sys.modules])\n";
    private static final String ALL = "['numpy', 'pandas', 'matplotlib.pyplot']\n";

    @AutoClose
    private static final Workbench BENCH = new Workbench(Workbench.toolbox());

    /** On a busy machine the first call may give up waiting for them. */
    @BeforeAll
    static void awaitTheTemplate() throws Exception {
        Await.until("they have loaded", () -> BENCH.python(LOADED).printed().equals(ALL));
    }

    @Test
    void aNativeLibrarysStaticDestructorsRun() {
        String code = """
            import ctypes, subprocess
            source = '''#include <fstream>
            static std::ofstream out("/dev/stdout");
            extern "C" void say() { out << "buffered"; }'''
            subprocess.run('g++ -shared -fPIC -x c++ -o /tmp/lib.so -', shell=True, input=source, text=True)
            ctypes.CDLL('/tmp/lib.so').say()
            """;
        assertThat(BENCH.python(code).printed()).isEqualTo("buffered");
        try (var jar = new Jar(Workbench.toolbox().with(Options.CONFIRM, "off"))) {
            var cell = Json.MAPPER.valueToTree(Map.of("code", code, "mode", "full", "persistent", false));
            var reply = jar.engine().tools().call(ToolNames.PYTHON, cell, ToolCall.by(Caller.LOCAL));
            assertThat(reply.toJson().path("stdout").asText()).isEqualTo("buffered");
        }
    }

    @Test
    void onlyAProgramThatNamesALibraryGetsThem() {
        assertThat(BENCH.python(LOADED).printed()).isEqualTo(ALL);
        assertThat(BENCH.python("import sys; print('num' + 'py' in sys.modules)")
                        .printed())
                .isEqualTo("False\n");
    }

    @Test
    void theOneShotToolGetsThemOnlyInALongLivedProcess() throws Exception {
        String show = "import matplotlib.pyplot as plt; plt.plot([1]); plt.show(); print(plt.get_fignums())";
        try (var once = new Jar(Workbench.toolbox());
                var server = new Jar(Workbench.toolbox())) {
            assertThat(once.print("python", LOADED)).isEqualTo("[]\n");
            server.engine().keepWarm();
            Await.until("they have loaded", () -> server.print("python", LOADED).equals(ALL));
            var result = server.run("python", LOADED + show);
            assertThat(result.stdout()).isEqualTo(ALL + "[1]\n");
            assertThat(result.stderr()).isEmpty();
            assertThat(result.warnings()).singleElement().asString().contains("no pictures", "code_execute");
        }
    }

    @Test
    void noGeneratorRepeatsFromRunToRun() {
        String code = """
            import gc, numpy, random
            gc.unfreeze()
            kinds = random.Random, numpy.random.RandomState, numpy.random.Generator
            print(*(each.random() for each in gc.get_objects() if issubclass(type(each), kinds)), sep='\\n')
            """;
        assertThat(Stream.generate(() -> BENCH.python(code).printed()).limit(3).flatMap(String::lines))
                .hasSizeGreaterThanOrEqualTo(6)
                .doesNotHaveDuplicates();
    }

    @Test
    void blasUsesTheSandboxsTwoCoresAndAForkCanStillUseIt() {
        assertThat(BENCH.python(LOADED + """
                    import multiprocessing, numpy, os
                    def square(n): return int((numpy.ones((n, n)) @ numpy.ones((n, n)))[0, 0])
                    print(len(os.listdir('/proc/self/task')), square(600))
                    print(len(os.listdir('/proc/self/task')) == min(2, len(os.sched_getaffinity(0))))
                    with multiprocessing.get_context('fork').Pool(2) as pool:
                        print(pool.map(square, [500, 400]))
                    """).printed()).isEqualTo(ALL + "1 600\nTrue\n[500, 400]\n");
    }

    @Test
    void aProjectsOwnModuleWins() {
        var files = Map.of(
                "numpy.py", "OWN = 1",
                "pandas/__init__.py", "from .core import OWN",
                "pandas/core.py", "OWN = 2",
                "logging.py", "OWN = 3");
        String code = "import logging, numpy, pandas; print(numpy.OWN, pandas.OWN, logging.OWN)";
        assertThat(BENCH.run(PYTHON, code, files).printed()).isEqualTo("1 2 3\n");
        String writes = "open('numpy.py', 'w').write('OWN = 4'); import numpy; print(numpy.OWN)";
        assertThat(BENCH.python(writes).printed()).isEqualTo("4\n");
        assertThat(BENCH.run(PYTHON, LOADED, Map.of("pandas/notes.txt", "", "numpy.txt", ""))
                        .printed())
                .isEqualTo(ALL);
    }

    @Test
    void aProjectsMatplotlibrcIsRead() {
        var ran = BENCH.run(PYTHON, """
            import matplotlib.pyplot as plt, pandas
            print(pandas.Series([1, 2]).plot().lines[0].get_linewidth())
            plt.figure().add_subplot(projection='3d').plot([1], [2], [3])
            plt.show()
            """, Map.of("matplotlibrc", "lines.linewidth: 7"));
        assertThat(ran.printed()).isEqualTo("7.0\n");
        assertThat(ran.figures().shown()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "import os; os.environ['MPLBACKEND'] = 'svg'; import matplotlib; print(matplotlib.get_backend())",
                "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; import numpy; a = numpy.ones((600, 600)); a @ a\n"
                        + "print(len(os.listdir('/proc/self/task')))",
                "import numpy, os, warnings; numpy.ones(1) / 0; warnings.warn('w', DeprecationWarning)\n"
                        + "print(sorted(os.environ), os.listdir('/proc/self/fd'), numpy.geterr())",
                "import matplotlib; matplotlib.use('pdf'); import matplotlib.pyplot as plt\n"
                        + "print(type(plt.figure().canvas), plt.rcParams, plt.style.available)",
                "import numpy; numpy.kept = open(1, 'w'); numpy.kept.write('held by a library')",
                "import numpy; numpy.kept = open(1, 'w'); numpy.kept.write('held by a library'); raise SystemExit(3)",
                "import numpy, sys\nclass A:\n    def __del__(self): print('gone')\nnumpy.kept = A(); sys.exit()",
                "import numpy, atexit, logging; atexit.register(logging.warning, 'last'); numpy.ones(2)[5]"
            })
    void aProgramBehavesAsUnderAPlainPython(String code) {
        var plain = BENCH.run(
                BASH, "mv main /tmp/.main.py; exec env -u SHLVL -u _ python3 /tmp/.main.py", Map.of("main", code));
        var ours = BENCH.python(code);
        assertThat(ours.stderr()).isEqualTo(plain.stderr());
        assertThat(ours.stdout()).isEqualTo(plain.stdout());
        assertThat(ours.exitCode()).isEqualTo(plain.exitCode());
    }

    @Test
    void aChartIsSparedTheFullShutdown() {
        assertThat(BENCH.python("""
                    import ctypes, pandas, matplotlib.pyplot as plt
                    ctypes.pythonapi.Py_AtExit(ctypes.CDLL(None).abort)
                    pandas.DataFrame({'a': [1, 2]}).to_csv('a.csv')
                    pandas.read_csv('a.csv').plot()
                    plt.savefig('a.png')
                    plt.show()
                    """).exitCode()).isZero();
    }

    @Test
    void pytestLeavesNoCacheAndTheImagesBytecodeIsUsed() {
        var ran = BENCH.run(BASH, """
            pytest -q -W error | tail -n 1
            python3 -v -c 'import pandas' 2>&1 | grep -c 'code object from .*pandas/__pycache__/__init__'
            """, Map.of("test_a.py", "def test(): assert 1"));
        assertThat(ran.printed()).startsWith("1 passed in").endsWith("\n1\n");
        assertThat(ran.entries()).containsExactly("test_a.py");
    }
}
