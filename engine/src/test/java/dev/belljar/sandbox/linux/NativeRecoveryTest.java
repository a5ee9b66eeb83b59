package dev.belljar.sandbox.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Mishaps;
import dev.belljar.testing.Processes;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.upkeep.Findings;
import dev.belljar.upkeep.Fsck;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Only descendants of this JVM are killed. */
class NativeRecoveryTest {
    @TempDir
    Path data;

    /** Bubblewrap's child is a template or, without forks, a supervisor. A template's children are its forks, and what starts each PID 1. */
    @ParameterizedTest
    @CsvSource({"FORKED,bubblewrap,0", "FORKED,template,1", "FORKED,supervisor,2", "SEPARATE,bubblewrap,0"})
    void aDeathInMidRunIsARetryableErrorAndLeavesNothing(Jar.Kind kind, String victim, int depth) throws Exception {
        List<Path> cgroups;
        try (var jar = new Jar(settings(kind))) {
            jar.engine().keepWarm();
            var mishaps = new Mishaps(jar);
            mishaps.strike(() -> {
                // A worker that has no supervisor is the program itself, whose death by a signal is a result.
                var doomed = generation(depth).stream()
                        .filter(each -> depth < 2
                                || Processes.read(each, "status")
                                        .split("NSpid:", -1)[1]
                                        .lines()
                                        .findFirst()
                                        .orElseThrow()
                                        .matches("(\t\\d+){2}|.*\t1"))
                        .toList();
                assertThat(doomed).as(victim).isNotEmpty().allMatch(ProcessHandle::destroyForcibly);
            });
            mishaps.assertServing();
            cgroups = parentCgroups();
        }
        assertThat(cgroups).isNotEmpty().noneMatch(Files::exists);
        assertThat(generation(0)).isEmpty();
        var site = new Findings() {
            @Override
            public void damage(String sentences) {
                throw new AssertionError(sentences);
            }

            @Override
            public void note(String sentences) {}
        };
        assertThat(Fsck.check(settings(kind), site).damage()).isZero();
    }

    @Test
    void aHealthCheckReplacesAnIdlePoolThatHasDied() throws Exception {
        try (var jar = new Jar(settings(Jar.Kind.FORKED))) {
            jar.engine().keepWarm();
            assertThat(jar.engine().tools().specs()).isNotEmpty();
            Await.until(
                    "the pool is full",
                    () -> generation(2).size() == 2 + 4 && generation(3).size() == 4);
            var templates = generation(1);
            templates.forEach(ProcessHandle::destroyForcibly);
            Await.until("they have gone", () -> templates.stream().noneMatch(ProcessHandle::isAlive));

            assertThat(jar.engine().health().backend()).isEqualTo("native");
            Await.until("the pool is full again", () -> generation(3).size() == 4);
            assertThat(generation(1)).hasSize(2);
            // One for each template, and one for each sandbox.
            var parent = parentCgroups().getFirst().toFile();
            Await.until("the dead ones are removed", () -> parent.listFiles(File::isDirectory).length == 2 + 4);
        }
    }

    @Test
    void aTemplatesDeathIsNotBlamedOnMemoryThatAChildRanOutOf() {
        try (var jar = new Jar(settings(Jar.Kind.FORKED).with(Options.MEMORY, "64MiB"))) {
            String code = "exec 2>/dev/null; python3 -c 'b = b\"x\" * (200 << 20)'; echo $?; sleep 60";
            var kill = new ToolCall(
                    Caller.LOCAL,
                    (_, status) -> {
                        assertThat(status).asString().isEqualTo("137\n");
                        generation(1).forEach(ProcessHandle::destroyForcibly);
                    },
                    new Cancellation());
            assertThatThrownBy(() -> jar.run(Map.of("language", "bash", "code", code), kill))
                    .hasMessageContaining("no result");
        }
    }

    private Settings settings(Jar.Kind kind) {
        return kind.settings()
                .with(Options.DATA, data.toString())
                .with(Options.POOL, "1")
                .with(Options.CONCURRENCY, "8");
    }

    private static List<ProcessHandle> generation(int depth) {
        var found = ProcessHandle.current()
                .children()
                .filter(child -> Processes.read(child, "comm").startsWith("bwrap"));
        for (int level = 0; level < depth; level++) {
            found = found.flatMap(ProcessHandle::children);
        }
        return found.toList();
    }

    private static List<Path> parentCgroups() {
        String membership = Processes.read(generation(1).getFirst(), "cgroup");
        return membership
                .lines()
                .map(line -> line.split(":", 3))
                .filter(line -> line[2].contains("belljar-"))
                .map(line -> Path.of("/sys/fs/cgroup", line[1], line[2]).getParent())
                .filter(Files::exists)
                .toList();
    }
}
