package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Mode;
import dev.belljar.core.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Whatever a run does to its working directory gets the right report. */
class CollectingTest extends Rig {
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
                        "touched 644 rewritten",
                        "removed gone",
                        "removed d/東京 1",
                        "changed to 100 d/é: one",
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
                        "link link -> /etc/passwd",
                        "link folder-link -> /proc/self/fd",
                        "SPECIAL fifo",
                        "NOT_UTF8 \uFFFD",
                        "TOO_LARGE sparse",
                        "changed x0: ",
                        "changed x1: ",
                        "changed x2: ",
                        "OVER_TOTAL x3");
    }

    @Test
    void aChangeIsSeenThoughSizeAndTimesAreAsTheyWere() throws IOException {
        stage("restored", "one");
        stage("left", "abc");
        stage("right", "xyz");
        run("""
            import os
            before = os.stat('restored')
            open('restored', 'w').write('two')
            os.utime('restored', ns=(before.st_atime_ns, before.st_mtime_ns))
            os.rename('left', 'aside'); os.rename('right', 'left'); os.rename('aside', 'right')
            """);
        assertThat(collect()).containsExactly("changed left: xyz", "changed restored: two", "changed right: abc");
    }

    /** Large files are watched, and hashed only if they were opened, cut or replaced. */
    @Test
    void noWayOfChangingALargeFileGoesUnseen() throws IOException {
        stage("0", "x".repeat(1 << 20));
        var changed = List.of("cut", "in-flight", "left/f", "linked", "mapped", "replaced", "right/f");
        for (String path : changed) {
            stage(path, path.substring(0, 1).repeat(20_000));
        }
        for (String path : List.of("read", "made-executable")) {
            stage(path, "x".repeat(20_000));
        }
        run("""
            import mmap, os, socket
            def scribble(path):
                file = os.open(path, os.O_RDWR | os.O_NOATIME)
                view = mmap.mmap(file, 0)
                view[0] = view[0] + 1
                return file
            scribble('mapped')
            os.link('linked', 'alias'); scribble('alias'); os.remove('alias')
            ends = socket.socketpair()
            socket.send_fds(ends[0], [b'!'], [scribble('in-flight'), ends[0].fileno(), ends[1].fileno()])
            os.truncate('cut', 0); os.truncate('cut', 20000)
            os.remove('replaced'); open('replaced', 'w').write('y' * 20000)
            os.rename('left', 'aside'); os.rename('right', 'left'); os.rename('aside', 'right')
            open('read').read()
            os.chmod('made-executable', 0o755)
            """);
        assertThat(collect())
                .map(line -> line.replaceAll("(?s)^changed |: .*", ""))
                .containsOnlyOnceElementsOf(changed)
                .contains("touched 755 made-executable")
                .hasSize(changed.size() + 1);

        notes.lines.clear();
        shell("mv left aside; mv right left; mv aside right");
        assertThat(collect()).hasSize(2);
    }

    @Test
    void aNewModeAloneSendsNoContentAndIsReportedOnce() throws IOException {
        stage("script", "x");
        stage("private", "x");
        run("import os; os.chmod('script', 0o755); os.chmod('private', 0)");
        collect();
        collect();
        shell("chmod -x script");
        assertThat(collect()).containsExactly("touched 0 private", "touched 755 script", "touched 644 script");
    }

    @Test
    void modesTravelBothWaysWithoutTheSpecialBits() throws IOException {
        for (int bits : new int[] {0600, 0666, 0400}) {
            var file = new StagedFile("keys/" + new Mode(bits), 0, new Mode(bits), Instant.EPOCH, Optional.empty());
            sandbox.stage(file, InputStream.nullInputStream());
        }
        sandbox.stage(new Stat("keys", Stat.Kind.FOLDER, new Mode(0700), 0, 0, "", false));
        sandbox.stage(new Stat("shared", Stat.Kind.FOLDER, new Mode(0775), 0, 0, "", false));
        run("""
            import os
            print(*(f'{os.stat(name).st_mode & 0o7777:o}' for name in ('keys', 'keys/600', 'keys/666', 'keys/400', 'shared')))
            os.chmod('keys/666', 0o6750)
            open('new', 'w').close(); os.rename('new', 'keys/600')
            os.mkdir('closed'); os.chmod('closed', 0o1050)
            """);
        assertThat(printed).hasToString("700 600 666 400 775\n");
        assertThat(collect()).containsExactly("replaced 644 keys/600", "touched 750 keys/666");
        collect();
        assertThat(notes.lines).hasSize(2);
        assertThat(notes.folders).containsExactly("closed 50", "keys 700");
    }

    @Test
    void filesFoldersAndLinksMayTakeEachOthersPlaces() throws IOException {
        for (String path : List.of("to-folder", "to-link", "to-file/a", "folder-to-link/a", "linked")) {
            stage(path, "old");
        }
        run("""
            import os
            assert 0 == os.system('rm -r to-* folder-to-link; mkdir to-folder; printf 1 > to-folder/a; printf 2 > to-file')
            os.symlink('linked', 'to-link')
            os.symlink('to-folder', 'folder-to-link')
            os.link('linked', 'second-name')
            """);
        assertThat(collect())
                .containsExactly(
                        "removed folder-to-link",
                        "removed folder-to-link/a",
                        "link folder-to-link -> to-folder",
                        "changed second-name: old",
                        "removed to-file",
                        "removed to-file/a",
                        "changed to-file: 2",
                        "removed to-folder",
                        "changed to-folder/a: 1",
                        "removed to-link",
                        "link to-link -> linked");
    }

    @Test
    void namesKeepTheirExactCharacters() throws IOException {
        var names = List.of("e\u0301", "\u00e9", "עברית/ไทย", "\uD83D\uDE00", "a\n\"b\\ ", "-rf", "\uFFFD");
        for (String name : names) {
            stage(name, "");
        }
        run("""
            import os, pathlib
            for file in filter(pathlib.Path.is_file, pathlib.Path().rglob('*')):
                file.write_text('x')
            os.makedirs(b'bad\\xc3/inside')
            open(b'half\\xed\\xa0\\x80', 'w').close()
            """);
        assertThat(collect())
                .hasSize(names.size() + 2)
                .containsAll(
                        names.stream().map(name -> "changed " + name + ": x").toList())
                .contains("NOT_UTF8 bad\uFFFD", "NOT_UTF8 half\uFFFD\uFFFD\uFFFD");
    }

    @Test
    void aTreeThatIsTooDeepIsNamedAndAllElseIsReported() throws IOException {
        stage("gone", "");
        stage("s/s/s/s/s/kept", "");
        run("""
            import os
            os.remove('gone')
            for level in range(3000):
                os.mkdir('a'); os.chdir('a')
                if level == 2: open('deepest', 'w').close()
            """);
        assertThat(collect())
                .containsExactly("TOO_DEEP a/a/a/a/a", "changed a/a/a/deepest: ", "removed gone", "TOO_DEEP s/s/s/s/s");
    }

    @Test
    void theGreatestDepthAndPathLengthAreWithinTheGuestsMeans() throws IOException {
        run("""
            import os
            for name, levels in ('a', 255), ('b' * 255, 20):
                os.chdir('/work')
                for _ in range(levels):
                    os.mkdir(name); os.chdir(name)
                open('file', 'w').close()
            """);
        assertThat(sandbox.collect(new Collector.Caps(256, 2000, 1, 1, 100), notes))
                .isTrue();
        assertThat(notes.lines)
                .containsExactly(
                        "changed " + "a/".repeat(255) + "file: ", "TOO_DEEP " + ("b".repeat(255) + "/").repeat(16));
    }

    @Test
    void aWalkThatIsCutShortReportsNoRemoval() throws IOException {
        stage("z/file", "not reached");
        run("import os\nfor n in range(100): os.makedirs(f'b/{n}')");
        assertThat(sandbox.collect(CAPS, notes)).isFalse();
        assertThat(notes.lines).isEmpty();
    }

    @Test
    void aLongPathCountsAsSeveralEntriesAndSeveralReports() throws IOException {
        run("import os\nfor n in 'abc': open(n * 128, 'w')\nos.symlink('a', 'd' * 128)");
        assertThat(sandbox.collect(new Collector.Caps(4, 7, 1, 1, 0), notes)).isFalse();
        assertThat(sandbox.collect(new Collector.Caps(4, 8, 1, 1, 7), notes)).isFalse();
        assertThat(notes.lines).hasSize(3);
        assertThat(sandbox.collect(new Collector.Caps(4, 7, 1, 1, 2), notes)).isFalse();
        assertThat(sandbox.collect(new Collector.Caps(4, 8, 1, 1, 2), notes)).isTrue();
    }

    @Test
    void exactlyAsManyEntriesAsTheCapAreAWholeWalk() throws IOException {
        run("import os\nfor n in range(49): os.makedirs(f'b/{n}')");
        assertThat(collect()).isEmpty();
    }

    @Test
    void aRunThatFillsItsFolderIsStillCollected() throws IOException {
        stage("edited", "one");
        run("import os; os.system('printf two > edited; cat /dev/zero > full; cat /dev/zero > /tmp/full; chmod 0 .')");
        assertThat(collect()).containsExactly("changed edited: two", "TOO_LARGE full");
    }

    @Test
    void aRunThatFillsItsMemoryIsStillCollected() throws IOException {
        restartWithWorkOf(ByteSize.mebibytes(256));
        shell("head -c 1000000 /dev/zero | tr '\\0' x > made; mkdir z; cd z; seq -f %0250g 30000 | xargs touch");
        String code = """
            import os
            os.execlp('dd', 'dd', 'if=/dev/zero', 'of=/dev/shm/full', 'bs=4k')
            """;
        assertThat(run(code, Duration.ofSeconds(60)).endedBy()).isEqualTo(EndedBy.MEMORY);
        assertThat(sandbox.collect(CAPS, notes)).isFalse();
        assertThat(notes.lines).contains("changed made: " + "x".repeat(1_000_000));
    }
}
