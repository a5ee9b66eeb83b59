package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.core.Sha256;
import dev.belljar.store.Store;
import dev.belljar.testing.Await;
import dev.belljar.workspace.checkout.Commit;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.folder.FolderHome;
import dev.belljar.workspace.folder.FolderRules;
import dev.belljar.workspace.folder.FolderSettings;
import dev.belljar.workspace.host.HostFolder;
import dev.belljar.workspace.host.StatHash;
import dev.belljar.workspace.path.Node;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectLimits;
import dev.belljar.workspace.path.Warnings;
import dev.belljar.workspace.versions.ChangedFile;
import dev.belljar.workspace.versions.FileEntry;
import dev.belljar.workspace.versions.History;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing of the user's is given up. */
class FolderProjectTest {
    @TempDir
    Path data;

    @TempDir
    Path folder;

    @Test
    void whatIsOverwrittenIsStoredFirstEvenIfItsSizeAndTimeAreUnchanged() throws IOException {
        try (var desk = new Desk(settings())) {
            var file = Files.writeString(folder.resolve("a"), "mine");
            assertThat(desk.list("", false)).containsExactly(new FileEntry("a", 0, 4, Sha256.of("mine"), false, null));
            desk.begin().write("a", "1234").commit();
            var time = Files.getLastModifiedTime(file);
            Files.setLastModifiedTime(Files.writeString(file, "edit"), time);
            desk.write("a", "tool");
            Files.writeString(file, "last");
            desk.project.delete(at("a"));

            assertThat(desk.history("a")).containsExactly("mine", "1234", "edit", "tool", "last", "-");
            assertThat(folder).isEmptyDirectory();
        }
    }

    @Test
    void anOutsideEditDuringOrAfterARunIsKept() throws IOException {
        try (var desk = new Desk(settings())) {
            var file = Files.writeString(folder.resolve("a"), "before");
            var run = desk.begin();
            Files.writeString(file, "during");
            assertThat(run.write("a", "run's").commit().warnings())
                    .singleElement()
                    .asString()
                    .contains("while");
            assertThat(file).hasContent("during");
            desk.project.redo(run.id, true);
            Files.writeString(file, "after");

            assertRefused(() -> desk.project.undo(Optional.empty()), ErrorCode.CONFLICT, "\"a\"");
            assertThat(desk.history("a")).containsExactly("during", "run's", "after");
        }
    }

    @Test
    void aLastingCopySeesAnEditThatKeepsSizeAndTime() throws Exception {
        try (var desk = new Desk(settings())) {
            var file = Files.writeString(folder.resolve("a"), "old");
            Await.until("the file's stamp counts", () -> {
                try (var open = new HostFolder(folder, List.of())) {
                    return open.stamp(at("a")) != StatHash.NONE;
                }
            });
            var copy = WorkingCopy.forSession();
            desk.begin(copy, PathSelection.ALL).commit();
            var time = Files.getLastModifiedTime(file);
            Files.setLastModifiedTime(Files.writeString(file, "new"), time);
            assertThat(desk.begin(copy, PathSelection.ALL).commit().given).containsEntry("a", "new");
        }
    }

    @Test
    void aFileThatIsSavedDuringTheMirrorArrivesWhole() throws IOException {
        for (String name : List.of("a", "grows", "shrinks", "torn")) {
            Files.writeString(folder.resolve(name), "middling");
        }
        try (var desk = new Desk(settings());
                var checkout = desk.project.checkout(WorkingCopy.forOneRun())) {
            var run = desk.new Run(checkout) {
                @Override
                public String stage(
                        String path,
                        long size,
                        Mode mode,
                        Instant modified,
                        Optional<String> sha256,
                        InputStream content)
                        throws IOException {
                    if (path.equals("a")) {
                        Files.writeString(folder.resolve("grows"), "a much longer text");
                        Files.writeString(folder.resolve("shrinks"), "short");
                    } else if (path.equals("torn") && !given.containsKey(path)) {
                        Files.writeString(folder.resolve(path), "rewritten in place");
                    }
                    return super.stage(path, size, mode, modified, sha256, content);
                }
            };
            checkout.mirror(PathSelection.ALL, run);
            assertThat(run.given.values())
                    .containsExactly("middling", "a much longer text", "short", "rewritten in place");
            assertThat(run.warnings()).isEmpty();
        }
    }

    @Test
    void aPrivateFileIsPrivateAgainWhenItIsRestored() throws IOException {
        var mode = PosixFilePermissions.fromString("rw-------");
        var key = Files.setPosixFilePermissions(Files.writeString(folder.resolve("key"), "secret"), mode);
        try (var desk = new Desk(settings())) {
            desk.project.delete(at("key"));
            desk.project.restore(at("key"), 1);
            assertThat(Files.getPosixFilePermissions(key)).isEqualTo(mode);
        }
    }

    @Test
    void aRepairDoesNotBringBackANewFileThatHadArrivedAndWasRemoved() throws IOException {
        commitAndDie("arrived", "waiting");
        Files.writeString(folder.resolve(FolderRules.temporaryName(at("waiting"))), "new");
        try (var store = new Store(data)) {
            store.transaction(handle -> handle.execute("UPDATE pending_writes SET prepared = TRUE"));
        }
        new Desk(settings()).close();
        assertThat(folder.toFile().list()).containsExactly("waiting");
    }

    @Test
    void undoDoesNotBringBackWhatTheUserHadRemoved() throws IOException {
        try (var desk = new Desk(settings())) {
            desk.write("a", "old");
            Files.delete(folder.resolve("a"));
            assertThat(desk.list("", true)).extracting(FileEntry::deleted).containsExactly(true);
            desk.begin().write("a", "new").commit();
            desk.project.undo(Optional.empty());
            assertThat(folder).isEmptyDirectory();

            desk.write("b", "file");
            Files.delete(folder.resolve("b"));
            Files.createDirectory(folder.resolve("b"));
            assertThat(desk.history("b")).containsExactly("file", "-");
        }
    }

    @Test
    void aWriteIsARenameThatKeepsModeAndOwner() throws IOException {
        try (var desk = new Desk(settings())) {
            var file = Files.writeString(folder.resolve("a"), "old");
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-----"));
            Files.setAttribute(file, "unix:uid", OrdinaryUser.UID);
            var twin = Files.createLink(folder.resolve("twin"), file);
            desk.begin().write("a", "new").commit();

            assertThat(file).hasContent("new");
            assertThat(twin).hasContent("old");
            assertThat(Files.readAttributes(file, "unix:mode,uid,gid"))
                    .isEqualTo(Files.readAttributes(twin, "unix:mode,uid,gid"));

            Files.setAttribute(folder, "unix:uid", OrdinaryUser.UID);
            desk.write("made/new", "x");
            assertThat(List.of(Files.getOwner(folder.resolve("made")), Files.getOwner(folder.resolve("made/new"))))
                    .containsOnly(Files.getOwner(folder));
        }
    }

    @Test
    void whatCannotBeStoredFirstIsNotReplacedButCanBeRead() throws IOException {
        var large = Files.writeString(folder.resolve("large"), "123456");
        var beyondQuota = Files.writeString(folder.resolve("small"), "1234");
        try (var desk = new Desk(settings().with(Options.MAX_FILE_SIZE, "5").with(Options.QUOTA, "3"))) {
            assertRefused(() -> desk.write("large", "x"), ErrorCode.TOO_LARGE, "stored first");
            assertRefused(() -> desk.project.delete(at("large")), ErrorCode.TOO_LARGE, "stored first");
            assertThat(desk.begin("small").write("large", "x").commit().warnings())
                    .singleElement()
                    .asString()
                    .contains("large");
            assertRefused(() -> desk.write("small", "x"), ErrorCode.QUOTA_EXCEEDED);
            assertThat(List.of(desk.read("large"), desk.read("small"))).containsExactly("123456", "1234");
        }
        assertThat(large).hasContent("123456");
        assertThat(beyondQuota).hasContent("1234");
    }

    @Test
    void whatTheUserCannotReadOrReplaceGetsAWarning() throws Throwable {
        OrdinaryUser.run(
                () -> {
                    Files.writeString(
                            Files.createDirectory(folder.resolve("closed")).resolve("a"), "x");
                    var fixed = Files.writeString(
                            Files.createDirectory(folder.resolve("fixed")).resolve("a"), "old");
                    Files.writeString(folder.resolve("secret"), "kept");
                    Files.setPosixFilePermissions(
                            folder.resolve("fixed"), PosixFilePermissions.fromString("r-x------"));
                    for (String name : List.of("closed", "secret")) {
                        Files.setPosixFilePermissions(
                                folder.resolve(name), PosixFilePermissions.fromString("-w-------"));
                    }
                    try (var desk = new Desk(settings())) {
                        var run = desk.begin()
                                .write("fixed/a", "new")
                                .write("secret", "lost")
                                .write("made", "x")
                                .commit();
                        assertThat(run.given).containsOnlyKeys("fixed/a");
                        assertThat(run.warnings())
                                .allMatch(each -> each.contains("Permission denied"))
                                .extracting(each -> each.substring(0, each.indexOf(':')))
                                .containsExactlyInAnyOrder(
                                        "\"closed\" was not mirrored into the sandbox",
                                        "\"secret\" was not stored",
                                        "\"fixed/a\" could not be changed in the folder");
                        assertThat(fixed).hasContent("old");
                        assertThat(Files.size(folder.resolve("secret"))).isEqualTo(4);
                        assertThat(desk.read("fixed/a", Optional.of(2))).isEqualTo("new");
                        assertThat(desk.project.undo(Optional.empty()).files())
                                .extracting(ChangedFile::path)
                                .containsExactly("made");
                    }
                },
                data,
                folder);
    }

    @Test
    void aCrashAfterTheCommitIsRepairedAtTheNextStartAroundLaterEdits() throws IOException {
        for (String name : List.of("waiting", "edited", "reverted", "removed", "done")) {
            Files.setLastModifiedTime(Files.writeString(folder.resolve(name), "old"), FileTime.fromMillis(1000));
        }
        commitAndDie("waiting", "edited", "reverted", "removed", "done", "deep/new", "taken");
        Files.writeString(folder.resolve(FolderRules.temporaryName(at("waiting"))), "ha");
        Files.writeString(folder.resolve("done"), "new");
        Files.setLastModifiedTime(Files.writeString(folder.resolve("edited"), "own"), FileTime.fromMillis(1000));
        Files.writeString(folder.resolve("reverted"), "old");
        Files.writeString(folder.resolve("taken"), "own");
        Files.delete(folder.resolve("removed"));

        new Desk(settings()).close();
        try (var files = Files.walk(folder)) {
            assertThat(files.filter(Files::isRegularFile))
                    .map(file -> folder.relativize(file) + "=" + Files.readString(file))
                    .containsExactlyInAnyOrder(
                            "waiting=new", "done=new", "deep/new=new", "edited=own", "reverted=old", "taken=own");
        }
        Files.delete(folder.resolve("deep/new"));
        try (var desk = new Desk(settings())) {
            assertThat(folder.resolve("deep/new")).doesNotExist();
            assertThat(desk.history("edited")).containsExactly("old", "new", "own");
        }
    }

    @Test
    void aRepairKeepsAFileAsPrivateAsItWasMadeAfterTheCrash() throws IOException {
        var file = Files.writeString(folder.resolve("a"), "old");
        commitAndDie("a");
        var mode = PosixFilePermissions.fromString("rw-------");
        Files.setPosixFilePermissions(file, mode);
        new Desk(settings()).close();
        assertThat(file).hasContent("new");
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(mode);
    }

    @Test
    void damagedContentNeverReplacesAFile() throws IOException {
        try (var desk = new Desk(settings())) {
            String sha256 = desk.write("a", "first").file().sha256();
            desk.write("a", "second");
            Files.writeString(data.resolve("blobs/" + sha256.substring(0, 2) + "/" + sha256), "fir5t");
            assertThat(desk.project.restore(at("a"), 1).warnings())
                    .singleElement()
                    .asString()
                    .contains("damaged");
            assertThat(folder.resolve("a")).hasContent("second");
            assertThat(folder.toFile().list()).containsExactly("a");
        }
    }

    @Test
    void historyFollowsTheRealPathAndNeverMixes(@TempDir Path elsewhere) throws IOException {
        var second = Files.createDirectory(elsewhere.resolve("second"));
        try (var one = new Desk(settings());
                var two = new Desk(Desk.folder(data, second));
                var linked = new Desk(Desk.folder(data, Files.createSymbolicLink(elsewhere.resolve("link"), folder)));
                var stored = new Desk(Desk.stored(data))) {
            var run = one.begin().write("a", "one").commit();
            two.write("a", "two");
            assertThat(two.history("a")).containsExactly("two");
            assertThat(stored.paths()).isEmpty();
            assertRefused(() -> two.project.undo(Optional.of(run.id)), ErrorCode.NOT_FOUND);
            assertThat(linked.project.runs(Optional.empty()).items()).hasSize(1);

            one.project.erase();
            assertThat(folder.resolve("a")).hasContent("one");
            assertThat(two.history("a")).containsExactly("two");
        }
    }

    @Test
    void anotherAccountHasNeitherTheFolderNorItsHistory() throws IOException {
        try (var desk = new Desk(settings())) {
            var run = desk.begin().write(".env", "secret").commit();
            var other = desk.engine.projects().open(new Caller("other", Optional.empty()), "default");
            assertRefused(() -> other.open(at(".env"), Optional.empty()), ErrorCode.NOT_FOUND);
            assertRefused(() -> other.undo(Optional.of(run.id)), ErrorCode.NOT_FOUND);
            other.write(at(".env"), Desk.stream("theirs"));
            other.erase();

            assertThat(folder.resolve(".env")).hasContent("secret");
            assertThat(desk.history(".env")).containsExactly("secret");
        }
    }

    @Test
    void onlyTheNamedAccountHasTheFolderAndNeverItsUsers() {
        try (var desk = new Desk(settings().with(Options.PROJECT_ACCOUNT, "team"))) {
            var projects = desk.engine.projects();
            var team = new Caller("team", Optional.empty());
            assertThat(projects.open(team, "default").isFolder()).isTrue();
            assertThat(List.of(
                            desk.project,
                            projects.open(team, "other"),
                            projects.open(new Caller("team", Optional.of("u")), "default")))
                    .noneMatch(Project::isFolder);
        }
    }

    /** All that a commit does before it turns to the folder. */
    private void commitAndDie(String... names) throws IOException {
        var size = ByteSize.mebibytes(1);
        var limits = new ProjectLimits(size, size, 100, size, 100);
        var paths = List.of(names).stream().map(Desk::at).toList();
        try (var store = new Store(data);
                var intake = store.blobs().intake()) {
            var home = new FolderHome(store, new FolderSettings(folder, "local", List.of(), List.of()), limits);
            var blob = intake.add(Desk.stream("new"), size).orElseThrow();
            try (var visit = home.visit()) {
                var found = visit.inspect(paths, Set.of(), intake);
                intake.sync();
                store.transaction(handle -> {
                    var commit = new Commit(new History(handle, home.key()), home, visit, paths, found, new Warnings());
                    paths.forEach(path -> commit.put(
                            path,
                            Optional.of(Node.file(blob.sha256(), 3, Mode.FILE, Node.now())
                                    .withDefault(Mode.FILE)),
                            Optional.empty()));
                    commit.write("local", limits, intake);
                    return commit;
                });
            }
        }
    }

    private Settings settings() {
        return Desk.folder(data, folder);
    }
}
