package dev.belljar.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Wherever code looks for its files or puts them, it finds them, or is told why not. */
class ProgramsFolderTest {
    private record Program(String language, String code, String prints) {}

    private static final List<Program> PROGRAMS = List.of(
            new Program("python", """
                import os, sys, pathlib
                print(pathlib.Path(__file__).resolve().parent, os.path.dirname(os.path.abspath(sys.argv[0])), os.listdir())""", "/work /work []"),
            new Program("python", "print(open(__file__).read()[:5])", "print"),
            new Program("python", "import inspect\nclass A: pass\nprint(inspect.getsource(A))", "class A: pass"),
            new Program("python", """
                import multiprocessing, os
                def where(_): return os.path.dirname(__file__)
                if __name__ == '__main__':
                    for how in 'spawn', 'forkserver':
                        with multiprocessing.get_context(how).Pool(1) as pool: print(*pool.map(where, [0]))""", "/work\n/work"),
            new Program("bash", "cd /; cd \"$(dirname \"$0\")\"; pwd; ls -A; echo a | awk '{print $0}'", "/work\na"),
            new Program("bash", """
                #!/bin/bash
                [[ ${BASH_SOURCE[0]} == "$0" ]] && echo "${BASH_SOURCE%/*}" $LINENO $(ls -A)""", "/work 2"),
            new Program("bash", "if (($#)); then echo again; else bash \"$0\" 1; fi", "again"),
            new Program("python", "import os; os.__file__, '''open(__file__)'''; print(os.listdir())", "[]"),
            new Program("bash", "cat <<'EOF'\nusage: $0\nEOF\necho \"\\$0.50\" $(ls -A)", "usage: $0\n$0.50"),
            new Program("bash", "stat -c %a .", "755"),
            new Program("node", "console.log(__dirname)", "/work"),
            new Program("bash", "cd -P /mnt/data; pwd; touch /mnt/other 2>/dev/null || echo closed", "/work\nclosed"));

    @TempDir
    Path data;

    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource("dev.belljar.testing.Jar#kinds")
    void aProgramLivesInWorkAndLeavesNoFileOfItsOwn(Jar.Kind kind) {
        try (var shell = Shell.stored(kind, data)) {
            for (var program : kind == Jar.Kind.FORKED ? PROGRAMS : List.of(PROGRAMS.getLast())) {
                var reply = shell.call(
                        ToolNames.CODE_EXECUTE, Map.of("language", program.language(), "code", program.code()));
                assertThat(reply.get("stdout").asText().strip())
                        .as(reply::toString)
                        .isEqualTo(program.prints());
                assertThat(Shell.paths(reply)).isEmpty();
                assertThat(Shell.warnings(reply)).isEmpty();
            }
            assertThat(Shell.paths(shell.run("echo own > .main.sh"))).containsExactly(".main.sh");
        }
    }

    @Test
    void whatIsLeftInTmpIsNamedOnceAndCachesAreNot() {
        try (var shell = Shell.stored(Jar.Kind.FORKED, data)) {
            String caches =
                    "cd ~; mkdir -p .cache/a pytest-of-nobody/x node-compile-cache; touch .cache/a/b pytest-of-nobody/x/y node-compile-cache/z;";
            assertThat(Shell.warnings(shell.run(caches + "touch gone; rm gone")))
                    .isEmpty();
            assertThat(Shell.warnings(shell.run(caches + "mkdir out; touch ~/report.pdf out/chart.png")))
                    .containsExactly("Only files in /work are kept, and the code left these outside it:"
                            + " \"/tmp/out/chart.png\", \"/tmp/report.pdf\".");
            assertThat(Shell.warnings(shell.cell("open('/tmp/a.csv', 'w').close()")))
                    .hasSize(1);
            assertThat(Shell.warnings(shell.cell("1"))).isEmpty();
        }
    }

    @Test
    void toolsFindANameInEitherSpellingAndARunIsToldWhyItDoesNot() throws Exception {
        String typed = "B\u00fcro/\u00dcbersicht.csv";
        try (var shell = new Shell(data, folder)) {
            shell.host("mkdir $'Bu\\xcc\\x88ro'; cd B*; printf 1 > $'U\\xcc\\x88bersicht.csv'");
            assertThat(shell.call("file_read", Map.of("path", typed))
                            .get("content")
                            .asText())
                    .isEqualTo("1");
            shell.call("file_write", Map.of("path", typed, "content", "2"));
            assertThat(shell.host("cat */*")).isEqualTo("2");
            var found = shell.call(
                    ToolNames.SHELL,
                    Map.of("command", "cat *", "working_directory", "B\u00fcro", "input_files", typed));
            assertThat(found.get("stdout").asText()).isEqualTo("2");
            assertThat(Shell.warnings(shell.python("open('" + typed + "')")))
                    .anyMatch(each -> each.contains("as a Mac saves"));
        }
    }
}
