package dev.belljar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.cli.run.PythonSource;
import dev.belljar.testing.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplTest {
    @Test
    @Tag("long")
    void aTerminalHasEditingInterruptsAndAHistoryThatLasts() throws Exception {
        try (var cli = new Cli()) {
            var typist = Path.of(getClass().getResource("type_at_repl.py").toURI());
            var command = cli.command("repl", "--timeout", "60").redirectErrorStream(true);
            command.command().addAll(0, List.of("/usr/bin/python3", typist.toString()));
            assertThat(new String(command.start().getInputStream().readAllBytes(), UTF_8))
                    .isEqualTo("typed\n");
            assertThat(Files.getPosixFilePermissions(cli.data().resolve("repl-history")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        }
    }

    @Test
    void aPipeIsReadStatementByStatementAndNeedsNoApproval() throws Exception {
        try (var cli = new Cli()) {
            var folder = Files.createDirectory(cli.scratch().resolve("folder"));
            String script = """
                import functools
                @functools.cache
                def twice(n):
                    return (2 *
                n)
                twice(21)
                1 / 0
                try:
                    print('partial', end='')
                finally:
                    pass

                with open('out.txt', 'w') as f: f.write('saved')
                %history 1
                exit()
                print('too late')
                """.replace("\n", "\r\n");
            var result = cli.runWithStdin(script.getBytes(UTF_8), "repl", "--project", folder.toString());

            assertThat(result.exitCode()).as(result.stderr()).isZero();
            assertThat(result.stdout())
                    .startsWith("42\npartial\nLast 1 execution(s):")
                    .doesNotContain("too late");
            assertThat(result.stderr()).contains("ZeroDivisionError", "out.txt", "files undo");
            assertThat(folder.resolve("out.txt")).hasContent("saved");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "x = {'a': 1}",
                "x[1:]",
                "'(' # (",
                "iffy = 1",
                "'it\\'s'",
                "'unclosed",
                "if x:\n    y\n",
                "%help ("
            })
    void finishedCodeIsSent(String code) {
        assertThat(new PythonSource(code).isFinished()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "f(1,",
                "f(1,\n",
                "'''a\n\n",
                "1 + \\",
                "if x: # why",
                "for a in b: pass",
                "@cache",
                "match x:\n  case 1: pass"
            })
    void unfinishedCodeGoesOn(String code) {
        assertThat(new PythonSource(code).isFinished()).isFalse();
    }
}
