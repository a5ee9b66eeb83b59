package dev.belljar.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.testing.Cli;
import dev.belljar.workspace.versions.Retention;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

@Tag("long")
class FilesCommandTest {
    @AutoClose
    private final Cli cli = new Cli().with("LANG", "C").with("LC_ALL", "C");

    FilesCommandTest() throws IOException {}

    @Test
    void aStoredFileGoesThroughItsVersions() throws Exception {
        Files.writeString(cli.scratch().resolve("notes.txt"), "one\n");
        assertThat(files("put", "notes.txt", "東京/")).isEqualTo("created  東京/notes.txt (version 1, 4 bytes)\n");
        cli.runWithStdin("two\n".getBytes(UTF_8), "files", "put", "-", "東京/notes.txt");
        assertThat(files("diff", "東京/notes.txt")).contains("+++ b/東京/notes.txt").endsWith("-one\n+two\n");
        assertThat(files("rm", "東京/notes.txt")).isEqualTo("deleted  東京/notes.txt (version 3)\n");
        assertThat(files("ls", "--deleted")).isEqualToIgnoringWhitespace("3 deleted 東京/notes.txt");
        assertThat(files("restore", "東京/notes.txt", "1")).contains("version 4");
        assertThat(files("cat", "東京/notes.txt", "--version", "2")).isEqualTo("two\n");

        assertThat(files("prune")).startsWith("Removed 0 ");
        assertThat(files("prune", "--keep=1", "--dry-run")).startsWith("Would remove 3 ");
        assertThat(files("prune", "--keep=2", "--all")).startsWith("Removed 2 ");
        assertThat(files("versions", "東京/notes.txt").lines())
                .extracting(line -> line.strip().charAt(0))
                .containsExactly('3', '4');
        assertRefused("no version 1", "files", "diff", "東京/notes.txt", "1");
    }

    @Test
    void aRunOnAFolderListsItsChangesAndTheCommandThatTakesThemBack() throws Exception {
        var folder = Files.createDirectory(cli.scratch().resolve("it's mine"));
        Files.writeString(folder.resolve("a.txt"), "one\n");
        Files.writeString(folder.resolve("left out"), "");
        Files.writeString(
                cli.scratch().resolve("edit.sh"),
                "ls; cat > a.txt; touch é $'\\e[2J\\nforged'; ln -s a $'\\e[1m'; exit 3");

        var ran = cli.runWithStdin(
                "two\n".getBytes(UTF_8), "run", "--project", "it's mine", "edit.sh", "-i", "*.txt", "-o", "absent.csv");

        assertThat(ran.exitCode()).as(ran.stderr()).isEqualTo(3);
        assertThat(ran.stdout()).isEqualTo("a.txt\n");
        assertThat(ran.stderr())
                .contains("modified a.txt (version 2", "created  é ", "\"\\033[2J\\nforged\"", "absent.csv", "[1m")
                .doesNotContain("\033");
        assertThat(ran.stderr().lines()).allMatch(line -> line.startsWith("belljar: "));
        assertThat(folder.resolve("a.txt")).hasContent("two");
        assertThat(files("diff", "--project", "it's mine"))
                .contains("-one\n+two\n", "b/é\nnew file", "new file mode 120000");
        assertThat(files("runs", "--project", "it's mine"))
                .contains("exit code 3", "    a.txt\n")
                .doesNotContain("\033");
        assertThat(files("ls", "--project", "it's mine"))
                .contains("left out", "forged")
                .doesNotContain("\033");

        String undo = ran.stderr()
                .lines()
                .filter(line -> line.contains("files undo"))
                .findFirst()
                .orElseThrow();
        var shell = cli.command()
                .command("bash", "-c", "\"$0\"" + undo.substring(undo.indexOf(" files undo")), Cli.ROOT + "/belljar");
        assertThat(shell.start().waitFor()).isZero();
        assertThat(folder.resolve("a.txt")).hasContent("one");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("a.txt", "left out");
    }

    @Test
    void flagsChooseTheProjectTheAccountAndTheUser() throws Exception {
        var ran = cli.run("run", "-l", "sh", "-c", "echo x > a", "-p", "p", "--account", "app", "--user", "u 1");
        assertThat(ran.stderr()).contains("--project-name p --account app --user 'u 1'");
        assertThat(files("cat", "a", "-p", "p", "--account", "app", "--user", "u 1"))
                .isEqualTo("x\n");
        assertThat(files("ls", "-p", "p", "--account", "app")).isEmpty();
        assertThat(cli.run("call", "file_list", "{\"project\": \"p\"}").json().required("files"))
                .isEmpty();
    }

    @Test
    void aPrivateFileIsPutAsAPrivateOne() throws Exception {
        var mode = PosixFilePermissions.fromString("rw-------");
        Files.setPosixFilePermissions(Files.writeString(cli.scratch().resolve("id.pem"), "key"), mode);
        var folder = Files.createDirectory(cli.scratch().resolve("shared"));
        files("put", "id.pem", "--project", "shared");
        assertThat(Files.getPosixFilePermissions(folder.resolve("id.pem"))).isEqualTo(mode);
    }

    @Test
    void mistakesExitWith125AndNameTheCause() throws Exception {
        assertRefused("does not exist", "files", "put", "absent");
        assertRefused("no file at or in", "files", "ls", "absent");
        assertRefused("Leave one out", "files", "ls", "--project", ".", "--user", "u");
        assertRefused("is a folder", "files", "put", ".");
        assertRefused("need a project", "run", "-l", "sh", "-c", "true", "--input", "a");
    }

    @Test
    void catFailsWhenItsOutputCannotBeWritten() throws Exception {
        cli.runWithStdin(new byte[] {0, -1}, "files", "put", "-", "a");
        var copy = cli.scratch().resolve("copy");
        assertThat(cli.command("files", "cat", "a")
                        .redirectOutput(copy.toFile())
                        .start()
                        .waitFor())
                .isZero();
        assertThat(copy).hasBinaryContent(new byte[] {0, -1});
        assertThat(cli.command("files", "cat", "a")
                        .redirectOutput(Path.of("/dev/full").toFile())
                        .start()
                        .waitFor())
                .isEqualTo(125);
    }

    @Test
    void pruneSparesThirtyDaysUnlessItIsToldOtherwise() {
        assertThat(retention()).isEqualTo(new Retention(1, Duration.ofDays(30), false));
        assertThat(retention("--keep=3")).isEqualTo(new Retention(3, Duration.ZERO, false));
        assertThat(retention("--keep=3", "--older-than=2w", "--dry-run"))
                .isEqualTo(new Retention(3, Duration.ofDays(14), true));
        assertThatThrownBy(() -> retention("--older-than=30")).hasMessageContaining("such as");
        assertThatThrownBy(() -> retention("--keep=0")).hasMessageContaining("current version");
    }

    private static Retention retention(String... flags) {
        return CommandLine.populateCommand(new PruneCommand(), flags).retention();
    }

    private String files(String... arguments) throws Exception {
        var result =
                cli.run(Stream.concat(Stream.of("files"), Stream.of(arguments)).toArray(String[]::new));
        assertThat(result.exitCode()).as(result.stderr()).isZero();
        return result.stdout();
    }

    private void assertRefused(String cause, String... arguments) throws Exception {
        var result = cli.run(arguments);
        assertThat(result.exitCode()).isEqualTo(125);
        assertThat(result.stderr()).contains(cause);
    }
}
