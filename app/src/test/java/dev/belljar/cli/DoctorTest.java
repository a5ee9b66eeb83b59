package dev.belljar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Belljar on machines that lack something, each made for real: as another user, in a container, or with a faulty bwrap. */
@Tag("long")
class DoctorTest {
    private static final String JAVA_HOME = System.getProperty("java.home");

    /** Open to every user, with a copy of the build: the checkout may lie under a closed folder. */
    @TempDir
    static Path open;

    @BeforeAll
    static void copyTheBuild() throws IOException {
        String copy = "cp -rL \"$(\"$1/scripts/build\")\" \"$2/build\" && chmod -R a+rX \"$2\"";
        assertThat(Commands.output(List.of("sh", "-c", copy, "sh", Cli.ROOT.toString(), open.toString())))
                .isEmpty();
    }

    @Test
    @Tag("docker")
    void bothBackEndsAreTriedAndTheFirstIsChosen() throws IOException {
        String host = Commands.variable("TEST_DOCKER_HOST");
        String image = Commands.variable("TEST_DOCKER_IMAGE");
        assertThat(run(List.of(), "doctor", "--docker-host", host, "--image", image))
                .contains("docker: usable", "Runs will use the docker back end")
                .doesNotContain("MISSING");
        assertThat(run(List.of(), "doctor", "--docker-host", "unix://" + open.resolve("none.sock")))
                .containsSubsequence(
                        "native: usable", "ok       node", "docker: not usable (docker_unreachable)", "remedy")
                .contains("Runs will use the native back end");
    }

    @Test
    void withNoBackEndACallGetsTheEnvelopeWithBothRemedies() throws IOException {
        String said = run(
                List.of("env", "PATH=/nonexistent"),
                "call",
                "iliad_code_sandbox",
                "{\"language\": \"bash\", \"code\": \"echo r\\\\an\"}",
                "--docker-host",
                "unix://" + open.resolve("none.sock"));
        assertThat(said)
                .contains("\"_not_configured\" : true", "bubblewrap_missing", "install bubblewrap", "none.sock")
                .doesNotContain("ran\\n");
    }

    @Test
    @Tag("docker")
    void anOrdinaryUserGetsTheSameConfinement() throws IOException {
        boolean root = Commands.output(List.of("id", "-u")).equals("0\n");
        var asUser = root
                ? List.of("setpriv", "--reuid=61000", "--regid=61000", "--clear-groups", "env", "HOME=/nonexistent")
                : List.<String>of();
        String code =
                "id -u; grep -c 'Cap.*0000000000000000' /proc/self/status; unshare -U true 2>/dev/null || echo refused;"
                        + " touch /usr/x 2>/dev/null || echo read-only; wc -c </proc/keys; node -p 6*7";
        for (String fork : List.of("on", "off")) {
            assertThat(run(asUser, "run", "--backend", "native", "--fork", fork, "-l", "bash", "-c", code))
                    .startsWith("65534\n5\nrefused\nread-only\n0\n42\n");
        }
        assertThat(run(asUser, "doctor", "--backend", "native", "--image", Commands.variable("TEST_ROOT_FOLDER")))
                .contains("native: usable", "your own", "forked from a template");
    }

    @Test
    void userNamespacesThatAreSwitchedOffAreNamedWithTheirSysctl() throws IOException {
        // The setting belongs to a user namespace, so only the test's own is changed.
        String switchOff =
                "echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all \"$@\"";
        var inside =
                List.of("unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "sh", "-c", switchOff, "sh");
        assertThat(run(inside, "doctor", "--backend", "native", "--total-memory", "1G"))
                .contains("user_namespaces_refused", "sysctl -w user.max_user_namespaces");
    }

    @Test
    void anOptionThatAnOldBubblewrapLacksHidesNoDiagnosis() throws IOException {
        var old = faultyBubblewrap(
                "sys.exit('bwrap: ' + ('Unknown option --size' if '--size' in options else 'setting up uid map: denied'))");
        assertThat(run(old, "doctor", "--backend", "native"))
                .contains("namespaces", "uid map: denied")
                .doesNotContain("--size");
    }

    @Test
    void aNodeThatIsTooOldCountsAsMissing() throws IOException {
        var node = Files.createDirectories(open.resolve("old-node/bin")).resolve("node");
        Files.writeString(node, """
            #!/bin/sh
            case $1 in -p) echo "$0" ;; --version) echo v12.22.9 ;; *) exit 1 ;; esac
            """);
        Files.setPosixFilePermissions(node, PosixFilePermissions.fromString("rwxr-xr-x"));
        assertThat(run(List.of(), "doctor", "--backend", "native", "--node", node.toString()))
                .containsSubsequence("MISSING  node", "16 or later", "belljar setup");
        assertThat(run(List.of(), "run", "--backend", "native", "--node", node.toString(), "-l", "node", "-c", "1"))
                .contains("has no node 16 or later");
    }

    @Test
    @Tag("docker")
    void aContainersObstaclesAreToldApart() throws IOException {
        assertThat(inContainer(List.of(), "doctor")).contains("container_forbids_namespaces", "seccomp=unconfined");
        assertThat(inContainer(List.of("seccomp", "apparmor"), "doctor"))
                .contains("container_forbids_proc", "systempaths=unconfined");
    }

    @Test
    @Tag("docker")
    void withoutCgroupsRlimitsStandInAndEveryRunSaysSo() throws IOException {
        var remedied = List.of("seccomp", "apparmor", "systempaths");
        assertThat(inContainer(remedied, "doctor")).containsSubsequence("native: usable", "MISSING  cgroups", "remedy");
        String code = """
            import os
            try:
                b'x' * (600 << 20)
            except MemoryError:
                print('memory')
            try:
                for _ in range(300):
                    os.posix_spawnp('sleep', ['sleep', '30'], {})
            except OSError:
                print('processes')
            """;
        assertThat(inContainer(remedied, "run", "-l", "python", "-c", code))
                .startsWith("memory\nprocesses\n")
                .contains("belljar: No cgroups limit");
        assertThat(inContainer(
                        remedied,
                        "call",
                        "iliad_code_sandbox",
                        "{\"language\": \"sh\", \"code\": \"\"}",
                        "--allow-weak-limits",
                        "off"))
                .contains("cgroups_unavailable");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                options.remove('--unshare-ipc')                  | shares the host's ipc namespace
                options.remove('--unshare-net')                  | shares the host's net namespace
                options[options.index('--uid') + 1] = '1000'     | its ids are not 65534
                options.remove('--as-pid-1')                     | not the first process
                options[options.index('--chdir'):0] = ['--tmpfs', '/mnt'] | /mnt is writable
                i = len(options) - options[::-1].index('--remount-ro'); options[i] = '/proc' | root is writable
                """)
    void aSandboxThatIsNotConfinedReadsNoCode(String fault, String finding) throws IOException {
        assertThat(run(
                        faultyBubblewrap(fault),
                        "run",
                        "--backend",
                        "native",
                        "--fork",
                        "off",
                        "-l",
                        "bash",
                        "-c",
                        "echo r\\an"))
                .contains("not confined", finding)
                .doesNotContain("ran\n");
    }

    /** They push the template's own socket to a high number, where a fork must still close it. */
    @Test
    void noDescriptorReachesTheCodeHoweverManyWereInherited() throws IOException {
        var crowded =
                faultyBubblewrap("[os.set_inheritable(os.open('/dev/null', os.O_RDONLY), True) for _ in range(300)]");
        String code =
                "import os; print([n for n in os.listdir('/proc/self/fd') if os.path.exists('/proc/self/fd/' + n)])";
        var printed = run(crowded, "run", "--backend", "native", "-l", "python", "-c", code);
        assertThat(printed).startsWith("['0', '1', '2']\n");
        assertThat(run(crowded, "doctor", "--backend", "native"))
                .contains("native: usable")
                .doesNotContain("started separately");
    }

    @Test
    void whereAForkCannotConfineItselfEachSandboxIsStartedSeparately() throws IOException {
        assertThat(run(faultyBubblewrap("options += ['--cap-drop', 'CAP_NET_ADMIN']"), "doctor", "--backend", "native"))
                .contains("native: usable", "each sandbox is started separately")
                .doesNotContain("MISSING  file count");
    }

    @Test
    void whereBubblewrapsChildrenGetNoCapabilitiesTheGapIsReported() throws IOException {
        var noCapabilities = faultyBubblewrap("options += ['--cap-drop', 'ALL']");
        assertThat(run(
                        noCapabilities,
                        "run",
                        "--backend",
                        "native",
                        "-l",
                        "bash",
                        "-c",
                        "touch /dev/x /tmp/x 2>/dev/null; ls /tmp /dev/x 2>/dev/null"))
                .startsWith("/tmp:\nx\nbelljar: The number of scratch files has no cap");
    }

    /** The real bubblewrap, behind a script that changes the list {@code options} first. */
    private static List<String> faultyBubblewrap(String fault) throws IOException {
        var folder = Files.createTempDirectory(open, "bin");
        String real = Commands.output(List.of("sh", "-c", "command -v bwrap")).strip();
        var script = Files.writeString(folder.resolve("bwrap"), """
            #!/usr/bin/python3
            import os, sys
            options = open(3).read().split('\\0')[:-1]
            %s
            os.execv('%s', ['bwrap', *options, *sys.argv[3:]])
            """.formatted(fault, real));
        for (var path : List.of(folder, script)) {
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
        return List.of("env", "PATH=" + folder + ":" + System.getenv("PATH"));
    }

    private static String inContainer(List<String> unconfined, String... arguments) throws IOException {
        var command = new ArrayList<>(List.of("run", "--rm", "--network=none", "--memory=1g", "--pids-limit=1000"));
        unconfined.forEach(option -> command.add("--security-opt=" + option + "=unconfined"));
        Stream.of("/usr", "/etc", JAVA_HOME, open.toString())
                .forEach(path -> command.add("--volume=" + path + ":" + path + ":ro"));
        command.add(Commands.variable("TEST_DOCKER_IMAGE"));
        command.addAll(belljar(arguments));
        command.addAll(List.of("--backend", "native"));
        return Commands.docker(command);
    }

    private static String run(List<String> prefix, String... arguments) throws IOException {
        return Commands.output(
                Stream.concat(prefix.stream(), belljar(arguments).stream()).toList());
    }

    private static List<String> belljar(String... arguments) {
        var command = new ArrayList<>(List.of(JAVA_HOME + "/bin/java", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1"));
        command.addAll(List.of("-jar", open.resolve("build/belljar.jar").toString()));
        command.addAll(List.of(arguments));
        command.addAll(
                List.of("--config", "/dev/null", "--data", open.resolve("data").toString()));
        return command;
    }
}
