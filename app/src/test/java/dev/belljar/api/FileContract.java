package dev.belljar.api;

import static dev.belljar.api.Fixture.refused;
import static dev.belljar.client.Language.BASH;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.belljar.client.Change;
import dev.belljar.client.ChangedFile;
import dev.belljar.client.ErrorCode;
import dev.belljar.client.ExecuteRequest;
import dev.belljar.client.FileEntry;
import dev.belljar.client.FileVersion;
import dev.belljar.client.ListRequest;
import dev.belljar.client.ModelTools;
import dev.belljar.client.ProjectRun;
import dev.belljar.client.ReadRequest;
import dev.belljar.client.TestsRequest;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

interface FileContract extends Fixture {
    @Test
    default void namesMayHaveAnyCharacter() throws IOException {
        var project = newUser().project("Q3 + 100% ?#é");
        var paths = List.of("a b+c", "100%", "%41", "q?version=1#x", "s;t", "b\\c", "ü/😀/...", "n\nl", "*[{}]\"<>|");
        for (String path : paths) {
            assertThat(project.write(path, path).path()).isEqualTo(path);
            assertThat(project.readString(path)).isEqualTo(path);
        }
        assertThat(project.list()).extracting(FileEntry::path).containsExactlyInAnyOrderElementsOf(paths);
        assertThat(project.write("/work/x//./y/../z", "").path()).isEqualTo("x/z");
        assertThat(project.readString("./x/z")).isEmpty();
        for (String path : List.of("../../other/files/x", "..", "/etc/passwd", "", "folder/", "half\ud83d", "nul\0")) {
            refused(ErrorCode.INVALID_ARGUMENT, () -> project.write(path, "x"));
        }
        refused(ErrorCode.INVALID_ARGUMENT, () -> project.write("text", "half\ud83d"));
    }

    @Test
    default void bytesStreamBothWays(@TempDir Path folder) throws IOException {
        byte[] bytes = new byte[3 << 20];
        new Random(1).nextBytes(bytes);
        var project = newProject();
        var first = project.upload("big", Files.write(folder.resolve("in"), bytes));
        assertThat(first.size()).isEqualTo(bytes.length);
        assertThat(first.warnings()).isEmpty();
        try (var stream = Files.newInputStream(folder.resolve("in"))) {
            stream.skipNBytes(1);
            assertThat(project.upload("big", stream).change()).isEqualTo(Change.MODIFIED);
            assertThat(stream.read()).as("it is still open").isEqualTo(-1);
        }
        try (var old = project.open("big", 1)) {
            assertThat(List.of(old.version(), old.size(), old.sha256()))
                    .isEqualTo(List.of(1, first.size(), first.sha256()));
            assertThat(old.readAllBytes()).isEqualTo(bytes);
        }
        var target = Files.writeString(folder.resolve("out"), "old");
        Files.setPosixFilePermissions(target, PosixFilePermissions.fromString("rw-------"));
        project.download("big", target);
        assertThat(target).hasSize(bytes.length - 1);
        assertThat(Files.getPosixFilePermissions(target)).hasSize(2);
        assertThatThrownBy(() -> project.readString("big")).isInstanceOf(IOException.class);
        refused(ErrorCode.NOT_FOUND, () -> project.open("big", 3));
        refused(ErrorCode.INVALID_ARGUMENT, () -> project.open("big", 0));

        var part =
                project.read(ReadRequest.of("big").withVersion(1).withOffset(5).withLength(99));
        assertThat(part.content()).startsWith(bytes[5], bytes[6]).hasSize(99);
        assertThat(part.nextOffset()).hasValue(104);
        assertThat(List.of(part.path(), part.version(), part.size(), part.offset(), part.sha256()))
                .isEqualTo(List.of("big", 1, first.size(), 5L, first.sha256()));
    }

    @Test
    default void anUploadThatFailsStoresNothing() {
        var project = newProject();
        var broken = new IOException("the disk is gone");
        var half = new SequenceInputStream(new ByteArrayInputStream(new byte[100_000]), new InputStream() {
            @Override
            public int read() throws IOException {
                throw broken;
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                throw broken;
            }
        });
        assertThatThrownBy(() -> project.upload("half", half)).isSameAs(broken);
        refused(ErrorCode.TOO_LARGE, () -> project.write("sized", new byte[20 << 20]));
        refused(ErrorCode.TOO_LARGE, () -> project.upload("chunked", new ByteArrayInputStream(new byte[20 << 20])));
        assertThat(project.list()).isEmpty();
    }

    @Test
    default void aRunsChangesAreVersionsThatCanBeTakenBack() throws IOException {
        var project = newProject();
        project.write("n.txt", "one é");
        project.write("unseen", "");
        var run = project.execute(ExecuteRequest.of(BASH, "cat > n.txt; ls")
                .withStdin("two")
                .withInputFiles(List.of("*.txt"))
                .withOutputFiles(List.of("missing.csv")));
        assertThat(run.stdout()).isEqualTo("n.txt\n");
        assertThat(run.warnings()).anyMatch(warning -> warning.contains("missing.csv"));
        assertThat(run.files())
                .extracting(ChangedFile::path, ChangedFile::version, ChangedFile::change)
                .containsExactly(tuple("n.txt", 2, Change.MODIFIED));
        assertThat(project.runs())
                .extracting(ProjectRun::runId, ProjectRun::language, ProjectRun::changed, ProjectRun::paths)
                .containsExactly(tuple(run.runId(), "bash", 1, List.of("n.txt")));

        assertThat(project.undo().runId()).isEqualTo(run.runId());
        assertThat(project.read(ReadRequest.of("n.txt")).content())
                .asString(UTF_8)
                .isEqualTo("one é");
        assertThat(project.delete("n.txt").sha256()).isEmpty();
        assertThat(project.list(ListRequest.all().withPath("n.txt").withDeleted(true)))
                .extracting(FileEntry::deleted)
                .containsExactly(true);
        refused(ErrorCode.CONFLICT, () -> project.undo(run.runId()));
        assertThat(project.restore("n.txt", 2).version()).isEqualTo(5);
        assertThat(project.readString("n.txt")).isEqualTo("two");
        var versions = project.versions("n.txt").items();
        assertThat(versions).extracting(FileVersion::deleted).containsExactly(false, false, false, true, false);
        assertThat(versions).extracting(FileVersion::createdAt).isSorted();
        assertThat(versions.get(1).runId()).isEqualTo(Optional.of(run.runId()));
        assertThat(project.erase().versions()).isEqualTo(6);
    }

    @Test
    default void anEditReplacesOneOccurrenceOrAll() throws IOException {
        var project = newProject();
        project.write("a.py", "x = 1\r\ny = 1\r\n");
        refused(ErrorCode.INVALID_ARGUMENT, () -> project.edit("a.py", "= 1", "= 2"));
        refused(ErrorCode.NOT_FOUND, () -> project.edit("b.py", "= 1", "= 2"));
        assertThat(project.editAll("a.py", "= 1", "= 2").version()).isEqualTo(2);
        project.edit("a.py", "2\ny", "3\nz");
        assertThat(project.readString("a.py")).isEqualTo("x = 3\r\nz = 2\r\n");
    }

    @Test
    default void aListingGoesOnThroughItsPages() {
        var project = newProject();
        project.execute(BASH, "touch f{0001..1001}");
        var first = project.list();
        assertThat(first.items()).hasSize(1000);
        assertThat(first.stream().map(FileEntry::path)).hasSize(1001).endsWith("f1000", "f1001");
        var last = project.list(ListRequest.all().withCursor(first.nextCursor().orElseThrow()));
        assertThat(last.items()).hasSize(1).isEqualTo(first.next().orElseThrow().items());
        assertThat(last.next()).isEmpty();
    }

    @Test
    default void picturesComeBackAsBytes() throws IOException {
        var png = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(2, 2, BufferedImage.TYPE_INT_RGB), "png", png);
        var user = newUser();
        user.project().write("seed", png.toByteArray());
        assertThat(user.project().execute(BASH, "cp seed a.png").images())
                .singleElement()
                .satisfies(picture -> {
                    assertThat(picture.data()).isEqualTo(png.toByteArray());
                    assertThat(picture.mimeType()).isEqualTo("image/png");
                    assertThat(picture.path()).hasValue("a.png");
                });
        assertThat(ModelTools.of(user)
                        .call("file_read", "{\"path\": \"a.png\"}")
                        .images())
                .singleElement()
                .satisfies(picture -> assertThat(picture.data()).isEqualTo(png.toByteArray()));
    }

    @Test
    default void testsAreGeneratedForAFunction() {
        var project = newProject();
        project.write("m.py", "def sign(n: int) -> int:\n    return 1 if n > 0 else -1\n");
        var made = project.generateTests(
                TestsRequest.of("m.py").withFunction("sign").withTestsPerFunction(2));
        assertThat(made.tests()).as(made.warnings().toString()).isEqualTo(2);
        assertThat(made.testCode()).contains("sign(");
        assertThat(made.branchCoverage()).isOne();
        assertThat(made.runId()).isNotEmpty();
    }
}
