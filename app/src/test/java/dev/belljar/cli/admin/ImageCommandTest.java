package dev.belljar.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.image.Recipe;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The image commands on the real toolbox. */
@Tag("toolbox")
class ImageCommandTest {
    private Cli cli;

    @BeforeEach
    void open() throws IOException {
        cli = new Cli();
    }

    @AfterEach
    void close() throws IOException {
        cli.close();
    }

    @Test
    @Tag("slow")
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void eachEntryWorksBesideTheUsersOwnPackagesAndAServerOutlivesItsImage() throws Exception {
        borrowTheToolbox();
        finish("image", "build", "mine", "--apt", "hello", "--pip", "six==1.17.0", "--npm", "semver@7.6.3");
        assertThat(cli.run("image", "ls").stdout())
                .containsPattern("mine +native .* sha256:\\w{64} +--apt hello --pip six==1.17.0 --npm semver@7.6.3\n")
                .containsPattern("toolbox +native .* sha256:\\w{64}\n");

        var passed = finish("image", "check", "mine").stream()
                .filter(line -> line.startsWith("ok "))
                .flatMap(line -> Pattern.compile("[ ()]+").splitAsStream(line))
                .toList();
        assertThat(passed)
                .containsAll(Recipe.toolbox().commands())
                .containsAll(Recipe.toolbox().pythonPackages())
                .contains("hello", "six==1.17.0", "semver@7.6.3");

        try (var server = Server.start(cli, "--image", "mine", "--pool", "0")) {
            assertThat(server.run("bash", "semver 1.2.3").path("stdout").asText())
                    .isEqualTo("1.2.3\n");
            assertThat(cli.run("image", "rm", "mine").exitCode()).isZero();
            for (String tool : List.of("iliad_code_sandbox", "code_execute")) {
                for (String load : List.of("const s = require('semver')", "import s from 'semver'")) {
                    var result = server.call(
                            tool, Map.of("language", "node", "code", load + "; console.log(s.major('4.2.0'))"));
                    assertThat(result.path("image").asText() + " "
                                    + result.path("stdout").asText())
                            .isEqualTo("mine 4\n");
                }
            }
        }
        assertThat(cli.run("image", "rm", "mine").stderr()).contains("There is no image named mine");
        assertThat(builds()).isEmptyDirectory();
    }

    @Test
    void checkNamesEachEntryThatFails() throws Exception {
        var result = cli.run("image", "check", Commands.variable("TEST_ROOT_FOLDER"));
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stdout())
                .containsPattern("FAILED  pandoc\n +pandoc is missing")
                .containsPattern("(?s)FAILED  numpy\n.*PackageNotFoundError")
                // It is there, and too old.
                .containsPattern("FAILED  node");
    }

    @Test
    void anInterruptedBuildLeavesTheLastGoodImageAndNoProcess() throws Exception {
        borrowTheToolbox();
        String listed = cli.run("image", "ls").stdout();

        stop(startUntil(cli.command("image", "build", "toolbox"), "Installing a minimal Debian"), true);
        assertThat(builds()).isNotEmptyDirectory();
        stop(startUntil(cli.command("image", "build", "toolbox"), "Installing a minimal Debian"), false);
        assertThat(builds()).isEmptyDirectory();

        assertThat(cli.run("image", "ls").stdout()).isEqualTo(listed);
        assertThat(cli.run("setup").stdout()).contains("with the image toolbox");
        assertThat(Path.of(cli.run("image", "path", "toolbox").stdout().strip()).toRealPath())
                .isEqualTo(Path.of(Commands.variable("TEST_TOOLBOX")).toRealPath());
    }

    @Test
    @Tag("slow")
    void setupBuildsTheToolboxAndNeedsNoPrivilege() throws Exception {
        var setup = cli.command("setup");
        if (Commands.output(List.of("id", "-u")).equals("0\n")) {
            Files.setPosixFilePermissions(cli.scratch(), PosixFilePermissions.fromString("rwxrwxrwx"));
            setup.command().addAll(0, List.of("setpriv", "--reuid=61000", "--regid=61000", "--clear-groups"));
            setup.environment().put("HOME", "/nonexistent");
        }
        // By then Debian is installed, and the script runs inside it.
        stop(startUntil(setup, "Installing Python"), false);
        assertThat(builds()).isEmptyDirectory();
        assertThat(Files.getPosixFilePermissions(cli.data())).isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }

    /** The build that all tests share, as if it had been made in this data directory. */
    private void borrowTheToolbox() throws IOException {
        Files.createSymbolicLink(
                Files.createDirectories(cli.data().resolve("images")).resolve("toolbox"),
                Path.of(Commands.variable("TEST_TOOLBOX")).toRealPath().getParent());
    }

    private Path builds() {
        return cli.data().resolve("images/.builds");
    }

    /** Runs a long command that must succeed, and returns its lines. */
    private List<String> finish(String... arguments) throws Exception {
        var process = cli.command(arguments).redirectErrorStream(true).start();
        try {
            var lines = process.inputReader(UTF_8).lines().toList();
            assertThat(process.waitFor()).as(String.join("\n", lines)).isZero();
            return lines;
        } finally {
            process.destroyForcibly();
        }
    }

    private static Process startUntil(ProcessBuilder command, String step) throws Exception {
        var process = command.redirectErrorStream(true).start();
        var said = new ArrayList<String>();
        assertThat(process.inputReader(UTF_8).lines().peek(said::add).anyMatch(line -> line.endsWith(step)))
                .as("%s", said)
                .isTrue();
        while (process.isAlive() && process.descendants().count() < 4) {
            Thread.sleep(20);
        }
        return process;
    }

    private static void stop(Process process, boolean forcibly) throws Exception {
        var family = process.descendants().toList();
        assertThat(
                        forcibly
                                ? process.toHandle().destroyForcibly()
                                : process.toHandle().destroy())
                .isTrue();
        assertThat(process.waitFor()).isEqualTo(forcibly ? 137 : 143);
        // Far less than the rest of a build takes.
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(5);
        // A process that has ended has no command, even before it is reaped.
        while (family.stream().anyMatch(each -> each.info().command().isPresent())) {
            assertThat(System.nanoTime() - deadline)
                    .as("the build's processes end")
                    .isNegative();
            Thread.sleep(20);
        }
    }
}
