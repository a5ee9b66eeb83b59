package dev.belljar.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Several processes on one data directory. */
@Tag("long")
class SharedDataTest {
    private static final int ROUNDS = 15;

    @ParameterizedTest
    @EnumSource
    void twoWriteAndRunWhileVersionsArePrunedWithoutPause(Home home) throws Exception {
        try (var cli = new Cli();
                var threads = Executors.newCachedThreadPool()) {
            var folder = Files.createDirectory(cli.scratch().resolve("folder"));
            try (var other = new Child(cli, folder, List.of());
                    var own = new Engine(cli.data(), folder)) {
                var theirs = CompletableFuture.supplyAsync(() -> work(other.in(home.project), "theirs"), threads);
                var ours = CompletableFuture.supplyAsync(() -> work(own.in(home.project), "ours"), threads);
                var command = threads.submit(() -> cli.run("files", "prune", "--all", "--keep", "1"));
                long pruned = 0;
                while (!theirs.isDone() || !ours.isDone()) {
                    pruned += own.prune(1);
                    Thread.sleep(5);
                }
                var numbers = new ArrayList<>(theirs.get());
                numbers.addAll(ours.get());
                assertThat(numbers)
                        .containsExactlyInAnyOrderElementsOf(
                                IntStream.rangeClosed(1, 2 * ROUNDS).boxed().toList());
                assertThat(command.get().exitCode()).as(command.get().stderr()).isZero();
                assertThat(pruned).isPositive();

                own.prune(1);
                var project = other.in(home.project);
                var left = project.list();
                assertThat(left).containsOnlyKeys("shared", "ours", "ours.copy", "theirs", "theirs.copy");
                left.keySet().forEach(path -> assertThat(project.versions(path)).hasSize(1));
                assertThat(Home.filesIn(cli.data().resolve("blobs")).values())
                        .containsOnlyOnceElementsOf(
                                left.keySet().stream().map(project::read).toList())
                        .hasSize((int) left.values().stream().distinct().count());
            }
        }
    }

    /**
     * The few contents keep coming back, so a prune is always about to remove one that a write is about to need.
     * Returns the versions that it was given of the file that both write.
     */
    private static List<Integer> work(Tools project, String name) {
        var numbers = new ArrayList<Integer>();
        for (int round = 0; round < ROUNDS; round++) {
            String content = "content " + round % 4;
            numbers.add(project.write("shared", "shared " + round % 2)
                    .get("version")
                    .asInt());
            project.write(name, content);
            var run = project.attemptBash("cat shared; cp %s %s.copy".formatted(name, name));
            assertThat(run.path("stdout").asText()).as(run::toString).matches("shared [01]");
            assertThat(run.get("files").findValuesAsText("path")).containsExactly(name + ".copy");
            assertThat(project.read(name + ".copy")).isEqualTo(content);
        }
        return numbers;
    }
}
