package dev.belljar.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.Belljar;
import dev.belljar.cli.common.Terminal;
import dev.belljar.cli.files.GitPatch;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Progress;
import dev.belljar.core.Shell;
import dev.belljar.diff.FileDiff;
import dev.belljar.testing.Commands;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileVersion;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each diff is given to the real {@code patch}, which must make the new file of the old. */
class DiffTest {
    @TempDir
    private Path scratch;

    private Belljar belljar;
    private Project project;

    @BeforeEach
    void open() {
        belljar = Belljar.open(
                Settings.defaults().with(Options.DATA, scratch.resolve("data").toString()), Progress.SILENT);
        project = belljar.projects().open(Caller.LOCAL, Projects.DEFAULT);
    }

    @AfterEach
    void close() {
        belljar.close();
    }

    @Test
    void aChangeReadsAsGitWouldShowIt() throws IOException {
        assertThat(new String(diff("a.txt", "one\ntwo", "one\n2\n"), UTF_8)).isEqualTo("""
            diff --git a/a.txt b/a.txt
            --- a/a.txt\t(version 1)
            +++ b/a.txt\t(version 2)
            @@ -1,2 +1,2 @@
             one
            -two
            \\ No newline at end of file
            +2
            """);
    }

    @Test
    void patchAppliesEveryKindOfChangeInOneGo() throws IOException {
        var texts = new ArrayList<>(Arrays.asList(null, "", "\n", "a", "a\n", "a\r\nb\r\n", "\u00ff\ra\n-- b\n@@ c"));
        var random = new Random(3);
        for (int count = 0; count < 4; count++) {
            texts.add(IntStream.range(0, 60)
                    .mapToObj(line -> random.nextInt(9) == 0 ? "" : line % 7 + "\n")
                    .collect(Collectors.joining()));
        }
        var changes = new ArrayList<Case>();
        texts.forEach(before -> texts.forEach(after -> changes.add(new Case("f" + changes.size(), before, after))));
        for (String name : List.of("d/a b.txt", "line\nbreak\033\"\\", "-dash")) {
            changes.add(new Case(name, "a\n", "b\n"));
            changes.add(new Case(name + " new", null, ""));
        }
        changes.add(
                new Case("rewritten", "head\n" + "a\n".repeat(9000) + "tail", "head\n" + "b\n".repeat(9000) + "tail"));

        var tree = Files.createDirectories(scratch.resolve("tree/d")).getParent();
        var patch = new ByteArrayOutputStream();
        for (var change : changes) {
            if (change.before() != null) {
                Files.writeString(tree.resolve(change.name()), change.before(), ISO_8859_1);
            }
            patch.write(diff(change.name(), change.before(), change.after()));
        }
        var file = Files.write(scratch.resolve("patch"), patch.toByteArray());
        String said = Commands.output(
                List.of("patch", "-p1", "--batch", "--fuzz=0", "-d", tree.toString(), "-i", file.toString()));

        assertThat(said).doesNotContain("Hunk", "Reversed", "patch:");
        for (var change : changes) {
            var patched = tree.resolve(change.name());
            assertThat(Files.exists(patched) ? Files.readString(patched, ISO_8859_1) : null)
                    .as(change.name())
                    .isEqualTo(change.after());
        }
    }

    @Test
    void binaryAndHugeFilesAreOnlySaidToDiffer() throws IOException {
        assertThat(new String(diff("a", "a\0", "b"), UTF_8))
                .isEqualTo("Binary files a/a (version 1) and b/a (version 2) differ\n");
        assertThat(new String(diff("b", "a", "x".repeat(9 << 20)), UTF_8))
                .contains("too large")
                .hasLineCount(1);
        assertThat(new String(diff("c", "a", "\n".repeat(500_001)), UTF_8))
                .contains("too large")
                .hasLineCount(1);
    }

    @Test
    void aTerminalIsShownWhatItWouldObey() {
        assertThat(Terminal.text("a\tb\r\nc\033[2J\rd\n")).isEqualTo("a\tb\r\nc\\u001b[2J\\u000dd\n");
        assertThat(Terminal.name("東京 1.txt")).isEqualTo("東京 1.txt");
        assertThat(Terminal.name("a\n\u202e")).isEqualTo("\"a\\n\\342\\200\\256\"");
    }

    @Test
    void aShellReadsAWordAsItWas() throws IOException {
        for (String word : List.of("plain", "it's $(a) `b` *", "a\n'\"\\\033")) {
            assertThat(Commands.output(List.of("bash", "-c", "printf %s " + Shell.word(word))))
                    .isEqualTo(word);
        }
    }

    /** Null is no file. */
    private record Case(String name, String before, String after) {}

    private byte[] diff(String name, String before, String after) throws IOException {
        var path = ProjectPath.parse(name);
        return new GitPatch(new FileDiff(project, path, store(path, before), store(path, after))).bytes();
    }

    private Optional<FileVersion> store(ProjectPath path, String content) throws IOException {
        if (content == null) {
            return Optional.empty();
        }
        project.write(path, new ByteArrayInputStream(content.getBytes(ISO_8859_1)));
        return Optional.of(project.versions(path, Optional.empty()).items().getLast());
    }
}
