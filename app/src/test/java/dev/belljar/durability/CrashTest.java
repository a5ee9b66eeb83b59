package dev.belljar.durability;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Sha256;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code kill -9} of a process that keeps committing runs to a stored project and to a folder at once. */
@Tag("long")
class CrashTest {
    /** Each lane goes on past its share until the kills have met every moment that matters, but no further than this. */
    private static final int MOST_KILLS = 50;

    /** Most of the time goes in starting JVMs. */
    private static final int LANES = 2;

    private static final List<String> FILES =
            IntStream.range(10, 34).mapToObj(number -> "f" + number).toList();

    /** A folder moves, a link follows it, and a file and a folder change places. */
    private static final String MOVES = """
        n=%d; mkdir -p tree; cd tree
        if [ -L latest ]; then mv d* d$n; else mkdir -p d$n/empty; chmod 700 d$n; echo only > d$n/copy; fi
        ln -sfn d$n latest
        rm -rf swap; if ((n %% 2)); then mkdir swap; touch swap/in; else touch swap; fi""";

    private static final String TREE =
            "cd tree; find . -mindepth 1 -printf '%P %y %m %l\\n' | LC_ALL=C sort; cat latest/copy";

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private final AtomicInteger killsAmidStoring = new AtomicInteger();
    private final AtomicInteger killsAmidRenaming = new AtomicInteger();
    private final AtomicInteger editsOfFilesThatWereDue = new AtomicInteger();

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void noKillLeavesHalfACommitOrLosesOneThatWasAcknowledged() throws Exception {
        kill(8);
    }

    @Test
    @Tag("slow")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void norDoesOneOfFifty() throws Exception {
        kill(50);
    }

    private void kill(int times) throws Exception {
        var lanes = new ArrayList<Future<?>>();
        for (int lane = 0; lane < LANES; lane++) {
            var random = new Random(lane);
            lanes.add(threads.submit(() -> {
                try (var cli = new Cli()) {
                    new Lane(cli, random).killOverAndOver(times / LANES);
                }
                return random;
            }));
        }
        for (var lane : lanes) {
            lane.get();
        }
        assertThat(killsAmidStoring).as("kills while content was being stored").hasPositiveValue();
        assertThat(killsAmidRenaming).as("kills that left the folder torn").hasPositiveValue();
        assertThat(editsOfFilesThatWereDue).as("edits in a repair's way").hasPositiveValue();
    }

    private boolean everyMomentWasMet() {
        return killsAmidStoring.get() > 0 && editsOfFilesThatWereDue.get() > 0;
    }

    /** Each run writes its own number into every file of its project, and then does the {@link #MOVES}. */
    private static final class Writer {
        final Home home;
        final List<String> acknowledged = new CopyOnWriteArrayList<>();
        private int number;

        Writer(Home home) {
            this.home = home;
        }

        void writeUntilKilled(Child child, CountDownLatch warm) {
            String code = "for file in " + String.join(" ", FILES) + "; do printf \"%d $file\" > $file; done; ";
            try {
                for (boolean first = true; ; first = false) {
                    var result = child.in(home.project).attemptBash(code.formatted(++number) + MOVES.formatted(number));
                    assertThat(result.path("files").findValuesAsText("path"))
                            .as(result::toString)
                            .containsAll(FILES);
                    acknowledged.add(result.get("run_id").asText());
                    if (first) {
                        warm.countDown();
                    }
                }
            } catch (Child.Ended e) {
                // As intended.
            } finally {
                warm.countDown();
            }
        }

        /** Returns the number of the last run that was committed. */
        String checkHistories(Tools project) {
            var first = project.versions(FILES.getFirst());
            String last = project.read(FILES.getFirst()).split(" ", 2)[0];
            var runs =
                    first.stream().map(each -> each.get("run_id").textValue()).toList();
            assertThat(runs).doesNotContainNull().containsSubsequence(acknowledged);
            for (String file : FILES) {
                var made = project.versions(file).stream()
                        .filter(each -> each.hasNonNull("run_id"))
                        .toList();
                assertThat(made)
                        .as(file)
                        .map(each -> each.get("run_id").asText())
                        .isEqualTo(runs);
                assertThat(project.read(file, made.getLast().get("version").asInt()))
                        .isEqualTo(last + " " + file);
            }
            return last;
        }

        /** A later crash, or the clearing up after one, must not have cost an older version its content. */
        void checkContents(Tools project) {
            for (String file : FILES) {
                for (var version : project.versions(file)) {
                    assertThat(Sha256.of(
                                    project.read(file, version.get("version").asInt())))
                            .isEqualTo(version.get("sha256").asText());
                }
            }
        }
    }

    /** One data directory and one folder, through crash after crash. */
    private final class Lane {
        private final Cli cli;
        private final Random random;
        private final Path folder;
        private final List<Writer> writers = List.of(new Writer(Home.STORED), new Writer(Home.FOLDER));

        Lane(Cli cli, Random random) throws IOException {
            this.cli = cli;
            this.random = random;
            this.folder = Files.createDirectory(cli.scratch().resolve("folder"));
        }

        void killOverAndOver(int share) throws Exception {
            for (int kill = 0; kill < share || (kill < MOST_KILLS && !everyMomentWasMet()); kill++) {
                crash(kill % 2 == 0);
                var edits = inspectAndEdit(kill);
                try (var next = new Engine(cli.data(), folder)) {
                    check(next, edits);
                }
            }
            try (var last = new Engine(cli.data(), folder)) {
                last.prune(Integer.MAX_VALUE);
                writers.forEach(writer -> writer.checkContents(last.in(writer.home.project)));
                assertThat(last.attemptBash("true").path("exit_code").asText()).isEqualTo("0");
            }
            assertThat(cli.data().resolve("incoming")).isEmptyDirectory();
        }

        /** @param amidRenames whether to wait until the folder begins to change, a moment too brief for chance */
        private void crash(boolean amidRenames) throws Exception {
            try (var child = new Child(cli, folder, List.of())) {
                var warm = new CountDownLatch(writers.size());
                var writing = writers.stream()
                        .map(writer -> threads.submit(() -> writer.writeUntilKilled(child, warm)))
                        .toList();
                warm.await();
                Thread.sleep(random.nextInt(100));
                var first = folder.resolve(FILES.getFirst());
                String before = Files.readString(first);
                while (amidRenames
                        && !writing.getLast().isDone()
                        && Files.readString(first).equals(before)) {
                    LockSupport.parkNanos(Duration.ofMillis(1).toNanos() / 4);
                }
                child.kill();
                for (var each : writing) {
                    each.get();
                }
            }
        }

        /** Notes where the kill fell, and now and then edits a file as a user might before the next start. */
        private Map<String, String> inspectAndEdit(int kill) throws IOException {
            if (!Home.filesIn(cli.data().resolve("incoming")).isEmpty()) {
                killsAmidStoring.incrementAndGet();
            }
            var numbers = new HashSet<String>();
            for (String file : FILES) {
                numbers.add(Files.readString(folder.resolve(file)).split(" ", 2)[0]);
            }
            int torn = numbers.size() > 1 ? 1 : 0;
            killsAmidRenaming.addAndGet(torn);
            if (kill % 3 != 0) {
                return Map.of();
            }
            editsOfFilesThatWereDue.addAndGet(torn);
            Files.writeString(folder.resolve(FILES.getLast()), "mine " + kill);
            return Map.of(FILES.getLast(), "mine " + kill);
        }

        private void check(Engine next, Map<String, String> edits) throws IOException {
            // Before any call: the start alone must have repaired the folder.
            var found = Home.filesIn(folder);
            found.keySet().removeIf(path -> path.startsWith("tree/"));
            var listing = new ProcessBuilder("bash", "-c", TREE)
                    .directory(folder.toFile())
                    .start();
            String tree = new String(listing.getInputStream().readAllBytes(), UTF_8);
            for (var writer : writers) {
                var project = next.in(writer.home.project);
                String last = writer.checkHistories(project);
                String moved =
                        "d%1$s d 700 \nd%1$s/copy f 644 \nd%1$s/empty d 755 \nlatest l 777 d%1$s\n".formatted(last)
                                + (Integer.parseInt(last) % 2 == 1 ? "swap d 755 \nswap/in f 644 \n" : "swap f 644 \n")
                                + "only\n";
                assertThat(project.attemptBash(TREE).path("stdout").asText()).isEqualTo(moved);
                if (writer.home == Home.FOLDER) {
                    assertThat(tree).isEqualTo(moved);
                    assertThat(found).containsOnlyKeys(FILES);
                    found.forEach(
                            (file, text) -> assertThat(text).isEqualTo(edits.getOrDefault(file, last + " " + file)));
                }
            }
        }
    }
}
