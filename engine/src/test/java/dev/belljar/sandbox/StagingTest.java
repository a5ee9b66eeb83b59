package dev.belljar.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Mode;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Files arrive whole, or the cause is named. */
class StagingTest extends Rig {
    private static final String SHA256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    @Test
    void filesOfAnySizeArriveWithTheHashesThatAreReturned() throws IOException {
        var expected = new StringBuilder();
        for (int size : new int[] {0, 1, 65_535, 262_139, 262_144, 3_000_001, 7}) {
            String name = "d" + size % 3 + "/" + size;
            expected.append(stage(name, "0123456789".repeat(size / 10 + 1).substring(0, size)) + "  " + name + "\n");
        }
        run("import subprocess; subprocess.run(['sha256sum', '--check'], text=True, check=True, input='''" + expected
                + "''')");
        assertThat(collect()).isEmpty();
    }

    @Test
    void aSourceIsReadUpToItsSizeAndAKnownHashServesAsWell() throws IOException {
        var source = new ByteArrayInputStream(new byte[] {'a', 'b', 'c', 'a', 'b', 'c', 'd'});
        assertThat(sandbox.stage(new StagedFile("data", 3, Mode.FILE, Instant.EPOCH, Optional.empty()), source))
                .isEqualTo(SHA256_OF_ABC);
        assertThat(sandbox.stage(
                        new StagedFile(
                                "tool", 3, Mode.EXECUTABLE, Instant.ofEpochSecond(1234, 5), Optional.of(SHA256_OF_ABC)),
                        source))
                .isEqualTo(SHA256_OF_ABC);
        run("import os; print([(open(name).read(), os.access(name, os.X_OK)) for name in ('data', 'tool')])\n"
                + "print(os.stat('tool').st_mtime_ns)");
        assertThat(printed).hasToString("[('abc', False), ('abc', True)]\n1234000000005\n");
        assertThat(collect()).isEmpty();
    }

    @Test
    void aShortSourceIsWithdrawnAndMayBeStagedAgain() throws IOException {
        for (String path : new String[] {"again", "never"}) {
            assertThatExceptionOfType(EOFException.class)
                    .isThrownBy(() -> sandbox.stage(
                            new StagedFile(path, 500_000, Mode.FILE, Instant.EPOCH, Optional.empty()),
                            new ByteArrayInputStream(new byte[400_000])))
                    .withMessageContaining(path);
        }
        assertThat(stage("again", "abc")).isEqualTo(SHA256_OF_ABC);
        run("import os; print(os.listdir(), open('again').read())");
        assertThat(printed).hasToString("['again'] abc\n");
        assertThat(collect()).isEmpty();
    }

    @Test
    void aFullFolderIsNamed() {
        assertNotStaged(true, "/work, which holds 16 MiB, was full at 16", () -> stageMebibytes(40));
    }

    @Test
    void aFolderOutOfInodesIsNamed() {
        assertNotStaged(true, "/work, which holds 4096 files and folders, was full at ", () -> {
            for (int number = 0; number < 5000; number++) {
                stage(Integer.toString(number), "");
            }
        });
    }

    @Test
    void fullMemoryIsNamed() throws IOException {
        restartWithWorkOf(ByteSize.mebibytes(256));
        assertNotStaged(true, "memory", () -> stageMebibytes(200));
    }

    @Test
    void aPathThatCannotBeMadeIsNamed() {
        assertNotStaged(false, "could not be put in /work: File name too long", () -> stage("x".repeat(300), ""));
    }

    @Test
    void whatIsInTheWayIsReplacedAndNoLinkIsFollowed() throws IOException {
        stage("was-file", "");
        stage("was-folder/known", "");
        run("""
            import os
            os.symlink('/tmp', 'out'); os.symlink('/tmp/target', 'link'); os.mkfifo('fifo')
            os.symlink('/tmp', 'was-folder/out'); open('/tmp/spared', 'w')
            os.mkdir('closed', 0o500)
            os.chdir('was-folder')
            for _ in range(1500):
                os.mkdir('deep'); os.chdir('deep'); os.chmod('..', 0)
            """);
        var paths = List.of("closed/file", "fifo", "link", "out/file", "was-file/file", "was-folder");
        for (String path : paths) {
            stage(path, path);
        }
        python("import os; print(os.listdir('/tmp').count('spared'), {'file', 'target'} & {*os.listdir('/tmp')})\n"
                + "assert all(open(path).read() == path for path in '" + String.join(" ", paths) + "'.split())");
        assertThat(printed).hasToString("1 set()\n");
        assertThat(collect()).isEmpty();
    }

    private void stageMebibytes(int count) throws IOException {
        for (int number = 0; number < count; number++) {
            stage(Integer.toString(number), "x".repeat(1 << 20));
        }
    }

    private void assertNotStaged(boolean outOfRoom, String cause, ThrowingCallable staging) {
        assertThatExceptionOfType(StagingException.class)
                .isThrownBy(() -> {
                    staging.call();
                    run("print('ran')");
                })
                .withMessageContaining(cause)
                .returns(outOfRoom, StagingException::isOutOfRoom);
        assertThat(printed).isEmpty();
    }

    private void python(String code) throws IOException {
        shell("python3 - <<'END'\n" + code + "\nEND");
    }
}
