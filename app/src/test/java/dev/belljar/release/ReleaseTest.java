package dev.belljar.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Manual;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A real release, unpacked read-only in a path with spaces, for a user who sees no JDK. scripts/test-vm installs the .deb. */
@Tag("toolbox")
class ReleaseTest {
    private static Path dist;
    private static Path release;
    private static Path launcher;
    private static Newcomer user;

    @BeforeAll
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    static void buildAndUnpack(@TempDir Path folder) throws Exception {
        dist = folder.resolve("the dist");
        // Running the Maven example leaves such a file, which names the checkout.
        var built = Files.createDirectories(Cli.ROOT.resolve("examples/langchain4j/target"));
        Files.writeString(built.resolve("inputFiles.lst"), built.toRealPath().toString());
        String said = Commands.output(List.of(
                "env", "GZIP_LEVEL=1", Cli.ROOT.resolve("scripts/release").toString(), dist.toString()));
        assertThat(dist.resolve("SHA256SUMS")).as(said).exists();

        user = new Newcomer(folder);
        user.hide(Path.of(System.getProperty("java.home")));
        user.hide(Path.of("/usr/lib/jvm"));
        release = user.home.resolve(user.succeed("tar -xf \"$1\"/*.tar.gz && printf %s belljar-*", dist));
        user.makeReadOnly(release);
        user.succeed("mkdir bin && ln -s \"../$1/bin/belljar\" bin/belljar", release.getFileName());
        launcher = user.home.resolve("bin/belljar");
    }

    @Test
    void itDoesTheMainJob() throws Exception {
        assertThat(user.shell("java -version").exitCode()).isNotZero();
        user.doTheMainJob(launcher);
    }

    @Test
    void itServesAndStopsCleanly() throws Exception {
        String key = user.succeed("bin/belljar keys create --account a --data served")
                .strip();
        var server = user.command(List.of("bin/belljar", "serve", "--port=0", "--pool=0", "--data=served"))
                .redirectErrorStream(true)
                .start();
        try (var client =
                HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build()) {
            String url = server.inputReader(UTF_8)
                    .lines()
                    .filter(line -> line.contains("listening on"))
                    .findFirst()
                    .orElseThrow()
                    .replaceAll(".*listening on ([^\"]+).*", "$1");
            String adminKey = Files.readString(user.home.resolve("served/first-admin-key"));
            var metrics = HttpRequest.newBuilder(URI.create(url + "/metrics"))
                    .header("Authorization", "Bearer " + adminKey.strip())
                    .build();
            var run = HttpRequest.newBuilder(URI.create(url + "/v1/tools/iliad_code_sandbox"))
                    .header("Authorization", "Bearer " + key)
                    .POST(HttpRequest.BodyPublishers.ofString("{\"language\": \"python\", \"code\": \"print(6 * 7)\"}"))
                    .build();
            assertThat(client.send(run, HttpResponse.BodyHandlers.ofString()).body())
                    .contains("\"stdout\":\"42\\n\"");
            assertThat(client.send(metrics, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .contains("belljar_runs_total", "jvm_memory_", "process_files_open");
        } finally {
            server.children().forEach(ProcessHandle::destroy);
        }
        assertThat(server.waitFor()).isZero();
    }

    @Test
    void itsCacheIsUsedWhereverItIsUnpacked() throws Exception {
        assertThat(user.succeed("JAVA_OPTS=-Xlog:class+load:file=classes bin/belljar run -l python -c 'print(1)'"))
                .isEqualTo("1\n");
        assertThat(Files.readAllLines(user.home.resolve("classes")))
                .anyMatch(line -> line.endsWith(" picocli.CommandLine source: shared objects file"))
                .anyMatch(line -> line.endsWith(" org.sqlite.JDBC source: shared objects file"));
    }

    @Test
    void withoutBubblewrapItSaysWhatToInstall() throws Exception {
        var result =
                user.shell("bwrap --dev-bind / / --ro-bind /dev/null /usr/bin/bwrap bin/belljar run -l bash -c true");
        assertThat(result.exitCode()).isEqualTo(125);
        assertThat(result.stderr()).containsPattern("sudo apt-get install bubblewrap");
    }

    @Test
    void aRootFolderNeedsNoPythonOfTheSystems() throws Exception {
        String withoutPython =
                "bwrap --dev-bind / / --tmpfs /usr/local --ro-bind /dev/null \"$(realpath /usr/bin/python3)\" bin/belljar run --help";
        assertThat(user.shell(withoutPython).stderr()).contains("python3 is missing");
        assertThat(user.shell(withoutPython + " --image /a/root").stderr()).isEmpty();
    }

    @Test
    void nothingOfTheBuildersMachineIsInIt() throws Exception {
        var found = user.shell(
                "grep -rlaF -e \"$2/\" -e \"$3\" -e \"$4/.m2\" \"$1\"",
                release,
                Cli.ROOT.toRealPath(),
                System.getProperty("java.home"),
                System.getProperty("user.home"));
        assertThat(found).isEqualTo(new Cli.Result(1, "", ""));
        var trusted = KeyStore.getInstance(
                release.resolve("runtime/lib/security/cacerts").toFile(), (char[]) null);
        assertThat(Collections.list(trusted.aliases()))
                .isNotEmpty()
                .hasSameSizeAs(
                        Path.of("/usr/share/ca-certificates/mozilla").toFile().list());
    }

    @Test
    void itsChecksumsHoldAndItsNoticesNameEachLibrary() throws Exception {
        assertThat(user.succeed("cd \"$1\" && sha256sum --check SHA256SUMS", dist))
                .containsPattern("belljar-.*-linux-.*\\.tar\\.gz: OK")
                .containsPattern("belljar_.*\\.deb: OK");
        String notices = Files.readString(release.resolve("THIRD-PARTY-NOTICES"));
        assertThat(notices).containsPattern("info.picocli:picocli:.*\n +.*Apache");
        assertThat(release.resolve("app/lib").toFile().list())
                .filteredOn(jar -> !jar.startsWith("belljar"))
                .allMatch(jar -> notices.replace(':', '-').contains(jar.replace(".jar", "\n")));
    }

    @Test
    void itsDocsHaveAllThatTheyLinkTo() throws IOException {
        Manual.assertLinksHold(release.resolve("share/doc/belljar"));
    }

    @Test
    void itsManPagesAreSoundAndHaveTheOptionsAndSettings() throws Exception {
        assertThat(user.shell("mandoc -T lint -W warning \"$1\"/share/man/man1/*", release))
                .isEqualTo(new Cli.Result(0, "", ""));
        String pages = user.succeed("mandoc -T ascii \"$1\"/share/man/man1/belljar{,-files-diff}.1", release);
        assertThat(pages.replaceAll(".\b", "")).contains("belljar-mcp-config(1)", "--max-output SIZE", "--run RUN_ID");
    }

    @Test
    void eachShellCompletesCommandsOptionsAndValues() throws Exception {
        for (String shell : List.of("bash", "zsh", "fish")) {
            assertThat(complete(shell, "belljar files ver")).as(shell).isEqualTo("versions");
            assertThat(complete(shell, "belljar files diff --us")).as(shell).isEqualTo("--user");
            assertThat(complete(shell, "belljar serve --max-ou")).as(shell).isEqualTo("--max-output");
            assertThat(complete(shell, "belljar run --backend do")).as(shell).isEqualTo("docker");
            assertThat(complete(shell, "belljar run -l py")).as(shell).isEqualTo("python");
            assertThat(complete(shell, "belljar mcp-config cur")).as(shell).isEqualTo("cursor");
        }
    }

    private static String complete(String shell, String line) throws IOException, InterruptedException {
        String script = switch (shell) {
            case "bash" -> """
                    source "$1/bash-completion/completions/belljar"
                    COMP_WORDS=($2) && COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) && _belljar && echo "${COMPREPLY[@]}"
                    """;
            case "fish" -> """
                    fish --no-config -c 'source $argv[1]/fish/vendor_completions.d/belljar.fish; complete -C $argv[2]' "$1" "$2" | cut -f1
                    """;
            // zsh completes only at a terminal. There the line runs, and prints its last word.
            default -> """
                    echo 'fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -u
                    belljar() { print -r -- ${@[-1]%=} > completed; exit }' > .zshrc
                    SHARE=$1 zsh -fc 'zmodload zsh/zpty; zpty z zsh -di; zpty -r z seen "*\\[\\?2004h"; zpty -w z "$1\t"; zpty -r z' zsh "$2" > /dev/null || true
                    cat completed && rm completed
                    """;
        };
        return user.succeed(script, release.resolve("share"), line).strip();
    }

    @Test
    void thePackageKeepsItsSettingsAndTheTimesThatItsCacheNeeds() throws Exception {
        assertThat(user.succeed("dpkg-deb --info \"$1\"/*.deb control conffiles", dist))
                .containsPattern("Depends: .*libc6.*bubblewrap.*python3")
                .contains("/etc/belljar/config.toml");
        user.succeed("dpkg-deb --extract \"$1\"/*.deb package", dist);
        assertThat(user.succeed("""
                        JAVA_OPTS=-Xlog:class+load package/usr/bin/belljar mcp-config codex --config package/etc/belljar/config.toml |
                            grep -e ' picocli.CommandLine ' -e '^command'
                        """)).contains("source: shared objects file", "/package/usr/bin/belljar\"");
    }
}
