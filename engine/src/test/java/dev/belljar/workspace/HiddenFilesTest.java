package dev.belljar.workspace;

import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.config.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A run never replaces or removes what Belljar's own rules hid from it. */
class HiddenFilesTest {
    @TempDir
    Path data;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {".env", "api/.ENV.local", ".env/bin/pip"})
    void itIsReplacedOnlyByARunThatNamedIt(String path) throws IOException {
        var file = put(path);
        put("other");
        try (var desk = new Desk(Desk.folder(data, folder))) {
            for (var run : List.of(desk.begin(), desk.begin("other"))) {
                assertThat(run.write(path, "lost").commit().warnings())
                        .singleElement()
                        .asString()
                        .contains(path, "could not see", "input_files");
                assertThat(run.files).isEmpty();
            }
            assertThat(desk.history(path)).containsExactly("kept");

            assertThat(desk.begin(path).write(path, "meant").commit().warnings())
                    .isEmpty();
            assertThat(file).hasContent("meant");
        }
    }

    @Test
    void examplesOfSecretsAreOrdinaryFiles() throws IOException {
        for (String path :
                List.of(".env", ".env.example", ".env.local.Sample", "a/.env.template", ".env.example.bak")) {
            put(path);
        }
        try (var desk = new Desk(Desk.folder(data, folder))) {
            var run = desk.begin().write(".env.example", "new").commit();
            assertThat(run.given).containsOnlyKeys(".env.example", ".env.local.Sample", "a/.env.template");
            assertThat(run.warnings()).isEmpty();
            assertThat(desk.paths()).hasSize(3);
        }
    }

    @Test
    void itOutlivesWhateverHappensToItsFolder() throws Exception {
        for (String path : List.of("moved/.env", "moved/a", "swapped/.env", "swapped/a", "new.env", ".env")) {
            put(path);
        }
        try (var shell = new Shell(data, folder)) {
            assertThat(Shell.warnings(shell.run("mv moved there")))
                    .containsExactly("\"moved/.env\" stays where it is, since the run could not see it.");
            shell.run("rm -r swapped; echo file > swapped");
            shell.run("echo more >> new.env; mv new.env .env");
            assertThat(shell.host("echo $(grep -rlx kept | LC_ALL=C sort); cat .env"))
                    .isEqualTo(".env moved/.env new.env swapped/.env swapped/a there/a\nkept");
        }
    }

    @Test
    void aSessionNeitherReplacesItNorSeesWhatTheUserPutsInOneThatItMade() throws Exception {
        put(".env");
        try (var shell = new Shell(data, folder)) {
            var reply = shell.cell("for name in '.env', '.env.local':\n    with open(name, 'a') as f: f.write('mine')");
            assertThat(Shell.paths(reply)).containsExactly(".env.local");
            assertThat(shell.cell("import os; os.listdir()").get("result").asText())
                    .isEqualTo("['.env.local']");

            shell.host("printf secret > .env.local");
            assertThat(shell.cell("os.listdir()").get("result").asText()).isEqualTo("[]");
            shell.cell("with open('.env.local', 'a') as f: f.write('mine')");
            assertThat(shell.host("cat .env .env.local")).isEqualTo("keptsecret");
        }
    }

    @Test
    void aStoredFileThatIsOverTheLimitNowIsNotReplaced() throws IOException {
        try (var desk = new Desk(Desk.stored(data))) {
            desk.write("log", "many lines");
        }
        try (var desk = new Desk(Desk.stored(data).with(Options.MAX_FILE_SIZE, "5"))) {
            assertThat(desk.begin().write("log", "one").commit().warnings())
                    .last()
                    .asString()
                    .contains("\"log\" was not stored");
            assertThat(desk.project.versions(at("log"), Optional.empty()).items())
                    .hasSize(1);
        }
    }

    private Path put(String path) throws IOException {
        var file = folder.resolve(path);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "kept");
    }
}
