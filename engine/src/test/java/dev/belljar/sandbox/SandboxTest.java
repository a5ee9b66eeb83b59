package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Progress;
import dev.belljar.sandbox.docker.DockerProvider;
import dev.belljar.sandbox.linux.NativeProvider;
import dev.belljar.testing.Jar;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** One supervisor, with files and with call after call. */
@ParameterizedClass
@ValueSource(strings = {"native", "docker"})
class SandboxTest {
    private static final ByteSize ROOM = ByteSize.mebibytes(16);
    private static final Collector.Caps CAPS = new Collector.Caps(4, 50, 1 << 20, 3 << 20);
    private static final Limits LIMITS = new Limits(
            ByteSize.mebibytes(256),
            64,
            1,
            List.of(
                    new Limits.Scratch("/tmp", ROOM),
                    new Limits.Scratch("/dev/shm", ROOM),
                    new Limits.Scratch("/work", ROOM)));

    @AutoClose
    private final Backend backend;

    private final Sandbox sandbox;
    private final StringBuilder printed = new StringBuilder();
    private final Notes notes = new Notes();

    SandboxTest(String name) throws IOException {
        var total = ByteSize.mebibytes(1024);
        BackendProvider provider = name.equals("native")
                ? new NativeProvider(
                        Optional.empty(), Optional.empty(), Optional.empty(), List.of(), true, Optional.empty(), total)
                : new DockerProvider(
                        Optional.of(Jar.variable("TEST_DOCKER_HOST")),
                        Optional.empty(),
                        Optional.of(Jar.variable("TEST_DOCKER_IMAGE")),
                        total,
                        Progress.SILENT);
        backend = provider.open(trying -> Sandbox.start(trying, new Profile(Language.BASH, LIMITS, "/work"))
                .close());
        sandbox = Sandbox.start(backend, new Profile(Language.PYTHON, LIMITS, "/work"));
    }

    @Test
    void aSupervisorOutlivesATimeoutAndServesTheNextCallWithNothingLeftRunning() throws IOException {
        var stuck = run("import os, time\nopen('kept', 'w').close()\nos.fork()\ntime.sleep(60)", Duration.ofSeconds(1));
        assertThat(stuck.endedBy()).isEqualTo(EndedBy.TIMEOUT);
        sandbox.prepare(Language.BASH);
        run("set -- /proc/[0-9]*; echo $# *");
        assertThat(printed).hasToString("2 kept\n");
    }

    @Test
    void nodesClockLeavesOutItsWait() throws Exception {
        run("");
        long beforeStart = System.currentTimeMillis();
        sandbox.prepare(Language.NODE);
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
        sandbox.prepare(Language.BASH);
        run("rm made");
        sandbox.collect(CAPS, notes);
        assertThat(notes.lines).containsExactly("changed made: x", "removed gone", "removed made");
    }

    @Test
    void onlyWhatChangedComesBack() throws Exception {
        for (String name : List.of("same", "rewritten", "mapped", "gone", "d/東京 1")) {
            stage(name, "one");
        }
        run("""
            import mmap, os
            open('rewritten', 'w').write('one')
            with open('mapped', 'r+b') as file:
                view = mmap.mmap(file.fileno(), 0)
                view[0] = view[0] + 1
            os.remove('gone')
            os.rename('d/東京 1', 'd/é')
            os.chmod('d/é', 0o100)
            os.chmod('d', 0)
            open('big', 'w').write('x' * 600000)
            """);
        assertThat(sandbox.collect(CAPS, notes)).isTrue();
        assertThat(notes.lines)
                .containsExactlyInAnyOrder(
                        "changed mapped: pne",
                        "removed gone",
                        "removed d/東京 1",
                        "executable d/é: one",
                        "changed big: " + "x".repeat(600_000));
    }

    @Test
    void linksAreNotFollowedAndReadingIsCapped() throws IOException {
        run("""
            import os
            os.symlink('/etc/passwd', 'link')
            os.symlink('/proc/self/fd', 'folder-link')
            os.mkfifo('fifo')
            open(b'\\xff', 'w').close()
            open('sparse', 'w').truncate(1 << 40)
            open('x0', 'w').truncate(1 << 20)
            for n in 1, 2, 3:
                os.link('x0', f'x{n}')
            """);
        assertThat(sandbox.collect(CAPS, notes)).isTrue();
        assertThat(notes.lines.stream().map(line -> line.replace("\0", "")))
                .containsExactlyInAnyOrder(
                        "NOT_REGULAR link",
                        "NOT_REGULAR folder-link",
                        "NOT_REGULAR fifo",
                        "NOT_UTF8 \uFFFD",
                        "TOO_LARGE sparse",
                        "changed x0: ",
                        "changed x1: ",
                        "changed x2: ",
                        "OVER_TOTAL x3");
    }

    @Test
    void aWalkThatIsCutShortReportsNoRemoval() throws Exception {
        stage("z", "not reached");
        run("import os\nos.makedirs('a/b/c/d/e/f')\nfor n in range(100): os.makedirs(f'b/{n}')");
        assertThat(sandbox.collect(CAPS, notes)).isFalse();
        assertThat(notes.lines).containsExactly("TOO_DEEP a/b/c/d/e");
    }

    @Test
    void stagingFollowsNoLinkThatAnEarlierRunLeft() throws Exception {
        run("import os; os.symlink('/tmp', 'out')");
        stage("out/file", "");
        assertThatIOException().isThrownBy(() -> sandbox.prepare(Language.BASH));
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

    private void stage(String path, String text) throws Exception {
        byte[] bytes = text.getBytes(UTF_8);
        String digest =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        sandbox.stage(new StagedFile(path, bytes.length, false, Optional.of(digest)), new ByteArrayInputStream(bytes));
    }

    private void run(String code) throws IOException {
        assertThat(run(code, Duration.ofSeconds(30)).exitCode())
                .as(printed::toString)
                .isZero();
    }

    private Outcome run(String code, Duration timeout) throws IOException {
        return sandbox.run(
                new Program(code, "", Optional.empty(), timeout, ROOM),
                (_, bytes) -> printed.append(new String(bytes, UTF_8)),
                new Cancellation());
    }
}
