package dev.belljar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class LauncherTest {
    private static final int ROOT = 0;
    private static final int USER = 1000;

    private static Checkout built;
    private static List<Finished> firstStarts;

    @TempDir
    Path scratch;

    @BeforeAll
    static void startThreeAtOnce(@TempDir Path folder) throws Exception {
        built = Checkout.create(folder.resolve("bell jar"));
        // The lock and the stage of a builder that was killed.
        built.write(".cache/builds/stage/app/src/main/java/Stale.java", "class {");
        built.write(".cache/builds/lock", "");
        Callable<Finished> start = () -> Finished.run(built.command("mcp"), "input");
        firstStarts = new ArrayList<>();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (var finished : threads.invokeAll(Collections.nCopies(3, start))) {
                firstStarts.add(finished.get());
            }
        }
    }

    @Test
    void simultaneousStartsShareOneBuild() {
        assertThat(firstStarts)
                .filteredOn(start -> start.stderr().contains("Building"))
                .hasSize(1);
        assertThat(firstStarts).extracting(Finished::exitCode).containsOnly(0);
    }

    @Test
    void buildingLeavesStdinAndStdoutToTheProgram() {
        assertThat(firstStarts).extracting(Finished::stdout).containsOnly("input");
    }

    @Test
    void whatAKilledBuilderLeftIsRemoved() {
        assertThat(built.folder().resolve(".cache/builds").toFile().list())
                .hasSize(2)
                .doesNotContain("stage");
    }

    @Test
    void aBuiltCheckoutRunsReadOnlyWhateverItsTimestampsAndLitter() throws Exception {
        var copy = built.copyTo(scratch.resolve("copy"));
        copy.write("sandbox/guest/__pycache__/one.pyc", "");
        copy.write("sandbox/guest/.main.py.swp", "");
        copy.write("app/src/test/java/NewTest.java", "");
        assertThat(Finished.run(readOnly(copy.command("echo")), "")).isEqualTo(new Finished(0, "echo", ""));

        copy.write("sandbox/guest/one.py", "edited");
        var refused = Finished.run(readOnly(copy.command("echo")), "");
        assertThat(refused.exitCode()).isEqualTo(125);
        assertThat(refused.stderr()).contains("is not writable");
    }

    @Test
    @Tag("slow")
    void anEditIsBuiltWithoutDisturbingARunningServer() throws Exception {
        var copy = built.copyTo(scratch.resolve("copy"));
        var server = copy.command("serve").start();
        try (var out = server.inputReader(UTF_8)) {
            assertThat(out.readLine()).as("the launcher becomes the JVM").isEqualTo("" + server.pid());
            // So many newer builds that only being in use can save the server's.
            var builds = copy.folder().resolve(".cache/builds");
            for (int number = 1; number <= 4; number++) {
                var build = Files.createDirectory(builds.resolve("" + number));
                Files.setLastModifiedTime(build, FileTime.from(Instant.now().plusSeconds(600L + number)));
            }
            Files.setLastModifiedTime(copy.write("sandbox/guest/one.py", "later"), FileTime.fromMillis(0));

            assertThat(copy.run("guest", "one.py").stdout()).isEqualTo("later");
            assertThat(builds.toFile().list()).hasSize(6).doesNotContain("1");
            server.getOutputStream().close();
            assertThat(out.readLine()).isEqualTo("first");
        } finally {
            server.destroyForcibly();
        }
    }

    @Test
    void aCacheThatIsMissingIsMadeOnceAndOneThatIsCutShortIsPassedOver() throws Exception {
        var copy = built.copyTo(scratch.resolve("copy"));
        var cache = cacheOf(copy);
        Files.delete(cache);
        assertThat(Finished.run(readOnly(copy.command("echo")), "")).isEqualTo(new Finished(0, "echo", ""));
        assertThat(copy.run("echo")).isEqualTo(new Finished(0, "echo", ""));
        assertThat(cache).as("this program dies in training").isEmptyFile();

        try (var real = Files.newInputStream(cacheOf(new Checkout(Finished.ROOT)))) {
            Files.write(cache, real.readNBytes(1 << 20));
        }
        assertThat(copy.run("echo")).isEqualTo(new Finished(0, "echo", ""));
    }

    private static Path cacheOf(Checkout checkout) throws Exception {
        var build =
                new ProcessBuilder(checkout.folder().resolve("scripts/build").toString());
        return Path.of(Finished.run(build, "").stdout().strip(), Runtime.version() + ".aot");
    }

    @Test
    @Tag("slow")
    void aDeletedFileLeavesTheBuild() throws Exception {
        var copy = built.copyTo(scratch.resolve("copy"));
        assertThat(copy.run("guest", "two.py").stdout()).isEqualTo("second");
        Files.delete(copy.folder().resolve("sandbox/guest/two.py"));
        assertThat(copy.run("guest", "two.py").stdout()).isEqualTo("absent");
    }

    @Test
    void aFailedBuildNeverFallsBackToAnOlderOne() throws Exception {
        var copy = built.copyTo(scratch.resolve("copy"));
        copy.write("engine/src/main/java/Broken.java", "class {");
        var finished = copy.run("echo");
        assertThat(finished.exitCode()).isEqualTo(125);
        assertThat(finished.stdout()).isEmpty();
        assertThat(finished.stderr()).contains("Broken.java", "The build failed");
    }

    @Test
    void worksThroughAChainOfLinksAndKeepsTheCallersFolder() throws Exception {
        Files.createSymbolicLink(
                scratch.resolve("absolute"),
                built.copyTo(scratch.resolve("a copy")).launcher());
        Files.createSymbolicLink(Files.createDirectory(scratch.resolve("bin")).resolve("bj"), Path.of("../absolute"));
        Files.writeString(scratch.resolve("here.txt"), "found");
        var command = new ProcessBuilder("bin/bj", "cat", "here.txt").directory(scratch.toFile());
        assertThat(Finished.run(command, "")).isEqualTo(new Finished(0, "found", ""));
    }

    @Test
    void argumentsAndFileNamesSurviveTheCLocale() throws Exception {
        // From a file, so that this JVM's own locale plays no part.
        var script = Files.writeString(scratch.resolve("script"), """
                export LANG=C LC_ALL=C
                printf found > 'файл 名.txt'
                "$1" cat 'файл 名.txt' && "$1" echo 'é 🔔' '' '*' '@x' '$HOME'
                """);
        var command =
                new ProcessBuilder("sh", script.toString(), built.launcher().toString());
        assertThat(Finished.run(command.directory(scratch.toFile()), "").stdout())
                .isEqualTo("foundecho|é 🔔||*|@x|$HOME");
    }

    @Test
    void javaOptsReachTheJvmAndMayChooseACollector() throws Exception {
        var command = built.command("heap");
        command.environment().put("JAVA_OPTS", "-Xmx128m -XX:+UseG1GC");
        assertThat(Finished.run(command, "")).isEqualTo(new Finished(0, "128", ""));
    }

    @Test
    void theJvmsComplaintsStayOffStdout() throws Exception {
        var command = built.command("echo");
        command.environment().put("JAVA_OPTS", "-Xms64m -Xmx64m -XX:NewSize=128m -XX:+PrintFlagsFinal");
        var finished = Finished.run(command, "");
        assertThat(finished.stdout()).isEqualTo("echo");
        assertThat(finished.stderr()).contains("[warning]", "MaxHeapSize");
    }

    @Test
    void theJvmKeepsNoFileThatAKillWouldLeave() throws Exception {
        var server = built.command("serve").start();
        try (var out = server.inputReader(UTF_8)) {
            assertThat(Path.of("/proc", out.readLine(), "maps"))
                    .content()
                    .contains("libjvm")
                    .doesNotContain("hsperfdata");
        } finally {
            server.destroyForcibly();
        }
    }

    /** Each test sees this machine through bubblewrap, with something hidden and with package managers that only report. */
    @Nested
    class OnAMachineThatLacksSomething {
        private final List<String> hidden = new ArrayList<>();
        private Path bin;

        @BeforeEach
        void fakeThePackageManagers() throws IOException {
            bin = Files.createDirectory(scratch.resolve("bin"));
            fake("apt-get", "cat; echo \"ran apt-get $*\"");
            fake("apt-cache", "[ \"$2\" = default-jdk-headless ]");
            fake("sudo", "exec \"$@\"");
        }

        @Test
        void rootInstallsBubblewrapWithoutTouchingTheProgramsStreams() throws Exception {
            hide("/usr/bin/bwrap");
            var finished = Finished.run(as(ROOT, built.command("mcp")), "input");
            assertThat(finished.stdout()).isEqualTo("input");
            assertThat(finished.stderr()).containsPattern("ran apt-get .* install .* bubblewrap");
        }

        @Test
        void aFailedInstallStillStartsTheJvm() throws Exception {
            hide("/usr/bin/bwrap");
            fake("apt-get", "exit 100");
            var finished = Finished.run(as(ROOT, built.command("doctor")), "input");
            assertThat(finished.stdout()).isEqualTo("input");
            assertThat(finished.stderr()).contains("Installing bubblewrap failed");
        }

        @Test
        void aUserWithNoTerminalIsGivenTheCommand() throws Exception {
            hide("/usr/bin/bwrap");
            var finished = Finished.run(as(USER, built.command("run")), "y\n");
            assertThat(finished.stdout()).isEqualTo("y\n");
            assertThat(finished.stderr())
                    .containsPattern("sudo apt-get .* bubblewrap")
                    .doesNotContain("ran apt-get");
        }

        @Test
        void aUserAtATerminalIsAskedExceptUnderMcp() throws Exception {
            hide("/usr/bin/bwrap");
            assertThat(atATerminal("run", "y\n")).contains("[y/N]", "ran apt-get");
            assertThat(atATerminal("run", "\n")).contains("[y/N]").doesNotContain("ran apt-get");
            assertThat(atATerminal("mcp", "y\n")).contains("To install it").doesNotContain("[y/N]", "ran apt-get");
        }

        @Test
        void theDockerBackEndNeedsNoBubblewrap() throws Exception {
            hide("/usr/bin/bwrap");
            var file = Files.writeString(scratch.resolve("settings.toml"), "backend = \"docker\"\n");
            var byVariable = built.command("run");
            byVariable.environment().put("BELLJAR_BACKEND", "docker");
            for (var command : List.of(
                    byVariable,
                    built.command("run", "--backend", "docker"),
                    built.command("run", "--config=" + file))) {
                assertThat(Finished.run(as(ROOT, command), "")).isEqualTo(new Finished(0, "", ""));
            }
            var overruled = built.command("run", "--config=" + file, "--backend=native");
            assertThat(Finished.run(as(ROOT, overruled), "").stderr()).contains("ran apt-get");
        }

        @Test
        void anOldJavaHomeIsPassedOver() throws Exception {
            var jdk = hideEveryJdk();
            fake("java", "exec '" + jdk + "/bin/java' \"$@\"");
            var old = Files.createDirectories(scratch.resolve("old/bin"));
            Files.writeString(old.resolveSibling("release"), "JAVA_VERSION=\"17.0.15\"\n");
            Files.copy(Path.of("/bin/false"), old.resolve("java"));
            Files.copy(Path.of("/bin/false"), old.resolve("javac"));
            var command = as(USER, built.command("echo"));
            command.environment().put("JAVA_HOME", old.getParent().toString());
            assertThat(Finished.run(command, "")).isEqualTo(new Finished(0, "echo", ""));
        }

        @Test
        void whereAptHasNoJdkItComesFromCondaForge() throws Exception {
            var jdk = hideEveryJdk();
            var copy = built.copyTo(scratch.resolve("my copy"));
            fake("micromamba", "cat; echo \"ran $*\"; mkdir -p \"$5/lib\"; ln -s '" + jdk + "' \"$5/lib/jvm\"");

            var told = Finished.run(as(USER, copy.command("mcp")), "input");
            assertThat(told.exitCode()).isEqualTo(125);
            assertThat(told.stderr()).containsPattern("run: micromamba create .* openjdk=25");

            var installed = Finished.run(as(ROOT, copy.command("mcp")), "input");
            assertThat(installed.stdout()).as(installed.stderr()).isEqualTo("input");
        }

        private void fake(String name, String body) throws IOException {
            var file = Files.writeString(bin.resolve(name), "#!/bin/sh\n" + body + "\n");
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
        }

        private void hide(String file) {
            hidden.addAll(List.of("--ro-bind", "/dev/null", file));
        }

        /** Returns the one place, known to no launcher, where a JDK is left. */
        private Path hideEveryJdk() throws IOException {
            var jdk = Files.createDirectory(scratch.resolve("jdk"));
            hidden.addAll(List.of("--ro-bind", System.getProperty("java.home"), jdk.toString()));
            for (String folder : List.of("/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt", "/home/linuxbrew")) {
                if (Files.isDirectory(Path.of(folder))) {
                    hidden.addAll(List.of("--tmpfs", folder));
                }
            }
            return jdk;
        }

        private ProcessBuilder as(int uid, ProcessBuilder command) {
            command.environment().keySet().removeAll(List.of("JAVA_HOME", "CONDA_PREFIX", "XDG_CONFIG_HOME"));
            command.environment().put("HOME", scratch.toString());
            command.environment().put("PATH", bin + ":/usr/bin:/bin");
            if (!hidden.contains(System.getProperty("java.home"))) {
                command.environment().put("JAVA_HOME", System.getProperty("java.home"));
            }
            // Read-only, so that no real package manager could change anything.
            var view = new ArrayList<>(List.of("--bind", scratch.toString(), scratch.toString()));
            view.addAll(List.of("--unshare-user", "--uid", "" + uid));
            view.addAll(hidden);
            command.command().addAll(0, view);
            return readOnly(command);
        }

        private String atATerminal(String subcommand, String typed) throws Exception {
            var command = built.command();
            command.command("script", "-qec", "'" + built.launcher() + "' " + subcommand + " </dev/null", "/dev/null");
            return Finished.run(as(USER, command), typed).stdout();
        }
    }

    private static ProcessBuilder readOnly(ProcessBuilder command) {
        command.command().addAll(0, List.of("bwrap", "--ro-bind", "/", "/", "--dev", "/dev"));
        return command;
    }
}
