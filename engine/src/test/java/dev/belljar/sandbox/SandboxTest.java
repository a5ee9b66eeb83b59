package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Cancellation;
import dev.belljar.runtime.Figures;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** One supervisor, with its program and its files. */
class SandboxTest extends Rig {
    private static final String SHOW = """
            import os
            os.makedirs('/tmp/.figures', exist_ok=True)
            os.chdir('/tmp/.figures')
            def show(number, body, note='{"saved_as": []}'):
                with open(f'{number}.png', 'wb') as png, open(f'{number}.json', 'w') as json:
                    png.write(b'\\x89PNG\\r\\n\\x1a\\n' + body)
                    json.write(note)
            """;

    @Test
    void aJudgedProgramHasAFileForStdinAndABufferedStdout() throws IOException {
        restart(Limits::asJudged);
        String code = """
            import mmap, os, sys
            size = os.fstat(0).st_size
            print(len(os.read(0, size)), len(mmap.mmap(0, 0, prot=mmap.PROT_READ)), sys.stdin.seek(0), input()[:2])
            os.write(1, b'first ')
            """;
        var program = new Program(code, "ab".repeat(1 << 20), Optional.empty(), Duration.ofMinutes(1), ROOM);
        var _ = sandbox.run(program, (_, bytes) -> printed.append(new String(bytes, UTF_8)), new Cancellation());
        assertThat(printed).hasToString("first 2097152 2097152 0 ab\n");
    }

    @Test
    void aSupervisorOutlivesATimeoutWithNothingLeftRunning() throws IOException {
        var stuck = run("import os, time\nopen('kept', 'w').close()\nos.fork()\ntime.sleep(60)", Duration.ofSeconds(1));
        assertThat(stuck.endedBy()).isEqualTo(EndedBy.TIMEOUT);
        shell("set -- /proc/[0-9]*; echo $# *");
        assertThat(printed).hasToString("2 kept\n");
    }

    @Test
    void nodesClockLeavesOutItsWait() throws Exception {
        long beforeStart = System.currentTimeMillis();
        restartFor(Language.NODE);
        Thread.sleep(1000);
        run("console.log(Math.round(Date.now() - process.uptime() * 1000))");
        assertThat(Long.parseLong(printed.toString().strip())).isGreaterThan(beforeStart + 900);
    }

    @Test
    void eachCollectionReportsOnlyWhatIsNewAndUntouchedFilesCostNothing() throws Exception {
        stage("large", "x".repeat(2 << 20));
        stage("gone", "x");
        run("import os; os.remove('gone'); open('made', 'w').write('x')");
        sandbox.collect(CAPS, notes);
        shell("rm made");
        sandbox.collect(CAPS, notes);
        assertThat(notes.lines).containsExactly("removed gone", "changed made: x", "removed made");
    }

    @Test
    void aStagedModuleWinsOverAPreloadedOne() throws Exception {
        stage("random.py", "MINE = 1");
        stage("json/__init__.py", "MINE = 2");
        run("import json, random; print(random.MINE, json.MINE)");
        assertThat(printed).hasToString("1 2\n");
        assertThat(sandbox.collect(CAPS, notes)).isTrue();
        assertThat(notes.lines).isEmpty();
    }

    @Test
    void figuresComeInOrderAndOnlyOnce() throws IOException {
        assertThat(Figures.takeFrom(sandbox)).isEqualTo(Figures.NONE);
        run(SHOW + """
            show(2, b'b', '{"saved_as": ["out/b.png"]}')
            show(1, b'a')
            open('more', 'w').close()
            """);
        var figures = Figures.takeFrom(sandbox);
        assertThat(figures.shown()).map(SandboxTest::body).containsExactly("a", "b");
        assertThat(figures.shown()).map(Figures.Figure::savedAs).containsExactly(List.of(), List.of("out/b.png"));
        assertThat(figures.more()).isTrue();
        assertThat(Figures.takeFrom(sandbox)).isEqualTo(Figures.NONE);
    }

    @Test
    void spoiltFiguresAreLeftOut() throws IOException {
        run(SHOW + """
            show(1, b'a', '{"saved_as": ["../up", 7, "kept"]}')
            show(2, b'b', 'no JSON')
            show(3, b'')
            os.truncate('3.png', 1 << 40)
            os.symlink('1.png', '4.png')
            os.mkfifo('5.png')
            os.makedirs('6.png/deep')
            open('7.png', 'w').write('no picture')
            show(9, b'ninth')
            """);
        var figures = Figures.takeFrom(sandbox);
        assertThat(figures.shown()).map(SandboxTest::body).containsExactly("a", "b");
        assertThat(figures.shown()).map(Figures.Figure::savedAs).containsExactly(List.of("kept"), List.of());
        assertThat(figures.more()).isTrue();
    }

    @Test
    void aLinkInPlaceOfTheFiguresFolderIsNotFollowed() throws IOException {
        run(SHOW + "show(1, b'a'); os.rename('/tmp/.figures', '/tmp/real'); os.symlink('real', '/tmp/.figures')");
        assertThat(Figures.takeFrom(sandbox)).isEqualTo(Figures.NONE);
    }

    private static String body(Figures.Figure figure) {
        return new String(Arrays.copyOfRange(figure.png(), 8, figure.png().length), UTF_8);
    }
}
