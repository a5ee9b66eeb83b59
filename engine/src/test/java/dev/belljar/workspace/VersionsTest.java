package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Sha256;
import dev.belljar.testing.Storage;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.ChangedFile.Change;
import dev.belljar.workspace.versions.FileEntry;
import dev.belljar.workspace.versions.Retention;
import dev.belljar.workspace.versions.RunRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What holds for stored projects and real folders alike, wherever the state is kept. */
@ParameterizedClass
@MethodSource("homes")
@Tag("storage")
class VersionsTest {
    @Parameter(0)
    boolean inFolder;

    @Parameter(1)
    Storage storage;

    @TempDir
    Path data;

    @TempDir
    Path folder;

    private Desk desk;

    static Stream<Arguments> homes() {
        return Storage.selected().stream()
                .flatMap(storage -> Stream.of(Arguments.of(false, storage), Arguments.of(true, storage)));
    }

    @BeforeEach
    void open() {
        storage.assign(data);
        desk = new Desk(settings());
    }

    @AfterEach
    void close() {
        desk.close();
    }

    @Test
    void eachChangeIsAVersionAndNoneIsRewritten() throws IOException {
        assertThat(desk.write("a.txt", "one").file())
                .isEqualTo(new ChangedFile("a.txt", 1, 3, Sha256.of("one"), Change.CREATED));
        desk.write("a.txt", "two");
        desk.project.delete(at("a.txt"));
        assertRefused(() -> desk.read("a.txt"), ErrorCode.NOT_FOUND, "deleted in version 3");
        assertRefused(() -> desk.project.delete(at("a.txt")), ErrorCode.NOT_FOUND, "a.txt");
        assertRefused(() -> desk.project.restore(at("a.txt"), 3), ErrorCode.NOT_FOUND, "deleted");
        assertRefused(() -> desk.project.restore(at("a.txt"), 9), ErrorCode.NOT_FOUND, "no version 9");
        assertThat(desk.paths()).isEmpty();
        assertThat(desk.list("", true)).containsExactly(new FileEntry("a.txt", 3, 0, null, true, null));

        assertThat(desk.project.restore(at("a.txt"), 1).file().version()).isEqualTo(4);
        assertThat(desk.history("a.txt")).containsExactly("one", "two", "-", "one");
    }

    @Test
    void aBrokenOrOversizedUploadStoresNothing() throws IOException {
        reopen(settings().with(Options.MAX_FILE_SIZE, "4"));
        desk.write("a", "four");
        assertRefused(() -> desk.write("a", "five!"), ErrorCode.TOO_LARGE, "max-file-size", "4 bytes");
        var broken = new SequenceInputStream(Desk.stream("ha"), new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("cut off");
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                return read();
            }
        });
        assertThatThrownBy(() -> desk.project.write(at("a"), broken)).hasMessage("cut off");
        assertThat(desk.history("a")).containsExactly("four");
        assertThat(Storage.blobs(data)).containsExactly(Sha256.of("four"));
    }

    @Test
    void aProjectStaysATree() throws IOException {
        desk.write("file", "x");
        desk.write("dir/inner", "y");
        assertRefused(() -> desk.write("file/below", "z"), ErrorCode.CONFLICT, "\"file\"");
        assertRefused(() -> desk.write("dir", "z"), ErrorCode.CONFLICT, "folder");

        var run = desk.begin()
                .write("file/below", "z")
                .write("dir", "z")
                .write("fine", "z")
                .commit();
        assertThat(run.paths()).containsExactly("fine");
        assertThat(run.warnings()).hasSize(2).anyMatch(each -> each.startsWith("\"file/below\" was not stored"));
        assertThat(desk.begin().commit().given).containsOnlyKeys("dir/inner", "file", "fine");
    }

    @Test
    void listsPageInOrderWithoutGapsOrRepeats() throws IOException {
        var paths = new ArrayList<>(List.of("a b", "a.txt", "a/b", "a0", "é", "\uFFFD", "😀"));
        IntStream.range(0, 1100).forEach(number -> paths.add(3, "a/c/" + (9999 - number)));
        var run = desk.begin();
        for (String path : paths) {
            run.write(path, "");
        }
        assertThat(run.commit().paths()).isEqualTo(paths);

        assertThat(desk.paths()).isEqualTo(paths);
        assertThat(desk.list("a", false)).hasSize(1101);
        assertThat(desk.list("a.txt", false)).extracting(FileEntry::path).containsExactly("a.txt");
        assertThat(desk.list("nowhere", false)).isEmpty();
        var cursor = Optional.<String>empty();
        for (String path : paths.subList(0, 5)) {
            var page = desk.project.list(ProjectPath.ROOT, cursor, false).first(1);
            assertThat(page.items()).extracting(FileEntry::path).containsExactly(path);
            cursor = page.next();
        }
        assertRefused(
                () -> desk.project.list(ProjectPath.ROOT, Optional.of("2"), false),
                ErrorCode.INVALID_ARGUMENT,
                "cursor");
    }

    @Test
    void inputsAreChosenByPathFolderOrGlob() throws IOException {
        for (String path : List.of("a.csv", "b[1].csv", "b1.csv", "d/c.csv", "d/e/f.txt", "dd/g.txt")) {
            desk.write(path, path);
        }
        assertThat(desk.begin("d").commit().given).containsOnlyKeys("d/c.csv", "d/e/f.txt");
        assertThat(desk.begin("/work/d/e/", "./a.csv", "d/e/f.txt").commit().given)
                .containsOnlyKeys("a.csv", "d/e/f.txt");
        assertThat(desk.begin("b[1].csv").commit().given).containsOnlyKeys("b[1].csv");
        assertThat(desk.begin("**/*.txt").commit().given).containsOnlyKeys("d/e/f.txt", "dd/g.txt");
        assertRefused(() -> desk.begin("a.csv", "*.txt"), ErrorCode.NOT_FOUND, "*.txt");
        assertRefused(() -> desk.begin("a.csv/x"), ErrorCode.NOT_FOUND, "a.csv/x");
    }

    @Test
    void aMirrorOverItsLimitNamesWhatIsLargest() throws IOException {
        desk.write("small", "1");
        desk.write("videos/large", "1234567890");
        reopen(settings().with(Options.MAX_MIRROR_SIZE, "10"));
        assertRefused(
                desk::begin, ErrorCode.TOO_LARGE, "are \"videos/large\" (10 bytes)", "\"videos/\"", "input_files");
        assertThat(desk.begin("videos").commit().given).hasSize(1);
        reopen(settings().with(Options.MAX_MIRROR_FILES, "1"));
        assertRefused(desk::begin, ErrorCode.TOO_LARGE, "more than 1");

        reopen(settings().with(Options.MAX_FILE_SIZE, "9"));
        var run = desk.begin().commit();
        assertThat(run.given).containsOnlyKeys("small");
        assertThat(run.warnings()).singleElement().asString().contains("videos/large", "9 bytes");
    }

    @Test
    void aRunThatWasOvertakenIsSetAsideWhole() throws IOException {
        for (String path : List.of("both", "untouched", "agreed", "deleted")) {
            desk.write(path, "old");
        }
        var run = desk.begin();
        desk.write("both", "theirs");
        desk.write("untouched", "theirs");
        desk.write("agreed", "same");
        desk.project.delete(at("deleted"));
        run.write("both", "run's")
                .write("agreed", "same")
                .write("deleted", "run's")
                .commit();

        assertThat(run.files).isEmpty();
        assertThat(run.warnings()).singleElement().asString().contains("while the run was going", run.id);
        assertThat(desk.read("both")).isEqualTo("theirs");
        assertThat(desk.project.redo(run.id, true).files())
                .extracting(ChangedFile::path, ChangedFile::change)
                .containsExactly(tuple("both", Change.MODIFIED), tuple("deleted", Change.CREATED));
        assertThat(desk.history("both")).containsExactly("old", "theirs", "run's");
        assertThat(desk.read("untouched")).isEqualTo("theirs");
    }

    @Test
    void overwritingWhatWasNotMirroredWarns() throws IOException {
        desk.write("given", "x");
        desk.write("other", "old");
        var run = desk.begin("given").write("other", "new").write("given", "y").commit();
        assertThat(run.warnings()).singleElement().asString().contains("\"other\"", "not been given", "version 1");
    }

    @Test
    void aModeIsAVersionThatOutlivesWritesAndComesBackWithARestore() throws IOException {
        desk.write("tool", "one");
        assertThat(desk.begin().chmod("tool", 0700).commit().files).isEmpty();
        desk.write("tool", "two");
        assertThat(desk.begin().commit().modes).containsEntry("tool", "700");

        desk.project.restore(at("tool"), 1);
        assertThat(desk.begin().commit().modes).containsEntry("tool", "644");
        assertThat(desk.history("tool")).containsExactly("one", "one", "two", "one");
    }

    @Test
    void runsAreUndoneOneByOneAndWholeOrNotAtAll() throws IOException {
        assertRefused(() -> desk.project.undo(Optional.empty()), ErrorCode.NOT_FOUND, "No run");
        desk.write("a", "0");
        var first = desk.begin().write("a", "1").write("b", "1").commit();
        var second = desk.begin().write("a", "2").commit();
        var idle = desk.begin().commit();
        assertThat(desk.project.runs(Optional.empty()).items())
                .extracting(RunRecord::runId, RunRecord::paths)
                .containsExactly(
                        tuple(idle.id, List.of()), tuple(second.id, List.of("a")), tuple(first.id, List.of("a", "b")));
        assertThat(desk.project.changes(Optional.of(first.id))).isEqualTo(first.files);

        assertRefused(() -> desk.project.undo(Optional.of(first.id)), ErrorCode.CONFLICT, "since: \"a\".");
        assertThat(desk.read("b")).isEqualTo("1");
        assertThat(desk.project.undo(Optional.empty()).runId()).isEqualTo(second.id);
        assertRefused(() -> desk.project.undo(Optional.empty()), ErrorCode.CONFLICT, "already", first.id);
        assertThat(desk.project.undo(Optional.of(first.id)).files())
                .extracting(ChangedFile::path, ChangedFile::change)
                .containsExactly(tuple("a", Change.MODIFIED), tuple("b", Change.DELETED));
        assertThat(desk.history("a")).containsExactly("0", "1", "2", "1", "0");
        assertThat(desk.paths()).containsExactly("a");
    }

    @Test
    void aRunSwapsFilesAndFoldersAndThatCanBeUndone() throws IOException {
        for (String path : List.of("dir/a", "dir/sub/b", "file", "plain")) {
            desk.write(path, path);
        }
        var before = desk.begin().commit().given;
        var run = desk.begin()
                .remove("dir", "dir/a", "dir/sub", "dir/sub/b", "file", "plain")
                .write("dir", "1")
                .write("file/inner", "2")
                .commit();
        assertThat(run.warnings()).isEmpty();
        assertThat(run.paths()).containsExactly("dir", "dir/a", "dir/sub/b", "file", "file/inner", "plain");
        assertThat(desk.begin().commit().given).isEqualTo(Map.of("dir", "1", "file/inner", "2"));

        assertThat(desk.project.undo(Optional.empty()).warnings()).isEmpty();
        assertThat(desk.begin().commit().given).isEqualTo(before);
    }

    @Test
    void aRunWithNoVersionOfTheFolderThatReplacedAFileIsUndoneToo() throws IOException {
        desk.write("x", "file");
        var old = desk.begin().remove("x");
        old.folders.add("x");
        old.write("x/y", "inner").commit();
        desk.project.undo(Optional.of(old.id));
        assertThat(desk.begin().commit().given).isEqualTo(Map.of("x", "file"));
    }

    @Test
    void noRemovalIsCommittedIfAnyFileWasLeftOut() throws IOException {
        desk.write("moved", "only copy");
        desk.write("dir/given", "x");
        var skipping = desk.begin().write("fine", "x").remove("moved");
        skipping.checkout.leftOut("archive.tar", "it is too large", true);
        assertThat(skipping.commit().paths()).containsExactly("fine");
        assertThat(skipping.warnings()).anyMatch(each -> each.startsWith("\"moved\" was not removed"));

        var clashing = desk.begin();
        desk.write("dir/late", "x");
        assertThat(clashing.write("dir", "only copy")
                        .remove("moved", "dir/given")
                        .commit()
                        .files)
                .isEmpty();
        assertThat(desk.paths()).containsExactly("dir/given", "dir/late", "fine", "moved");
    }

    @Test
    void aSpentJournalGoesWithItsDatabasesNewContentAndOnlyThen() throws IOException {
        for (String path : List.of("a.db", "a.db-wal", "big.db", "big.db-wal", "travel-journal")) {
            desk.write(path, "old");
        }
        var run = desk.begin().write("a.db", "new");
        run.checkout.leftOut("big.db", "it is too large", true);
        run.remove("a.db-wal", "big.db-wal", "travel-journal").commit();
        assertThat(desk.paths()).containsExactly("a.db", "big.db", "big.db-wal", "travel-journal");
    }

    @Test
    void aLastingCopyIsSentOnlyWhatDiffers() throws IOException {
        for (String path : List.of("in/same", "in/edited", "in/deleted", "in/removed", "unasked")) {
            desk.write(path, "old");
        }
        var copy = WorkingCopy.forSession();
        var inputs = PathSelection.of(List.of("in", "in/deleted"));
        desk.begin(copy, inputs)
                .write("made", "1")
                .write("unasked/x", "1")
                .remove("in/removed")
                .commit();
        desk.write("in/edited", "new");
        desk.write("in/added", "new");
        desk.project.delete(at("in/deleted"));

        var second = desk.begin(copy, inputs.asFarAsThere()).write("made", "2").commit();
        assertThat(second.given).containsOnlyKeys("in/added", "in/edited", "in/removed");
        assertThat(second.unstaged).containsExactlyInAnyOrder("in/deleted", "in/removed", "unasked");
        assertThat(second.warnings()).isEmpty();

        var discarded = desk.begin(copy, inputs.asFarAsThere()).write("made", "3");
        assertThat(discarded.given).isEmpty();
        discarded.checkout.close();
        assertThat(desk.begin(copy, inputs.asFarAsThere()).commit().given).isEqualTo(Map.of("made", "2"));
    }

    @Test
    void aRunWhoseVersionsWerePrunedIsNotUndoneByHalves() throws IOException {
        desk.write("a", "0");
        var lostItsPast = desk.begin().write("a", "1").write("b", "1").commit();
        var lostItsOwn = desk.begin().write("c", "1").write("d", "1").commit();
        desk.write("c", "2");
        desk.project.prune(new Retention(1, Duration.ZERO, false));

        assertRefused(() -> desk.project.undo(Optional.of(lostItsPast.id)), ErrorCode.CONFLICT, "pruned", "\"a\"");
        assertRefused(() -> desk.project.undo(Optional.of(lostItsOwn.id)), ErrorCode.CONFLICT, "pruned");
        assertThat(desk.paths()).containsExactly("a", "b", "c", "d");
    }

    @Test
    void aRunOverTheQuotaCommitsNoneOfItsFilesAndUndoStillWorks() throws IOException {
        reopen(settings().with(Options.QUOTA, "10"));
        desk.write("a", "1234");
        desk.write("copy", "1234");
        desk.begin().write("a", "567890").commit();
        assertRefused(
                () -> desk.begin().write("copy", "567890").write("b", "x").commit(),
                ErrorCode.QUOTA_EXCEEDED,
                "10 bytes",
                "prune");
        assertThat(desk.begin().commit().given).containsOnlyKeys("a", "copy").containsEntry("copy", "1234");

        desk.project.undo(Optional.empty());
        desk.project.prune(new Retention(1, Duration.ZERO, false));
        assertThat(desk.write("b", "abcdef").file().version()).isEqualTo(1);
    }

    @Test
    void writersInTwoEnginesEachGetAVersion() throws Exception {
        try (var other = new Desk(settings());
                var threads = Executors.newFixedThreadPool(8)) {
            var writes = IntStream.range(0, 40)
                    .<Callable<WriteResult>>mapToObj(
                            number -> () -> (number % 2 == 0 ? desk : other).write("a", "text " + number));
            for (var done : threads.invokeAll(writes.toList())) {
                var written = done.get();
                assertThat(written.warnings()).isEmpty();
                assertThat(Sha256.of(desk.read("a", Optional.of(written.file().version()))))
                        .isEqualTo(written.file().sha256());
            }
        }
        assertThat(desk.history("a")).hasSize(40).doesNotHaveDuplicates().endsWith(desk.read("a"));
    }

    private Settings settings() {
        return inFolder ? Desk.folder(data, folder) : Desk.stored(data);
    }

    private void reopen(Settings settings) {
        desk.close();
        desk = new Desk(settings);
    }
}
