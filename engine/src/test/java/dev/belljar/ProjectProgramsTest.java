package dev.belljar;

import static dev.belljar.sandbox.Language.BASH;
import static dev.belljar.sandbox.Language.NODE;
import static dev.belljar.sandbox.Language.PYTHON;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Jar;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** A program finds the project's files as if it lay among them, and leaves nothing there. The two Nodes differ in age. */
@ParameterizedClass
@ValueSource(strings = {"toolbox", "docker"})
@Tag("toolbox")
class ProjectProgramsTest {
    private static final Map<String, String> NODE_PROJECT = Map.of(
            "a.cjs", "exports.value = 1",
            "lib/b.mjs", "export const value = 2",
            "data.json", "{\"value\": 3}",
            "node_modules/dep/package.json", "{\"main\": \"main.js\"}",
            "node_modules/dep/main.js", "exports.value = 4");

    private static Workbench bench;

    @Parameter
    String image;

    @BeforeParameterizedClassInvocation
    static void open(String image) {
        bench = new Workbench(image.equals("docker") ? Jar.Kind.DOCKER.settings() : Workbench.toolbox());
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void close() {
        bench.close();
    }

    @Test
    void pythonAndItsChildrenImportFromTheProjectAndLeaveNoBytecode() {
        var ran = bench.run(
                PYTHON,
                """
                import helper, random, subprocess, sys
                from pkg import part
                if __name__ == '__main__':
                    print(helper.double(1), part.VALUE, random.VALUE)
                    subprocess.run([sys.executable, '-c', 'import helper; print(helper.double(2))'])
                """,
                Map.of(
                        "helper.py", "def double(n): return 2 * n",
                        "pkg/__init__.py", "",
                        "pkg/part.py", "VALUE = 3",
                        "random.py", "VALUE = 'own'"));
        assertThat(ran.printed()).isEqualTo("2 3 own\n4\n");
        assertThat(ran.entries()).containsExactly("helper.py", "pkg", "pkg/__init__.py", "pkg/part.py", "random.py");
    }

    @Test
    void aDatabaseThatIsLeftOpenEndsAsOneFile() {
        String code = """
            import signal, sqlite3, sys
            signal.signal(signal.SIGTERM, lambda *_: database.close())
            database = sqlite3.connect('data.db')
            database.executescript('PRAGMA journal_mode = WAL; CREATE TABLE t (a)')
            """;
        for (String ending : List.of("", "sys.exit()")) {
            assertThat(bench.run(PYTHON, code + ending, Map.of()).entries()).containsExactly("data.db");
        }
    }

    @Test
    void aSpawnedPythonFindsTheProgramAndTheProject() {
        var ran = bench.run(PYTHON, """
            import helper, multiprocessing
            def work(n): return helper.VALUE * n
            if __name__ == '__main__':
                with multiprocessing.get_context('spawn').Pool(1) as pool:
                    print(pool.map(work, [1, 2]))
            """, Map.of("helper.py", "VALUE = 7"));
        assertThat(ran.printed()).isEqualTo("[7, 14]\n");
        // No project takes the program's own file: see ProgramsFolderTest.
        assertThat(ran.entries()).containsExactly(".main.py", "helper.py");
    }

    @Test
    void bashSourcesByRelativeNameAndAnotherSitecustomizeStillRuns() {
        var ran = bench.run(
                BASH,
                "source ./x.sh; PYTHONPATH=$PYTHONPATH:site python3 -c 'import sitecustomize as s; print(s.OWN)'",
                Map.of("x.sh", "echo sourced", "site/sitecustomize.py", "OWN = 1"));
        assertThat(ran.printed()).isEqualTo("sourced\n1\n");
    }

    @Test
    void commonJsResolvesFromTheProjectWhateverItsPackageType() {
        var files = new HashMap<>(NODE_PROJECT);
        files.put("package.json", "{\"type\": \"module\"}");
        var ran = bench.run(NODE, """
            console.log(require('./a.cjs').value, require('./data.json').value, require('dep').value);
            console.log(__dirname, require('path').dirname(__filename), require.main === module, this === exports);
            console.log(require('fs').readdirSync('.').join());
            Promise.all([import('./lib/b.mjs'), import('dep')]).then(all => console.log(all.map(m => m.value).join()));
            """, files);
        assertThat(ran.printed())
                .isEqualTo("1 3 4\n/work /work true true\na.cjs,data.json,lib,node_modules,package.json\n2,4\n");
    }

    @Test
    void anEsModuleResolvesFromTheProjectWhateverItsPackageType() {
        var files = new HashMap<>(NODE_PROJECT);
        files.put("package.json", "{\"type\": \"commonjs\"}");
        var ran = bench.run(NODE, """
            import fs from 'node:fs';
            import { fileURLToPath } from 'node:url';
            import { value } from './lib/b.mjs';
            import dep from 'dep';
            console.log((await import('./a.cjs')).value, value, require('./data.json').value, dep.value);
            console.log(__dirname, new URL('x', import.meta.url).href, fileURLToPath(import.meta.url) === process.argv[1]);
            console.log(fs.readdirSync('.').join());
            process.exitCode = 5;
            """, files);
        assertThat(ran.stderr()).isEmpty();
        assertThat(ran.stdout())
                .isEqualTo("1 2 3 4\n/work file:///work/x true\na.cjs,data.json,lib,node_modules,package.json\n");
        assertThat(ran.exitCode()).isEqualTo(5);
    }

    @Test
    void aJavaScriptProgramCanStartItselfAgain() {
        assertThat(bench.run(NODE, """
                    const { Worker, isMainThread } = require('worker_threads');
                    const { value } = require('./a.cjs');
                    if (process.send) console.log('child', value, process.argv[2]);
                    else if (!isMainThread) console.log('thread', value);
                    else require('child_process').fork(__filename, ['x']).on('exit', () => new Worker(__filename));
                    """, NODE_PROJECT).printed()).isEqualTo("child 1 x\nthread 1\n");
        assertThat(bench.run(NODE, """
                    import { Worker, isMainThread } from 'node:worker_threads';
                    import { value } from './lib/b.mjs';
                    if (isMainThread) new Worker(new URL(import.meta.url)); else console.log('thread', value);
                    """, NODE_PROJECT).printed()).isEqualTo("thread 2\n");
    }

    @Test
    void aJavaScriptErrorShowsTheUsersLineAndNoFrameOfBelljars() {
        for (String start : new String[] {"// CommonJS\n", "import 'node:fs';\n"}) {
            var ran = bench.run(NODE, start + "throw new Error('no');", Map.of());
            assertThat(ran.exitCode()).isEqualTo(1);
            assertThat(ran.stderr())
                    .contains("throw new Error('no');", "js:2:7")
                    .doesNotContain("/tmp");
            assertThat(ran.entries()).isEmpty();
        }
        assertThat(bench.run(NODE, "import 'absent';", Map.of()).stderr())
                .contains("Cannot find package 'absent'")
                .doesNotContain("/tmp", "data:");
    }
}
