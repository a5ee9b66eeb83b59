package dev.belljar.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Sha256;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A small tmpfs, in a mount namespace of Belljar's own, is filled and then given room a page at a time. */
@Tag("long")
class FullDiskTest {
    private static final int PAGE = 4096;
    private static final String CAUSE = "(?i)no space|disk is full";

    /** The large file lies between small ones, so the room runs out halfway through. */
    private static final String RUN = "printf new > a; printf %020000d 0 > m; mkdir -p z; printf made > z/z";

    private static final Map<String, String> BEFORE = Map.of("a", "old", "m", "old too");
    private static final Map<String, String> AFTER = Map.of("a", "new", "m", "0".repeat(20_000), "z/z", "made");

    @AutoClose
    private final Cli cli = new Cli();

    private final Path disk = Files.createDirectory(cli.scratch().resolve("disk"));

    FullDiskTest() throws IOException {}

    @ParameterizedTest
    @EnumSource
    void aFullDataDiskRefusesTheWholeRunWhereverTheRoomEnds(Home home) throws IOException {
        var folder = Files.createDirectory(cli.scratch().resolve("folder"));
        cli.with("BELLJAR_DATA", disk.resolve("inside").toString());
        try (var child = new Child(cli, folder, onSmallDisk())) {
            var project = child.in(home.project);
            BEFORE.forEach(project::write);
            fill(child, 0);
            assertRefused(project.attempt("file_write", Map.of("path", "a", "content", "lost")));
            int pages = 0;
            for (var answer = project.attemptBash(RUN); answer.has("error"); answer = project.attemptBash(RUN)) {
                assertRefused(answer);
                assertHas(project, BEFORE);
                assertThat(project.versions("a")).hasSize(1);
                assertThat(Home.filesIn(folder)).isEqualTo(home == Home.FOLDER ? BEFORE : Map.of());
                assertThat(pages).as("pages that are free").isLessThan(200);
                pages += 2;
                fill(child, pages);
            }
            assertThat(pages).as("pages that the run needed").isGreaterThan(20_000 / PAGE);
            assertHas(project, AFTER);
            Files.delete(ballast(child));
            project.call("run_undo", Map.of());
            assertHas(project, BEFORE);
        }
    }

    @Test
    void aFullFolderGetsNoneOfARunButItsVersionsAreKept() throws IOException {
        var folder = disk.resolve("inside");
        try (var child = new Child(cli, folder, onSmallDisk())) {
            BEFORE.forEach(child::write);
            for (int pages : new int[] {0, 1, 2, 4}) {
                fill(child, pages);
                var answer = child.attemptBash(RUN);
                assertThat(answer.path("warnings").toString())
                        .as(answer::toString)
                        .containsPattern(CAUSE);
                assertThat(Home.filesIn(child.sees(folder)))
                        .as("with %d pages free", pages)
                        .isEqualTo(BEFORE);
                assertHas(child, BEFORE);
                assertThat(answer.get("files")).hasSize(AFTER.size()).allSatisfy(file -> {
                    String path = file.get("path").asText();
                    assertThat(child.read(path, file.get("version").asInt())).isEqualTo(AFTER.get(path));
                });

                Files.delete(ballast(child));
                assertThat(child.attemptBash(RUN).get("warnings").toString()).doesNotContainPattern(CAUSE);
                assertThat(Home.filesIn(child.sees(folder))).isEqualTo(AFTER);
                child.call("run_undo", Map.of());
                assertHas(child, BEFORE);
            }
        }
    }

    /** Root needs no user namespace, and in one it could not give the sandbox another uid. */
    private List<String> onSmallDisk() {
        String mount = "mount -t tmpfs -o size=8m tmpfs \"$0\" && mkdir -m 700 \"$0/inside\" && exec ";
        return System.getProperty("user.name").equals("root")
                ? List.of("unshare", "--mount", "sh", "-c", mount + "\"$@\"", disk.toString())
                : List.of(
                        "unshare",
                        "-cm",
                        "--keep-caps",
                        "sh",
                        "-c",
                        mount + "setpriv --ambient-caps=-all --inh-caps=-all \"$@\"",
                        disk.toString());
    }

    private Path ballast(Child child) {
        return child.sees(disk.resolve("ballast"));
    }

    private void fill(Child child, int freePages) throws IOException {
        assertThatIOException()
                .isThrownBy(() -> Files.write(ballast(child), new byte[9 << 20]))
                .withMessageContaining("No space");
        try (var file = Files.newByteChannel(ballast(child), StandardOpenOption.WRITE)) {
            file.truncate(file.size() - (long) freePages * PAGE);
        }
    }

    private static void assertRefused(JsonNode answer) {
        assertThat(answer.at("/error/code").asText()).as(answer::toString).isEqualTo("unavailable");
        assertThat(answer.at("/error/message").asText()).containsPattern(CAUSE);
    }

    private static void assertHas(Tools project, Map<String, String> files) {
        var hashes = new HashMap<String, String>();
        files.forEach((path, content) -> hashes.put(path, Sha256.of(content)));
        assertThat(project.list()).isEqualTo(hashes);
        files.forEach((path, content) -> assertThat(project.read(path)).isEqualTo(content));
    }
}
