package dev.belljar.sandbox.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.core.NotConfiguredException.Reason;
import dev.belljar.sandbox.EndedBy;
import dev.belljar.testing.Await;
import dev.belljar.testing.Jar;
import dev.belljar.testing.Processes;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NativeBackendTest {
    private static final Settings NATIVE = Jar.Kind.FORKED.settings();
    private static final Map<String, String> SLEEPER = Map.of("language", "bash", "code", "echo begun; sleep 60");

    @Test
    void aForkedSandboxCannotBeToldFromASeparatelyStartedOne() {
        String probe = Jar.resource("probe.py");
        try (var forked = new Jar(NATIVE);
                var separate = new Jar(Jar.Kind.SEPARATE.settings())) {
            assertThat(forked.print("python", probe))
                    .contains("mount / /tmp rw", "cgroups {'/'}")
                    .isEqualTo(separate.print("python", probe));
            // With files a fork has a supervisor, which must be as confined too.
            String both = probe + "print([line for line in lines('/proc/1/status') if line.startswith(WANTED)])";
            assertThat(withFiles(forked, both)).contains("mount / /work rw").isEqualTo(withFiles(separate, both));
            // The hash seed is the one thing that forks share, which shows that these two really were made differently.
            String seed = "print(hash('seed'))";
            assertThat(forked.print("python", seed)).isEqualTo(forked.print("python", seed));
            assertThat(separate.print("python", seed)).isNotEqualTo(separate.print("python", seed));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FORKED", "SEPARATE"})
    void sandboxesThatLiveAtOnceShareNoNamespaceAndNoneIsRootOutside(Jar.Kind kind) throws Exception {
        String names =
                "cd /proc/self/ns; readlink user mnt pid net ipc uts cgroup; stat -c 'device %d' /proc /dev/pts /tmp /dev/shm";
        try (var jar = new Jar(kind.settings())) {
            var seen = new ArrayList<String>();
            for (String name : List.of("user", "mnt", "pid", "net", "ipc", "uts", "cgroup")) {
                seen.add(Files.readSymbolicLink(Path.of("/proc/self/ns", name)).toString());
            }
            var cancellation = new Cancellation();
            var first = jar.run(
                    Map.of("language", "bash", "code", "all=$(" + names + "); cat <<<\"$all\"; sleep 60"),
                    new ToolCall(
                            Caller.LOCAL,
                            (_, _) -> {
                                seen.addAll(jar.print("bash", names).lines().toList());
                                assertThat(Processes.guests())
                                        .isNotEmpty()
                                        .noneMatch(each -> Processes.read(each, "status")
                                                .matches("(?s).*\n[UG]id:\t(0|65534)\t.*"));
                                cancellation.cancel();
                            },
                            cancellation));
            seen.addAll(first.stdout().lines().toList());
            assertThat(seen).hasSize(7 + 11 + 11).doesNotHaveDuplicates();
        }
    }

    @Test
    void aKilledTemplateGivesARetryableErrorAndIsReplaced() throws Exception {
        try (var jar = new Jar(NATIVE)) {
            jar.engine().keepWarm();
            jar.print("bash", "true");
            var doomed = template();
            var killAll = new ToolCall(Caller.LOCAL, (_, _) -> doomed.destroyForcibly(), new Cancellation());
            assertThatThrownBy(() -> jar.run(SLEEPER, killAll))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.UNAVAILABLE));
            // Until then a call may still be given one of its dying forks, and get the same error.
            Await.until("it has gone", () -> !doomed.isAlive());
            assertThat(jar.print("python", "print('back')")).isEqualTo("back\n");
        }
    }

    @Test
    void aReadySandboxWhoseWorkerDiedIsNeverUsed() throws Exception {
        try (var jar = new Jar(NATIVE.with(Options.POOL, "1"))) {
            jar.engine().keepWarm();
            assertThat(jar.engine().tools().specs()).isNotEmpty();
            Await.until("the pool is full", () -> forks().size() == 3);
            var workers = forks();
            workers.forEach(ProcessHandle::destroyForcibly);
            Await.until("they have gone", () -> workers.stream().noneMatch(ProcessHandle::isAlive));
            assertThat(jar.print("node", "console.log(1)")).isEqualTo("1\n");
        }
    }

    @Test
    void aKillByTheCommonCapIsNotBlamedOnTheProgram() {
        try (var jar = new Jar(NATIVE.with(Options.TOTAL_MEMORY, "100MiB"))) {
            assertThat(jar.run("python", "b = b'x' * (200 << 20)").warnings())
                    .singleElement()
                    .asString()
                    .contains("within its own limit");
        }
    }

    @Test
    void theHostImageHasAPythonCommandAndNoneOfTheHostsControls() {
        try (var jar = new Jar(NATIVE)) {
            // The kernel's own list of keys may be empty too, but is a regular file.
            String code = "python -c 'print(1)'; cat /proc/keys /proc/pressure/* 2>/dev/null; test ! -f /proc/keys";
            assertThat(jar.print("bash", code)).isEqualTo("1\n");
        }
    }

    @Test
    void aSandboxWhoseEndNobodyReportsIsGivenUpAtTheDeadline() {
        try (var jar = new Jar(NATIVE)) {
            var freeze = new ToolCall(
                    Caller.LOCAL, (_, _) -> Libc.raw("kill", template().pid(), 19), new Cancellation());
            var result = jar.run(Map.of("language", "bash", "code", "echo begun; sleep 60", "timeout", 1), freeze);
            assertThat(result.endedBy()).isEqualTo(EndedBy.TIMEOUT);
            assertThat(result.stdout()).isEqualTo("begun\n");
            Libc.raw("kill", template().pid(), 18);
        }
    }

    @Test
    void aSupervisorThatDoesNotAnswerIsKilledAtTheDeadline() throws Exception {
        try (var jar = new Jar(Jar.Kind.SEPARATE.settings())) {
            var freeze = new ToolCall(
                    Caller.LOCAL, (_, _) -> Libc.raw("kill", template().pid(), 19), new Cancellation());
            jar.print("bash", "true");
            Await.until(
                    "only one sandbox will be there", () -> Processes.guests().isEmpty());
            var result = jar.run(Map.of("language", "bash", "code", "echo begun; sleep 60", "timeout", 1), freeze);
            assertThat(result.endedBy()).isEqualTo(EndedBy.TIMEOUT);
            assertThat(result.stdout()).isEqualTo("begun\n");
        }
    }

    @Test
    void aProgramWithNoFilesHasNoSupervisorAndItsInitReapsOrphans() {
        try (var jar = new Jar(NATIVE)) {
            String code = """
                echo $$ $PPID
                orphan=$(sleep .01 >/dev/null & echo $!)
                while test -e /proc/$orphan; do sleep .01; done
                """;
            assertThat(jar.print("bash", code)).isEqualTo("2 0\n");
        }
    }

    /** A handler would run on its tiny stack, in the memory of the process that starts every PID 1. */
    @Test
    void theInitHasNoSignalHandlerWhateverTheImageInstalls(@TempDir Path folder) throws IOException {
        // With its first thread, the C library installs a handler of its own.
        String line =
                "import faulthandler, threading; faulthandler.enable(); t = threading.Thread(); t.start(); t.join()";
        try (var jar = new Jar(startingWith(line, folder))) {
            assertThat(jar.print("bash", "echo $PPID; grep SigCgt /proc/1/status"))
                    .isEqualTo("0\nSigCgt:\t" + "0".repeat(16) + "\n");
        }
    }

    @Test
    void aGeneratorThatTheImageLoadsIsReseeded(@TempDir Path folder) throws IOException {
        try (var jar = new Jar(startingWith("import random", folder))) {
            String code = "import random; print(random.random())";
            assertThat(jar.print("python", code)).isNotEqualTo(jar.print("python", code));
        }
    }

    @Test
    void aTemplateEndsWithItsStarterAndIsReplaced() throws Exception {
        try (var jar = new Jar(NATIVE.with(Options.POOL, "1"))) {
            jar.engine().keepWarm();
            assertThat(jar.engine().tools().specs()).isNotEmpty();
            Await.until("sleepers keep the starter's sockets open", () -> forks().size() == 3);
            var doomed = template();
            var workers = forks();
            doomed.children().filter(child -> !workers.contains(child)).forEach(ProcessHandle::destroyForcibly);
            Await.until("it has gone", () -> !doomed.isAlive());
            assertThat(jar.print("bash", "echo back")).isEqualTo("back\n");
        }
    }

    @Test
    @Tag("long")
    void thePoolStaysAtItsSizeAndClosingLeavesNoProcessOrDescriptor() throws Exception {
        try (var first = new Jar(NATIVE)) {
            first.print("bash", "true");
        }
        long sockets = guestDescriptors();
        try (var jar = new Jar(NATIVE.with(Options.POOL, "2"))) {
            jar.engine().keepWarm();
            Stream.generate(() -> "true").limit(30).parallel().forEach(code -> jar.print("bash", code));
            Await.until("two sandboxes are ready for each language", () -> forks().size() == 6);
        }
        assertThat(Processes.guests()).isEmpty();
        assertThat(guestDescriptors()).isEqualTo(sockets);
    }

    @Test
    void aVenvUnderAClosedFolderIsShownReadOnlyAndDataInsideItIsNot(@TempDir Path closed) throws Exception {
        var venv = closed.resolve("my venv");
        Machine.ask(List.of("/usr/bin/python3", "-m", "venv", "--without-pip", venv.toString()), Map.of());
        try (var versions = Files.list(venv.resolve("lib"))) {
            Files.writeString(versions.findFirst().orElseThrow().resolve("site-packages/mine.py"), "VALUE = 7");
        }
        Files.writeString(closed.resolve("neighbour"), "private");
        var data = Files.createDirectory(venv.resolve("data"));
        Files.writeString(data.resolve("keys"), "private");
        var settings = NATIVE.with(Options.PYTHON, venv.resolve("bin/python").toString())
                .with(Options.DATA, data.toString());
        try (var jar = new Jar(settings)) {
            assertThat(jar.print("python", "import mine; print(mine.VALUE)")).isEqualTo("7\n");
            String code = "python3 -c 'import mine'; cd '%s'; ls ..; ls data; touch new 2>/dev/null || echo read-only";
            assertThat(jar.print("bash", "set -e; " + code.formatted(venv))).isEqualTo("my venv\nread-only\n");
        }
    }

    @Test
    @Tag("docker")
    void aProjectsFolderIsNotShownAsPartOfTheImage(@TempDir Path closed) throws IOException {
        var root = linkedCopy(closed);
        var project = Files.createDirectories(root.resolve("usr/src/app"));
        Files.writeString(project.resolve(".env"), "private");
        try (var jar = new Jar(NATIVE.with(Options.IMAGE, root.toString()).with(Options.PROJECT, project.toString()))) {
            assertThat(jar.print("bash", "ls -A /usr/src/app")).isEmpty();
        }
    }

    @Test
    @Tag("docker")
    void anImageWithoutNodeRefusesOnlyNode(@TempDir Path closed) throws IOException {
        var root = linkedCopy(closed);
        Files.delete(root.resolve("usr/bin/node"));
        try (var jar = new Jar(NATIVE.with(Options.IMAGE, root.toString()))) {
            jar.engine().keepWarm();
            assertThat(jar.print("python", "print(1)")).isEqualTo("1\n");
            assertThatThrownBy(() -> jar.run("js", "1")).isInstanceOfSatisfying(NotConfiguredException.class, e -> {
                assertThat(e.reason()).isEqualTo(Reason.INTERPRETER_MISSING);
                assertThat(e.detail()).contains("no node");
            });
            assertThat(jar.engine().tools().specs().getFirst().description()).contains("node is not installed");
        }
    }

    @Test
    @Tag("docker")
    void anImageWithoutPythonIsNotConfiguredUntilItHasOne(@TempDir Path closed) throws Exception {
        var root = linkedCopy(closed);
        var python = root.resolve("usr/bin/python3");
        var aside = Files.move(python, python.resolveSibling("aside"));
        try (var jar = new Jar(NATIVE.with(Options.IMAGE, root.toString()))) {
            assertThatThrownBy(() -> jar.run("bash", "true"))
                    .isInstanceOfSatisfying(
                            NotConfiguredException.class,
                            e -> assertThat(e.reason()).isEqualTo(Reason.INTERPRETER_MISSING));
            Files.move(aside, python);
            Await.until("it recovers", () -> {
                try {
                    return jar.engine().health().backend().equals("native");
                } catch (NotConfiguredException e) {
                    return false;
                }
            });
        }
    }

    /** With a Python that runs the line whenever it starts. */
    private static Settings startingWith(String line, Path parent) throws IOException {
        var venv = parent.resolve("venv");
        Machine.ask(List.of("/usr/bin/python3", "-m", "venv", "--without-pip", venv.toString()), Map.of());
        try (var versions = Files.list(venv.resolve("lib"))) {
            Files.writeString(versions.findFirst().orElseThrow().resolve("site-packages/start.pth"), line);
        }
        return NATIVE.with(Options.PYTHON, venv.resolve("bin/python").toString());
    }

    private static String withFiles(Jar jar, String code) {
        var arguments =
                Json.object().put("language", "python").put("code", code).put("project", "probe");
        var reply = jar.engine()
                .tools()
                .call(ToolNames.CODE_EXECUTE, arguments, ToolCall.by(Caller.LOCAL))
                .toJson();
        assertThat(reply.path("stderr").asText()).isEmpty();
        return reply.path("stdout").asText();
    }

    /** A root folder of the test's own. Its files are hard links where the system allows that. */
    private static Path linkedCopy(Path parent) throws IOException {
        var root = parent.resolve("root");
        String copy =
                "mkdir \"$2\"; cd \"$1\"; cp -al bin lib* usr \"$2\" 2>/dev/null || cp -af --remove-destination bin lib* usr \"$2\"";
        Machine.ask(List.of("sh", "-c", copy, "sh", Jar.variable("TEST_ROOT_FOLDER"), root.toString()), Map.of());
        return root;
    }

    /** The child of bubblewrap. */
    private static ProcessHandle template() {
        return ProcessHandle.current()
                .children()
                .filter(child -> Processes.read(child, "comm").startsWith("bwrap"))
                .flatMap(ProcessHandle::children)
                .findFirst()
                .orElseThrow();
    }

    /** The template's first child starts each PID 1, and is no sandbox. */
    private static List<ProcessHandle> forks() {
        return template()
                .children()
                .filter(child -> !Processes.read(child, "cgroup").equals(Processes.read(template(), "cgroup")))
                .toList();
    }

    private static long guestDescriptors() throws IOException {
        try (var open = Files.list(Path.of("/proc/self/fd"))) {
            return open.filter(link -> {
                        try {
                            return Files.readSymbolicLink(link).toString().matches(".*(socket:|pidfd|cgroup).*");
                        } catch (IOException e) {
                            return false;
                        }
                    })
                    .count();
        }
    }
}
