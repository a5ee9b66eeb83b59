package dev.belljar.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import dev.belljar.core.Json;
import dev.belljar.testing.Agent;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;

/** An ordinary user with an empty home, who sees the toolbox and cannot see this checkout. */
final class Newcomer {
    private static final boolean IS_ROOT = new UnixSystem().getUid() == 0;
    private static final String UID = "54321";

    // Noise does not compress, so the picture has to be scaled for the model.
    private static final String JOB = """
            import matplotlib.pyplot as plt, numpy, pandas
            sales = pandas.read_csv("sales.csv")
            sales.groupby("region").sum().plot.bar().figure.savefig("chart.png")
            plt.imsave("noise.png", numpy.random.rand(700, 700, 3))
            sales.assign(amount=sales.amount * 2).to_csv("sales.csv", index=False)
            print(sales.amount.sum())
            """;

    final Path home;
    private final Path toolbox;
    private final List<String> view = new ArrayList<>();

    Newcomer(Path folder) throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        home = Files.createDirectory(folder.resolve("new home"));
        toolbox = Files.createDirectory(folder.resolve("toolbox"));
        if (IS_ROOT) {
            Files.setAttribute(home, "unix:uid", Integer.valueOf(UID));
        }
        view.addAll(List.of("--ro-bind", Commands.variable("TEST_TOOLBOX"), toolbox.toString()));
        hide(Cli.ROOT);
    }

    void hide(Path folder) throws IOException {
        if (Files.isDirectory(folder)) {
            view.addAll(List.of("--tmpfs", folder.toRealPath().toString()));
        }
    }

    void makeReadOnly(Path folder) {
        view.addAll(List.of("--ro-bind", folder.toString(), folder.toString()));
    }

    ProcessBuilder command(List<String> words) {
        var line = new ArrayList<>(List.of("bwrap", "--dev-bind", "/", "/"));
        line.addAll(view);
        if (IS_ROOT) {
            line.addAll(List.of("setpriv", "--reuid", UID, "--regid", UID, "--clear-groups"));
        }
        line.addAll(words);
        var command = new ProcessBuilder(line).directory(home.toFile());
        command.environment().keySet().removeIf(name -> !name.matches("(?i).*_proxy"));
        command.environment()
                .putAll(Map.of("HOME", home.toString(), "PATH", "/usr/bin:/bin", "BELLJAR_BACKEND", "native"));
        return command;
    }

    /** Runs a line of Bash, in which the arguments are $1 and so on. */
    Cli.Result shell(String script, Object... arguments) throws IOException, InterruptedException {
        var words = new ArrayList<>(List.of("bash", "-ec", script, "bash"));
        List.of(arguments).forEach(argument -> words.add(argument.toString()));
        var errors = home.resolveSibling("stderr");
        var process = command(words).redirectError(errors.toFile()).start();
        process.getOutputStream().close();
        String stdout = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Cli.Result(process.waitFor(), stdout, Files.readString(errors));
    }

    String succeed(String script, Object... arguments) throws IOException, InterruptedException {
        var result = shell(script, arguments);
        assertThat(result.exitCode()).as("%s", result).isZero();
        return result.stdout();
    }

    /** Sets up a host as the manual says. Its agent charts a table of the user's, changes it, and takes that back. */
    void doTheMainJob(Path launcher) throws IOException, InterruptedException {
        String table = "region,amount\nZürich,40\nOslo,2\n";
        var folder = home.resolve("my report");
        String settings = succeed("""
                mkdir 'my report' && printf %s "$2" > 'my report/sales.csv'
                "$1" mcp-config claude-desktop --project 'my report' --image "$3" --tools all --mcp-results structured
                """, launcher, table, toolbox);
        var entry = Json.MAPPER.readTree(settings).at("/mcpServers/belljar");
        assertThat(entry.get("command").asText()).isEqualTo(launcher.toString());

        try (var agent = new Agent(command(Agent.commandOf(entry)))) {
            var run = agent.call("code_execute", Map.of("language", "python", "code", JOB, "attest", true));
            assertThat(run.at("/structuredContent/stdout").asText())
                    .as("%s", run.at("/content/0"))
                    .isEqualTo("42\n");
            assertThat(run.at("/structuredContent/attestation/signatures")).hasSize(1);
            assertThat(folder.resolve("sales.csv")).content(UTF_8).contains("Zürich,80");
            assertThat(folder.resolve("chart.png")).isNotEmptyFile();
            assertThat(Files.size(folder.resolve("noise.png"))).isGreaterThan(1_000_000);
            assertThat(run.get("content").findValues("data")).hasSize(2).allSatisfy(data -> {
                byte[] picture = Base64.getDecoder().decode(data.asText());
                assertThat(picture).hasSizeLessThanOrEqualTo(512_000);
                assertThat(ImageIO.read(new ByteArrayInputStream(picture)).getWidth())
                        .isGreaterThan(100);
            });

            agent.call("run_undo", Map.of());
            assertThat(folder.toFile().list()).containsExactly("sales.csv");
            assertThat(folder.resolve("sales.csv")).content(UTF_8).isEqualTo(table);

            agent.call("file_write", Map.of("path", "sign.py", "content", "def sign(n: int):\n    return n > 0\n"));
            var tests = agent.call("generate_tests", Map.of("source_file", "sign.py", "num_tests", 1));
            assertThat(tests.at("/structuredContent/test_code").asText())
                    .as("%s", tests)
                    .contains("def test_sign");
        }
    }
}
