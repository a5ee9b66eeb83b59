package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.assertRefused;
import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.ProtectedNames;
import dev.belljar.config.Settings;
import dev.belljar.core.ErrorCode;
import dev.belljar.workspace.versions.FileEntry;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a project may not reach in and around its folder. */
class FolderGuardsTest {
    @TempDir
    Path outside;

    @TempDir
    Path folder;

    @Test
    void noLinkLeadsOutAndNoFifoIsOpened() throws Exception {
        var target = Files.createDirectory(outside.resolve("target"));
        var secret = Files.writeString(target.resolve("secret"), "kept");
        Files.createSymbolicLink(folder.resolve("dir"), target);
        Files.createSymbolicLink(folder.resolve("file"), secret);
        Files.createSymbolicLink(folder.resolve("dangling"), target.resolve("new"));
        assertThat(new ProcessBuilder("mkfifo", folder.resolve("fifo").toString())
                        .start()
                        .waitFor())
                .isZero();
        try (var desk = new Desk(settings())) {
            var run = desk.begin().commit();
            assertThat(run.warnings()).singleElement().asString().contains("fifo");
            assertThat(run.links).containsOnlyKeys("dir", "file", "dangling");
            assertThat(run.given).isEmpty();
            for (String path : List.of("dir/secret", "dir/new/deep", "file", "dangling", "fifo")) {
                assertThatThrownBy(() -> desk.read(path)).hasMessageContaining(path);
                assertThatThrownBy(() -> desk.write(path, "x")).hasMessageContaining(path);
                desk.begin().write(path, "x").commit();
            }
            assertThat(desk.list("dir", false)).extracting(FileEntry::path).doesNotContain("dir/secret");
            assertRefused(() -> desk.begin("dir/s*"), ErrorCode.NOT_FOUND, "dir/s*");
        }
        assertThat(target.toFile().list()).containsExactly("secret");
        assertThat(secret).hasContent("kept");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ".git/hooks/x",
                "sub/.GIT/hooks/x",
                ".git/credentials",
                ".g\u200Cit/config",
                ".git./config",
                "GIT~1/x"
            })
    void whatGitDoesNotNeedIsNeverReadOrWritten(String path) throws IOException {
        var file = put(path);
        try (var desk = new Desk(settings())) {
            assertClosed(desk, path);
        }
        assertThat(file).hasContent("kept");
    }

    @Test
    void belljarsOwnFilesAreClosedUnderEveryName() throws IOException {
        var data = Files.createDirectories(folder.resolve("state/Data"));
        var config = Files.writeString(folder.resolve("belljar.toml"), "pool = 1");
        Files.createLink(folder.resolve("twin.toml"), config);
        var flags = Map.of(
                "data", Files.createSymbolicLink(outside.resolve("link"), data).toString(),
                "config", config.toString(),
                "project", folder.toString());
        try (var desk = new Desk(Settings.load(flags, Map.of("HOME", folder.toString())))) {
            for (String path : List.of(
                    "state/Data/belljar.db",
                    "STATE/data/new",
                    "belljar.toml",
                    "twin.toml",
                    ".config/belljar/config.toml",
                    ".local/share/belljar/belljar.db")) {
                assertClosed(desk, path);
            }
            desk.write("state/other", "x");
            assertThat(desk.begin().commit().given).containsOnlyKeys("state/other");
        }
        assertRefused(() -> new Desk(Desk.folder(data, data.resolve("blobs"))), ErrorCode.INVALID_ARGUMENT, "own data");
        assertRefused(
                () -> new Desk(Desk.folder(data, folder.resolve("typo"))),
                ErrorCode.INVALID_ARGUMENT,
                "no such folder");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {".vscode/tasks.json", "a/b/.IDEA/x", ".MCP.json", ".zshrc", "x/.claude/y", ".config/fish/z"})
    void whatTheHostExecutesIsReadButNeverWritten(String path) throws IOException {
        var file = put(path);
        try (var desk = new Desk(settings())) {
            assertThat(desk.read(path)).isEqualTo("kept");
            assertUnwritable(desk, path);
            var run = desk.begin();
            run.chmod(path, 0755);
            assertThat(run.commit().warnings()).singleElement().asString().contains(path);
        }
        assertThat(file).hasContent("kept");
        assertThat(Files.isExecutable(file)).isFalse();
    }

    @Test
    void theListOfProtectedNamesCanBeReplacedButNotToOpenGit() throws IOException {
        try (var desk = new Desk(settings().with(Options.PROTECTED_NAMES, "Makefile, hooks/"))) {
            assertThat(desk.write(".vscode/x", "x").warnings()).isEmpty();
            for (String path : List.of("sub/makefile", "hooks/x", ".git/x")) {
                assertUnwritable(desk, path);
            }
        }
    }

    @Test
    void aProtectedNameMayBeginAboveTheFolderButNotEndThere() throws IOException {
        var config = Files.createDirectories(folder.resolve(".claude/worktree/.config"));
        try (var desk = new Desk(Desk.folder(outside, config))) {
            assertUnwritable(desk, "autostart/a.desktop");
            assertThat(desk.write("other/autostart", "x").warnings()).isEmpty();
        }
    }

    @Test
    void theManualListsEveryProtectedName() throws IOException {
        String manual = Files.readString(Path.of("../docs/projects.md")).toLowerCase(Locale.ROOT);
        assertThat(ProtectedNames.in(settings())).isNotEmpty().allMatch(name -> manual.contains("`" + name + "`"));
    }

    @Test
    void secretsAreMirroredOnlyWhenNamedAndDependenciesAreNotListed() throws IOException {
        for (String path :
                List.of("a/x", ".env", "a/.ENV.local", "node_modules/m/node_modules/n/i.js", ".venv/bin/p")) {
            put(path);
        }
        try (var desk = new Desk(settings())) {
            for (String everything : List.of(".", "*", "**", "**/*", "a")) {
                assertThat(desk.begin(everything).commit().given)
                        .containsKey("a/x")
                        .doesNotContainKeys(".env", "a/.ENV.local");
            }
            assertThat(desk.paths()).containsExactly("a/x");
            assertThat(desk.begin(".env", "node_modules").commit().given)
                    .containsOnlyKeys(".env", "node_modules/m/node_modules/n/i.js");
            assertThat(desk.read(".env")).isEqualTo("kept");
            assertThat(desk.list("", true)).extracting(FileEntry::path).containsExactly("a/x");
        }
    }

    @Test
    void deepTreesAndNamesThatAreNotUtf8AreNamedInWarnings() throws IOException {
        put("d/".repeat(127) + "fits");
        put("d/".repeat(200) + "too-deep");
        Files.writeString(Path.of(URI.create(folder.toUri() + "caf%E9.txt")), "x");
        try (var desk = new Desk(settings())) {
            var run = desk.begin().commit();
            assertThat(run.given).containsOnlyKeys("d/".repeat(127) + "fits");
            assertThat(String.join("\n", run.warnings())).hasLineCount(2).contains("128 levels", "caf\uFFFD.txt");
        }
    }

    /** The launcher sets a UTF-8 locale, but a program that embeds the engine may have none. */
    @Test
    void namesInAnyScriptSurviveInAJvmUnderTheCLocale() throws Exception {
        put("東京/été 😀.txt");
        var jvm = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        UnderC.class.getName(),
                        outside.toString(),
                        folder.toString())
                .redirectErrorStream(true);
        jvm.environment().put("LC_ALL", "C");
        var process = jvm.start();
        String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(printed).isZero();
        assertThat(printed).contains("ANSI_X3.4");
        assertThat(folder.resolve("Привет/東京/été 😀.txt")).hasContent("kept");
    }

    static final class UnderC {
        static void main(String[] args) throws IOException {
            System.out.println(System.getProperty("sun.jnu.encoding"));
            try (var desk = new Desk(Desk.folder(Path.of(args[0]), Path.of(args[1])))) {
                for (var file : desk.begin().commit().given.entrySet()) {
                    desk.write("Привет/" + file.getKey(), file.getValue());
                }
            }
        }
    }

    private static void assertClosed(Desk desk, String path) throws IOException {
        assertRefused(() -> desk.read(path), ErrorCode.FORBIDDEN, path);
        assertRefused(() -> desk.history(path), ErrorCode.FORBIDDEN, path);
        assertRefused(() -> desk.begin(path), ErrorCode.NOT_FOUND, path);
        assertThat(desk.begin().commit().given).isEmpty();
        assertThat(desk.paths()).isEmpty();
        assertUnwritable(desk, path);
    }

    private static void assertUnwritable(Desk desk, String path) throws IOException {
        assertRefused(() -> desk.write(path, "x"), ErrorCode.FORBIDDEN, path);
        assertRefused(() -> desk.project.delete(at(path)), ErrorCode.FORBIDDEN, path);
        assertRefused(() -> desk.project.restore(at(path), 1), ErrorCode.FORBIDDEN, path);
        var run = desk.begin().write(path, "x").commit();
        assertThat(run.files).isEmpty();
        assertThat(run.warnings()).anyMatch(each -> each.startsWith('"' + path + "\" was not stored"));
    }

    private Path put(String path) throws IOException {
        var file = folder.resolve(path);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "kept");
    }

    private Settings settings() {
        return Desk.folder(outside.resolve("data"), folder);
    }
}
