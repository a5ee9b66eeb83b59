package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.belljar.core.ByteSize;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A session's /work is changed from outside, beside processes that may have its files open. */
class SessionFilesTest extends SessionRig {
    private static final String TREE = "sorted(map(str, __import__('pathlib').Path().rglob('*')))";

    @Test
    void resetLeavesOnlyKnownFilesAndCollectedFolders() throws IOException {
        for (String path : List.of("same", "changed", "gone", "mode", "linked", "dir/same", "moved/file", "unstaged")) {
            stage(path, "abc");
        }
        eval("import os; os.mkdir('empty'); open('made', 'w').write('x')");
        collect();
        sandbox.unstage("unstaged");
        sandbox.unstage("never/there");
        rollBack("""
            open('changed', 'w').write('abd'); os.remove('gone'); os.chmod('mode', 0o755)
            os.remove('linked'); os.symlink('same', 'linked'); os.rename('moved', 'new'); os.symlink('new', 'moved')
            os.makedirs('empty/a/b'); open('dir/new', 'w'); os.mkfifo('fifo'); os.chmod('dir', 0)""");
        assertThat(sandbox.reset()).containsExactly("changed", "gone", "linked", "mode", "moved", "moved/file");
        assertThat(eval(TREE)).isEqualTo("['dir', 'dir/same', 'empty', 'made', 'same']");
        notes.lines.clear();
        assertThat(collect()).isEmpty();
    }

    @Test
    void aLargeFileIsSeenToChangeThroughAMappingFromAnEarlierCell() throws IOException {
        var caps = new Collector.Caps(4, 50, 4 << 20, 16 << 20, 50);
        stage("mapped", "x".repeat(2 << 20));
        stage("read", "x".repeat(2 << 20));
        eval(
                "import mmap\nwith open('mapped', 'r+b') as file: view = mmap.mmap(file.fileno(), 0)\nopen('read').close()");
        sandbox.collect(caps, notes);
        assertThat(notes.lines).isEmpty();
        eval("view[:1] = b'y'\nwith open('read', 'r+') as file: file.write('z')");
        sandbox.collect(caps, notes);
        assertThat(notes.lines)
                .map(line -> line.substring(0, line.indexOf(':') + 3))
                .containsExactly("changed mapped: y", "changed read: z");
    }

    @Test
    void aWriterWhoseFileWasReplacedFailsAndTheFolderIsFollowed() throws IOException {
        eval("import os; log = open('log', 'w'); os.mkdir('sub'); os.chdir('sub')");
        stage("log", "new");
        stage("sub", "now a file");
        var next = call("log.write('lost')");
        assertThat(next.reply().orElseThrow().error()).hasFieldOrPropertyWithValue("type", "ValueError");
        assertThat(warnings(next))
                .satisfiesExactly(
                        first -> assertThat(first).contains("closed unflushed: log"),
                        second -> assertThat(second).contains("/work/sub is gone"));
        assertThat(eval("open('log').read()")).isEqualTo("'new'");
    }

    @Test
    void aSessionSurvivesFilesThatDoNotFitItsFolder() throws IOException {
        eval("x = 1");
        stage("large", "old");
        stage("large", "x".repeat(17 << 20));
        stage("small", "fits");
        assertNoRoom("/work, which holds 16 MiB, was full at large");
        assertThat(eval("x, " + TREE)).isEqualTo("(1, ['small'])");
        assertThat(collect()).isEmpty();
    }

    @Test
    void aSessionSurvivesFilesThatDoNotFitItsMemory() throws IOException {
        restartWithWorkOf(ByteSize.mebibytes(256));
        eval("x = b'x' * (80 << 20)");
        stage("large", "x".repeat(60 << 20));
        assertNoRoom("memory was full at large");
        assertThat(eval("len(x) >> 20")).isEqualTo("80");
    }

    private void assertNoRoom(String cause) {
        assertThatExceptionOfType(StagingException.class)
                .isThrownBy(() -> call("x = 2"))
                .withMessageContaining(cause)
                .returns(true, StagingException::isOutOfRoom)
                .returns(List.of("large"), StagingException::missing);
    }
}
