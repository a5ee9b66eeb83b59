package dev.belljar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.testing.OnEveryKind;
import dev.belljar.tool.api.ToolCall;
import java.io.ByteArrayInputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What every run returns, whatever made its sandbox. */
class ProgramsTest extends OnEveryKind {
    private static final int MIB = 1 << 20;

    @Test
    void eachLanguageReturnsBothStreamsAndItsExitCode() {
        Map.of(
                        "python", "import sys; print('é'); print('no', file=sys.stderr); sys.exit(3)",
                        "node", "console.log('é'); console.error('no'); process.exit(3)",
                        "bash", "echo é; echo no >&2; exit 3")
                .forEach((language, code) -> {
                    var result = jar.run(language, code);
                    assertThat(result.stdout()).isEqualTo("é\n");
                    assertThat(result.stderr()).isEqualTo("no\n");
                    assertThat(result.exitCode()).isEqualTo(3);
                    assertThat(result.endedBy()).isEqualTo(EndedBy.EXIT);
                    assertThat(result.warnings()).isEmpty();
                });
    }

    @Test
    void stdinArrivesByteForByteAndIsNeverSource() {
        String stdin = "\uFEFFecho no\r\n\0é" + "x".repeat(MIB - 15);
        assertThat(jar.run(Map.of("language", "bash", "code", "cat /dev/stdin", "stdin", stdin))
                        .stdout())
                .isEqualTo(stdin);
        assertThat(jar.run(Map.of("language", "bash", "code", "echo unread", "stdin", stdin))
                        .stdout())
                .isEqualTo("unread\n");
        assertThat(jar.run("python", "input()").stderr()).contains("EOFError");
    }

    @Test
    void aStreamedStdinMayBeLongerThanTheArgument() {
        var stdin = new ByteArrayInputStream(new byte[3 * MIB]);
        var call = new ToolCall(Caller.LOCAL, OutputListener.NONE, new Cancellation(), Optional.of(stdin));
        assertThat(jar.run(Map.of("language", "bash", "code", "wc -c"), call).stdout())
                .isEqualTo(3 * MIB + "\n");
    }

    @Test
    void outputIsCutOnACharacterBoundaryAndTheProgramRunsOn() {
        var result = jar.run("python", "import sys; print('語' * 5_000_000); print('end', file=sys.stderr)");
        assertThat(result.stdout()).isEqualTo("語".repeat(MIB / 3));
        assertThat(result.stdoutTruncated()).isTrue();
        assertThat(result.stderr()).isEqualTo("end\n");
        assertThat(result.stderrTruncated()).isFalse();
    }

    @Test
    @Tag("long")
    void timeoutKeepsWhatWasPrinted() {
        Map.of(
                        "python", "print('x' * 100000, end='')\nwhile True: pass",
                        "node", "process.stdout.write('x'.repeat(100000)); for (;;) {}",
                        "bash", "trap '' TERM; printf 'x%.0s' {1..100000}; exec >&- 2>&-; sleep 60")
                .forEach((language, code) -> {
                    var result = jar.run(Map.of("language", language, "code", code, "timeout", 2));
                    assertThat(result.stdout()).hasSize(100_000);
                    assertThat(result.timedOut()).isTrue();
                    assertThat(result.exitCode()).isEqualTo(137);
                    assertThat(result.endedBy()).isEqualTo(EndedBy.TIMEOUT);
                });
    }

    @Test
    void cancellingKillsTheRunAndKeepsItsOutput() {
        var cancellation = new Cancellation();
        var heard = new StringBuilder();
        OutputListener cancelOnOutput = (_, bytes) -> {
            heard.append(new String(bytes, UTF_8));
            cancellation.cancel();
        };
        var result = jar.run(
                Map.of("language", "bash", "code", "echo begun; sleep 60"),
                new ToolCall(Caller.LOCAL, cancelOnOutput, cancellation));
        assertThat(result.endedBy()).isEqualTo(EndedBy.CANCEL);
        assertThat(result.timedOut()).isFalse();
        assertThat(result.stdout()).isEqualTo(heard.toString()).isEqualTo("begun\n");
    }

    @Test
    void theCauseOfDeathIsNeverGuessedFromTheCode() {
        assertThat(jar.run("bash", "kill -9 $$").endedBy()).isEqualTo(EndedBy.SIGNAL);
        assertThat(jar.run("bash", "exit 137").endedBy()).isEqualTo(EndedBy.EXIT);
        assertThat(jar.run("python", "import ctypes; ctypes.string_at(0)").exitCode())
                .isEqualTo(128 + 11);
    }

    @Test
    void onlyTheMainProcessDecidesTheExitCodeHoweverEarlyTheOutputCloses() {
        String closing = "os.close(1); os.close(2)";
        for (String code : List.of(closing, "os.utime(1, (0, 0)); " + closing, "if os.fork(): " + closing)) {
            String program = "import os, time\nmain = os.getpid()\n" + code
                    + "\nif os.getpid() == main: time.sleep(0.1); os._exit(3)";
            assertThat(jar.run("python", program).exitCode()).as(code).isEqualTo(3);
        }
    }

    @Test
    void aRunEndsWithItsMainProcess() {
        var result = jar.run("bash", "setsid sleep 100 & (sleep 100 &); echo started");
        assertThat(result.stdout()).isEqualTo("started\n");
        assertThat(result.endedBy()).isEqualTo(EndedBy.EXIT);
        assertThat(result.warnings()).singleElement().asString().contains("was killed", "sleep 100");
    }

    @Test
    void outputThatFollowsTheMainProcessIsKept() {
        Map.of(
                        "bash", "exec > >(sleep .05; cat); echo done",
                        "python", "import os; os.system('(sleep .05; echo done) &')",
                        "node",
                                "require('child_process').spawn('sh', ['-c', 'sleep .05; echo done'], {stdio: 'inherit'}).unref()")
                .forEach((language, code) -> {
                    var result = jar.run(language, code);
                    assertThat(result.stdout()).as(language).isEqualTo("done\n");
                    assertThat(result.warnings()).as(language).isEmpty();
                });
    }

    @Test
    void backgroundWorkIsNamedEvenIfItHoldsNoOutput() {
        assertThat(jar.run("python", "import os; os.system('sleep 100 >/dev/null 2>&1 &')")
                        .warnings())
                .singleElement()
                .asString()
                .contains("sleep 100");
    }

    @Test
    void theWaitForBackgroundWorkIsNoPartOfTheTimeout() {
        var result = jar.run(Map.of("language", "bash", "code", "sleep 100 & sleep .55", "timeout", 1));
        assertThat(result.endedBy()).isEqualTo(EndedBy.EXIT);
    }

    @Test
    void usageCoversTheWholeRun() {
        var result = jar.run("python", "import time\nb = b'x' * (100 << 20)\nwhile time.process_time() < 0.3: pass");
        assertThat(result.cpuMs()).isGreaterThan(200);
        assertThat(result.peakMemoryBytes()).isBetween(100L * MIB, 200L * MIB);
    }

    @Test
    void theEnvironmentIsFitForOrdinaryPrograms() {
        String code = """
            import getpass, locale, multiprocessing as m, os, pathlib, pty, socket, time, zoneinfo
            def square(n): return n * n
            if __name__ == '__main__':
                (pathlib.Path.home() / 'f').write_text('é')
                print(locale.getpreferredencoding(), time.tzname[0], zoneinfo.ZoneInfo('Asia/Tokyo'), getpass.getuser())
                with socket.create_server(('localhost', 0)) as server:
                    socket.create_connection(server.getsockname()).close()
                print(os.isatty(pty.openpty()[1]), os.getcwd())
                for method in ('fork', 'spawn', 'forkserver'):
                    with m.get_context(method).Pool(2) as pool:
                        print(pool.map(square, [2, 3]))
            """;
        assertThat(jar.print("python", code))
                .isEqualTo("UTF-8 UTC Asia/Tokyo nobody\nTrue /tmp\n" + "[4, 9]\n".repeat(3));
        assertThat(jar.print("bash", "cp /bin/echo mine; ./mine ran; yes | head -1; cat <(echo fd)"))
                .isEqualTo("ran\ny\nfd\n");
    }

    @Test
    void nodeCollectsGarbageBeforeItMeetsTheMemoryLimit() {
        String block = "Array.from({ length: 40 }, () => new Array(2e5).fill(0.5))";
        assertThat(jar.print(
                        "node",
                        "let kept; for (let i = 0; i < 25; i++) kept = " + block + "; console.log(kept.length)"))
                .isEqualTo("40\n");
        assertThat(jar.run("node", "const kept = []; for (let i = 0; i < 12; i++) kept.push(" + block + ")")
                        .endedBy())
                .isEqualTo(EndedBy.MEMORY);
    }

    @Test
    void javaScriptMayMixRequireImportAndAwait() {
        for (String code : new String[] {
            "import p from 'node:path'; console.log(await p.basename('/a/b'))",
            "await (async () => console.log('b'))()",
            "sloppy = async () => { for await (const x of [await ('b')]) console.log(x) }; sloppy()",
            "const p = require('path'); console.log(await p.basename('/a/b'))",
            "// import nothing\nsloppy = 'b'; if (require.main === module) console.log(sloppy)",
            "import { createRequire } from 'module'; const require = createRequire(import.meta.url); console.log('b')"
        }) {
            assertThat(jar.print("node", code)).isEqualTo("b\n");
        }
    }
}
