package dev.belljar.sandbox.linux;

import static dev.belljar.sandbox.linux.MadeUpTree.PID;
import static dev.belljar.sandbox.linux.MadeUpTree.SHARED;
import static dev.belljar.sandbox.linux.MadeUpTree.TOTAL;
import static dev.belljar.sandbox.linux.MadeUpTree.children;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.ByteSize;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Usage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupTreeTest {
    private static final int USER = 1000;
    private static final Limits LIMITS = new Limits(new ByteSize(64_000_000), 20, 0.5, List.of());

    private final MadeUpTree tree;

    CgroupTreeTest(@TempDir Path root) {
        tree = new MadeUpTree(root);
    }

    @Test
    void stepsIntoALeafAndCapsAllSandboxesTogether() throws IOException {
        var own = tree.version2("/given", PID);
        tree.write("proc/sys/kernel/pid_max", "32768");
        try (var cgroups = tree.open(USER)) {
            var parent = parent(cgroups, Controller.MEMORY);
            assertThat(parent).hasParentRaw(own);
            assertThat(own.resolve("belljar.self/cgroup.procs")).hasContent(PID);
            assertThat(own.resolve("cgroup.subtree_control")).hasContent("+memory +pids +cpu");
            assertThat(parent.resolve("cgroup.subtree_control")).hasContent("+memory +pids +cpu");
            assertThat(parent.resolve("memory.max")).hasContent("" + TOTAL.bytes());
            assertThat(parent.resolve("pids.max")).hasContent("16384");
        }
    }

    @Test
    void leavesRoomForItsOwnThreadsUnderAnAncestorsProcessCap() throws IOException {
        tree.version2("/outer/given", PID);
        tree.write("proc/sys/kernel/pid_max", "4194304");
        tree.write("sys/fs/cgroup/outer/given/pids.max", "max");
        tree.write("sys/fs/cgroup/outer/cgroup.procs", "");
        tree.write("sys/fs/cgroup/outer/pids.max", "1000");
        try (var cgroups = tree.open(USER)) {
            assertThat(parent(cgroups, Controller.PIDS).resolve("pids.max")).hasContent("750");
        }
    }

    @Test
    void limitsAndMeasuresAVersion2Sandbox() throws IOException {
        tree.version2("/given", PID);
        try (var cgroups = tree.open(USER)) {
            var sandbox = cgroups.child();
            sandbox.create();
            var folder = folder(sandbox, Controller.MEMORY);
            Files.writeString(folder.resolve("memory.swap.max"), "max\n");
            sandbox.limit(LIMITS);
            assertThat(folder.resolve("memory.max")).hasContent("64000000");
            assertThat(folder.resolve("memory.swap.max")).hasContent("0");
            assertThat(folder.resolve("pids.max")).hasContent("20");
            assertThat(folder.resolve("cpu.max")).hasContent("50000 100000");

            Files.writeString(folder.resolve("cpu.stat"), "usage_usec 7000\nuser_usec 5000\n");
            Files.writeString(folder.resolve("memory.events"), "max 9\noom 3\noom_kill 2\noom_group_kill 0\n");
            // Linux has memory.peak only since 5.19.
            assertThat(sandbox.usage()).isEqualTo(new Usage(Optional.of(Duration.ofMillis(7)), Optional.empty(), 2));
            Files.writeString(folder.resolve("memory.peak"), "4096\n");
            assertThat(sandbox.usage().peakMemory()).contains(new ByteSize(4096));
        }
    }

    @Test
    void leavesASharedCgroupAsItIs() throws IOException {
        var own = tree.version2("/shared", SHARED);
        try (var cgroups = tree.open(USER)) {
            assertThat(cgroups.controls(Controller.MEMORY)).isFalse();
            assertThat(cgroups.obstacle()).contains("not delegated");
            assertThat(children(own)).isEmpty();
            assertThat(own.resolve("cgroup.subtree_control")).content().isBlank();
        }
    }

    @Test
    void takesTheControllersThatAreOffered() throws IOException {
        var own = tree.version2("/given", PID);
        tree.write("sys/fs/cgroup/given/cgroup.controllers", "memory pids");
        try (var cgroups = tree.open(USER)) {
            assertThat(own.resolve("cgroup.subtree_control")).hasContent("+memory +pids");
            assertThat(cgroups.controls(Controller.MEMORY)).isTrue();
            assertThat(cgroups.controls(Controller.CPU)).isFalse();
        }
    }

    @Test
    void aSecondBackEndSettlesBesideTheFirstAndLeavesItItsControllers() throws IOException {
        var own = tree.version2("/given", PID);
        try (var first = tree.open(USER)) {
            // What the kernel would show by now.
            tree.write("proc/self/cgroup", "0::/given/belljar.self");
            tree.write("sys/fs/cgroup/given/cgroup.procs", "");
            tree.write("sys/fs/cgroup/given/cgroup.subtree_control", "cpu memory pids");
            try (var second = tree.open(USER)) {
                assertThat(parent(second, Controller.MEMORY))
                        .hasParentRaw(own)
                        .isNotEqualTo(parent(first, Controller.MEMORY));
            }
            assertThat(own.resolve("cgroup.subtree_control")).hasContent("cpu memory pids");
        }
    }

    @Test
    void stepsBackOutOfTheLeafWhenNothingElseIsLeft() throws IOException {
        var own = tree.version2("/given", "");
        tree.write("sys/fs/cgroup/given/cgroup.subtree_control", "cpu memory pids");
        tree.version2("/given/belljar.self", PID);
        new OwnCgroup(new Machine(tree.root(), System.getenv()), Long.parseLong(PID)).restore();
        assertThat(own.resolve("cgroup.subtree_control")).hasContent("-cpu -memory -pids");
        assertThat(own.resolve("cgroup.procs")).hasContent(PID);
    }

    @Test
    void aCgroupOutsideTheNamespaceIsNotMistakenForOneInside() throws IOException {
        var namesake = tree.version2("/other", PID);
        tree.write("proc/self/cgroup", "0::/../other");
        try (var cgroups = tree.open(USER)) {
            assertThat(cgroups.controls(Controller.MEMORY)).isFalse();
            assertThat(children(namesake)).isEmpty();
        }
    }

    @Test
    void cachedFilesDoNotCountTowardsCapacity() throws IOException {
        tree.version2("/given", PID);
        try (var cgroups = tree.open(USER)) {
            var parent = parent(cgroups, Controller.MEMORY);
            Files.writeString(parent.resolve("memory.current"), TOTAL.bytes() + "\n");
            Files.writeString(parent.resolve("memory.stat"), "inactive_file 60000000\nactive_file 60000000\n");
            assertThat(cgroups.usesMoreMemoryThan(TOTAL.bytes() * 9 / 10)).isFalse();
            Files.writeString(parent.resolve("memory.stat"), "shmem 120000000\ninactive_file 0\nactive_file 0\n");
            assertThat(cgroups.usesMoreMemoryThan(TOTAL.bytes() * 9 / 10)).isTrue();
        }
    }

    @Test
    void swapEscapesOnlyWhereThereIsSomeAndNoAccountOfIt() throws IOException {
        tree.version2("/given", PID);
        try (var cgroups = tree.open(USER)) {
            tree.write("proc/swaps", "Filename Type Size Used Priority");
            assertThat(cgroups.swapEscapes()).isFalse();
            tree.write("proc/swaps", "Filename Type Size Used Priority\n/swap file 1024 0 -2");
            assertThat(cgroups.swapEscapes()).isTrue();
            Files.writeString(parent(cgroups, Controller.MEMORY).resolve("memory.swap.max"), "0\n");
            assertThat(cgroups.swapEscapes()).isFalse();
        }
    }

    @Test
    void limitsAndMeasuresAVersion1SandboxInAContainer() throws IOException {
        version1("memory", "pids", "cpu,cpuacct");
        try (var cgroups = tree.open(USER)) {
            var sandbox = cgroups.child();
            sandbox.create();
            var memory = folder(sandbox, Controller.MEMORY);
            var cpu = folder(sandbox, Controller.CPU);
            assertThat(cgroups.isUnified()).isFalse();
            assertThat(parent(cgroups, Controller.MEMORY))
                    .hasParentRaw(tree.root().resolve("sys/fs/cgroup/memory/job"));
            assertThat(sandbox.distinctFolders()).hasSize(3);

            Files.writeString(memory.resolve("memory.memsw.limit_in_bytes"), "");
            sandbox.limit(LIMITS);
            assertThat(memory.resolve("memory.limit_in_bytes")).hasContent("64000000");
            assertThat(memory.resolve("memory.memsw.limit_in_bytes")).hasContent("64000000");
            assertThat(folder(sandbox, Controller.PIDS).resolve("pids.max")).hasContent("20");
            assertThat(cpu.resolve("cpu.cfs_quota_us")).hasContent("50000");

            Files.writeString(cpu.resolve("cpuacct.usage"), "7000000\n");
            Files.writeString(memory.resolve("memory.max_usage_in_bytes"), "4096\n");
            Files.writeString(memory.resolve("memory.oom_control"), "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
            assertThat(sandbox.usage())
                    .isEqualTo(new Usage(Optional.of(Duration.ofMillis(7)), Optional.of(new ByteSize(4096)), 2));
        }
    }

    @Test
    void version1StillServesWhereTheKernelHasNoMemoryController() throws IOException {
        version1("pids", "cpu,cpuacct");
        try (var cgroups = tree.open(USER)) {
            assertThat(cgroups.controls(Controller.PIDS)).isTrue();
            assertThat(cgroups.controls(Controller.MEMORY)).isFalse();
        }
    }

    @Test
    void onTheRealKernelAStartSweepsOnlyWhatADeadOwnerLeft() throws IOException {
        try (var live = openForReal()) {
            assertThat(live.controls(Controller.MEMORY)).as(live.obstacle()).isTrue();
            String id = UUID.randomUUID().toString().replace("-", "");
            var kept = live.child();
            var base = parent(live, Controller.MEMORY);
            // Nobody holds a lock on this one, which is all that tells of an owner's death.
            var dead = base.resolveSibling("belljar-" + id);
            var unrelated = base.resolveSibling("belljar-unrelated-" + id);
            try {
                kept.create();
                Files.createDirectory(unrelated);
                Files.createDirectories(dead.resolve("sandbox-1"));
                openForReal().close();
                assertThat(dead).doesNotExist();
                assertThat(unrelated).exists();
                assertThat(kept.distinctFolders()).allMatch(Files::exists);
            } finally {
                kept.remove();
                List.of(dead.resolve("sandbox-1"), dead, unrelated).forEach(Cgroup::remove);
            }
        }
    }

    @Test
    void onTheRealKernelClosingRemovesTheParent() {
        Path parent;
        try (var cgroups = openForReal()) {
            parent = parent(cgroups, Controller.MEMORY);
            assertThat(parent).exists();
        }
        assertThat(parent).doesNotExist();
    }

    /** Each mount shows only the container's part of its hierarchy, and version 2 is there with no controllers. */
    private void version1(String... hierarchies) throws IOException {
        var mounts = new StringBuilder("30 24 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw");
        var names = new StringBuilder("0::/");
        tree.write("sys/fs/cgroup/unified/cgroup.controllers", "");
        for (String each : hierarchies) {
            mounts.append(
                    "\n31 24 0:27 /box /sys/fs/cgroup/%s rw master:5 - cgroup cgroup rw,%s".formatted(each, each));
            names.append("\n1:%s:/box/job".formatted(each));
            tree.write("sys/fs/cgroup/" + each + "/job/cgroup.procs", SHARED);
        }
        tree.write("proc/self/mountinfo", mounts.toString());
        tree.write("proc/self/cgroup", names.toString());
    }

    private static Cgroups openForReal() {
        return Cgroups.open(Machine.current(), (int) Libc.raw("geteuid"), TOTAL);
    }

    private static Path parent(Cgroups cgroups, Controller controller) {
        return Objects.requireNonNull(folder(cgroups.child(), controller).getParent());
    }

    private static Path folder(Cgroup cgroup, Controller controller) {
        return Objects.requireNonNull(cgroup.folders().get(controller), "no " + controller + " controller");
    }
}
