package dev.belljar.workspace.versions;

import static dev.belljar.workspace.Desk.assertRefused;
import static dev.belljar.workspace.Desk.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Mode;
import dev.belljar.core.Sha256;
import dev.belljar.store.SweepResult;
import dev.belljar.testing.Await;
import dev.belljar.testing.OnEveryStorage;
import dev.belljar.testing.Storage;
import dev.belljar.workspace.Desk;
import dev.belljar.workspace.checkout.WorkingCopy;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PruningTest extends OnEveryStorage {
    private static final Retention ALL_OLD = new Retention(1, Duration.ZERO, false);

    @Test
    void currentVersionsAndSharedContentStay() throws IOException {
        try (var desk = new Desk(Desk.stored(data))) {
            desk.write("a", "shared");
            desk.write("a", "only old");
            desk.write("a", "current");
            desk.write("gone", "deleted");
            desk.project.delete(at("gone"));
            var other = desk.engine.projects().open(Caller.LOCAL, "other");
            other.write(at("b"), Desk.stream("shared"));
            other.write(at("b"), Desk.stream("newer"));

            assertThat(desk.project.prune(new Retention(2, Duration.ZERO, true)))
                    .isEqualTo(new PruneResult(1, 0, swept(0, 0), swept(0, 0)));
            assertThat(desk.history("a")).hasSize(3);
            assertThat(desk.project.prune(ALL_OLD)).isEqualTo(new PruneResult(3, 0, swept(2, 15), swept(0, 0)));

            assertThat(Storage.blobs(data))
                    .containsExactlyInAnyOrder(Sha256.of("shared"), Sha256.of("current"), Sha256.of("newer"));
            assertRefused(() -> desk.read("a", Optional.of(1)), ErrorCode.NOT_FOUND, "pruned");
            assertThat(desk.write("gone", "again").file().version()).isEqualTo(3);
        }
    }

    @Test
    void keepingSeveralVersionsSparesWhatWasJustSetAside() throws IOException {
        try (var desk = new Desk(Desk.stored(data))) {
            var run = desk.begin().write("a", "the run's");
            desk.write("a", "mine");
            run.commit();
            assertThat(desk.project
                            .prune(new Retention(2, Duration.ZERO, false))
                            .versions())
                    .isZero();
            assertThat(desk.project.prune(ALL_OLD).versions()).isOne();
            assertRefused(() -> desk.project.redo(run.id, true), ErrorCode.CONFLICT, "pruned");
        }
    }

    @Test
    void aDryRunReportsAllThatTheRealOneRemoves() throws IOException {
        try (var desk = new Desk(Desk.stored(data));
                var store = Storage.store(data)) {
            desk.begin().write("a", "old").commit();
            desk.begin().write("a", "current").commit();
            desk.begin().commit();
            try (var intake = store.blobs().intake()) {
                intake.add(Desk.stream("of no version"), ByteSize.mebibytes(1));
                intake.sync();
                store.transaction(handle -> {
                    intake.publish(handle, List.of(Sha256.of("of no version")));
                    return intake;
                });
            }

            var foretold = desk.project.prune(new Retention(1, Duration.ZERO, 0, true));
            assertThat(Storage.blobs(data)).hasSize(3);
            assertThat(desk.project.prune(new Retention(1, Duration.ZERO, 0, false)))
                    .isEqualTo(foretold)
                    .isEqualTo(new PruneResult(1, 2, swept(2, 16), swept(1, 13)));
            assertThat(Storage.blobs(data)).containsExactly(Sha256.of("current"));
        }
    }

    @Test
    void anAccountsPruneReachesItsUsersAndNoOtherAccount() throws IOException {
        try (var desk = new Desk(Desk.stored(data))) {
            var projects = desk.engine.projects();
            for (var caller : List.of(
                    Caller.LOCAL, new Caller("local", Optional.of("u1")), new Caller("other", Optional.empty()))) {
                projects.open(caller, "p").write(at("a"), Desk.stream("old of " + caller));
                projects.open(caller, "p").write(at("a"), Desk.stream("new"));
            }
            assertThat(projects.prune("local", ALL_OLD).versions()).isEqualTo(2);
            assertThat(projects.prune(ALL_OLD).versions()).isOne();
        }
    }

    private static SweepResult swept(long blobs, long bytes) {
        return new SweepResult(blobs, bytes);
    }

    @Test
    void aVersionsAgeCountsFromWhenItWasReplaced() throws IOException {
        try (var desk = new Desk(Desk.stored(data));
                var store = Storage.store(data)) {
            desk.write("a", "long replaced");
            desk.write("a", "replaced today");
            store.transaction(handle -> handle.execute("UPDATE versions SET created_at = 0"));
            desk.write("a", "current");
            desk.engine.projects().prune(new Retention(1, Duration.ofDays(30), false));
            assertThat(desk.history("a")).containsExactly("replaced today", "current");
        }
    }

    @Test
    void contentThatARunIsAboutToReadOutlastsAPrune() throws Exception {
        try (var desk = new Desk(Desk.stored(data));
                var other = new Desk(Desk.stored(data));
                var checkout = desk.project.checkout(WorkingCopy.forOneRun())) {
            desk.write("a", "first");
            desk.write("b", "second");
            var staged = new ArrayList<String>();
            var pruning = new ArrayList<CompletableFuture<PruneResult>>();
            checkout.mirror(PathSelection.ALL, desk.new Run(checkout) {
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
                        other.write("b", "newer");
                        pruning.add(CompletableFuture.supplyAsync(() -> other.project.prune(ALL_OLD)));
                        assertThatCode(() -> Await.until(
                                        "its row is gone",
                                        () -> other.project
                                                        .versions(at("b"), Optional.empty())
                                                        .items()
                                                        .size()
                                                == 1))
                                .doesNotThrowAnyException();
                        assertThatThrownBy(() -> pruning.getFirst().get(300, TimeUnit.MILLISECONDS))
                                .isInstanceOf(TimeoutException.class);
                    }
                    staged.add(new String(content.readAllBytes(), StandardCharsets.UTF_8));
                    return sha256.orElseThrow();
                }
            });
            assertThat(staged).containsExactly("first", "second");
            assertThat(pruning.getFirst().get().versions()).isEqualTo(1);
            assertThat(Storage.blobs(data)).doesNotContain(Sha256.of("second"));
        }
    }

    @Test
    void contentThatIsNamedAgainDuringASweepStays() throws IOException {
        try (var desk = new Desk(Desk.stored(data));
                var store = Storage.store(data)) {
            desk.write("a", "comes back");
            var looked = new HashSet<String>();
            store.blobs().sweep((_, digits) -> looked.add(digits) ? Set.of() : Set.of(Sha256.of("comes back")));
            assertThat(Storage.blobs(data)).containsExactly(Sha256.of("comes back"));
        }
    }

    @Test
    void aPruneSparesARunsUncommittedFilesAndSweepsADeadOwners() throws IOException {
        try (var desk = new Desk(Desk.stored(data))) {
            desk.write("a", "comes back");
            desk.write("a", "between");
            var run = desk.begin().write("a", "comes back");
            var dead = Files.createDirectories(data.resolve("incoming/1234567890abcdef"));
            Files.writeString(dead.resolve("0"), "half");

            desk.project.prune(ALL_OLD);
            run.commit();
            assertThat(desk.read("a")).isEqualTo("comes back");
            assertThat(data.resolve("incoming")).isEmptyDirectory();
        }
    }

    @Test
    void erasingAUserLeavesEveryoneElse() throws Exception {
        try (var desk = new Desk(Desk.stored(data).with(Options.QUOTA, "12"))) {
            var projects = desk.engine.projects();
            var ann = new Caller("local", Optional.of("u1"));
            var namesake = projects.open(new Caller("second", Optional.of("u1")), "p");
            projects.open(ann, "p").write(at("a-telling-name"), Desk.stream("secret"));
            namesake.write(at("a"), Desk.stream("other"));
            desk.write("a", "mine");
            assertThat(projects.names(ann)).containsExactly("default", "p");

            assertThat(projects.eraseUser("local", "u1")).isEqualTo(new EraseResult(1, 6));
            assertThat(projects.names(ann)).containsExactly("default");
            // By another process: closing a file drops this one's locks on it.
            assertThat(new ProcessBuilder("grep", "-rq", "a-telling-name", data.toString())
                            .start()
                            .waitFor())
                    .isEqualTo(1);
            assertThat(Storage.blobs(data)).containsExactlyInAnyOrder(Sha256.of("other"), Sha256.of("mine"));
            assertThat(namesake.list(ProjectPath.ROOT, Optional.empty(), false).items())
                    .hasSize(1);
            assertThat(desk.write("b", "fits now").file().size()).isEqualTo(8);
        }
    }

    @Test
    void anErasureLeavesEveryTotalRight(@TempDir Path folder) throws IOException {
        try (var desk = new Desk(Desk.folder(data, folder));
                var store = Storage.store(data)) {
            var projects = desk.engine.projects();
            desk.begin().write("a", "in the folder").commit();
            projects.open(new Caller("second", Optional.empty()), "p").write(at("a"), Desk.stream("theirs"));
            projects.open(Caller.LOCAL, "kept").write(at("a"), Desk.stream("twice"));
            var doomed = projects.open(Caller.LOCAL, "doomed");
            doomed.write(at("a"), Desk.stream("twice"));
            doomed.write(at("b"), Desk.stream("once"));

            doomed.erase();

            assertThat(store.<List<String>>read(handle -> new VersionsAudit(handle).wrongTotals()))
                    .isEmpty();
        }
    }

    @Test
    void recordsAreBoundedToo() throws IOException {
        try (var desk = new Desk(Desk.stored(data).with(Options.QUOTA_RECORDS, "1002"))) {
            var changing = desk.begin().write("a", "").commit();
            for (int idle = 0; idle < RunLog.LATEST_KEPT + 20; idle++) {
                assertThat(desk.begin().commit().warnings()).isEmpty();
            }
            var runs = new ArrayList<RunRecord>();
            var cursor = Optional.<String>empty();
            do {
                var page = desk.project.runs(cursor);
                runs.addAll(page.items());
                cursor = page.next();
            } while (cursor.isPresent());
            assertThat(runs).hasSize(1001).doesNotHaveDuplicates();
            assertThat(runs.getLast().runId()).isEqualTo(changing.id);
            assertRefused(() -> desk.write("a", ""), ErrorCode.QUOTA_EXCEEDED, "1002");
        }
    }
}
