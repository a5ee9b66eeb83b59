package dev.belljar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.belljar.core.Json;
import dev.belljar.testing.Agent;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class McpConfigTest {
    private static final String AWKWARD = "my \"files\" \\ é\t🔔\u007f";

    @AutoClose
    private final Cli cli = new Cli();

    McpConfigTest() throws IOException {}

    @Test
    void thePrintedCommandServesTheFolderFromAnywhereWithoutTheShellsVariables() throws Exception {
        var folder = Files.createDirectory(cli.scratch().resolve(AWKWARD));
        var printed = cli.run("mcp-config", "claude-desktop", "--project", AWKWARD, "--pool=0");
        assertThat(printed.stderr()).contains("claude_desktop_config.json", "--confirm off, since Claude Desktop asks");
        assertThat(cli.data()).doesNotExist();

        var entry = printed.json().at("/mcpServers/belljar");
        var command = new ProcessBuilder(Agent.commandOf(entry))
                .directory(cli.scratch().getRoot().toFile());
        command.environment().keySet().retainAll(List.of("PATH"));
        command.environment().put("HOME", cli.scratch().resolve("home").toString());
        entry.get("env")
                .properties()
                .forEach(each ->
                        command.environment().put(each.getKey(), each.getValue().asText()));
        try (var agent = new Agent(command)) {
            agent.call("execute_shell_command", Map.of("command", "echo unasked > made"));
        }
        assertThat(folder.resolve("made")).hasContent("unasked");
        assertThat(cli.data()).isNotEmptyDirectory();
    }

    @Test
    void aServerOnStdioRefusesAFolderThatItCouldNotUse() throws Exception {
        var folder = Files.createDirectory(cli.scratch().resolve("theirs"));
        var refused = cli.run("mcp", "--project", folder.toString(), "--project-account", "acme");
        assertThat(refused.exitCode()).isNotZero();
        assertThat(refused.stderr()).contains("acts as the account local");
    }

    @Test
    void eachHostGetsItsOwnFormAndOnlyThoseThatAskGetConfirmOff() throws Exception {
        var folder = Files.createDirectory(cli.scratch().resolve(AWKWARD));
        var forms = new TreeMap<String, String>();
        for (String block : cli.run("mcp-config", "--project", AWKWARD).stdout().split("\n\n", 0)) {
            String host = block.lines().findFirst().orElseThrow().replace("# belljar mcp-config ", "");
            String text = block.replaceAll("(?m)^#.*\n", "");
            JsonNode settings = (host.equals("codex") ? new TomlMapper() : Json.MAPPER).readTree(text);
            var entry = settings.elements().next().get("belljar");
            var words = Agent.commandOf(entry);
            assertThat(words)
                    .startsWith(Cli.ROOT.resolve("belljar").normalize().toString(), "mcp")
                    .containsSequence("--project", folder.toString());
            assertThat(entry.get("env").has("XDG_CONFIG_HOME")).isTrue();
            assertThat(words).containsSequence("--tools", "agent");
            int limit = words.indexOf("--max-timeout");
            assertThat(limit < 0 ? null : words.get(limit + 1))
                    .isEqualTo(Map.of("claude-desktop", "50s", "zed", "590s").get(host));
            assertThat(entry.path("timeout").asInt()).isEqualTo(host.equals("zed") ? 600 : 0);
            boolean off = String.join(" ", words).endsWith("--confirm off");
            assertThat(block.contains("It has --confirm off")).as(host).isEqualTo(off);
            forms.put(host, settings.fieldNames().next() + (off ? " off" : ""));
        }
        assertThat(forms)
                .isEqualTo(Map.of(
                        "claude-desktop", "mcpServers off",
                        "claude-code", "mcpServers off",
                        "cursor", "mcpServers off",
                        "vscode", "servers off",
                        "codex", "mcp_servers",
                        "gemini", "mcpServers off",
                        "windsurf", "mcpServers",
                        "zed", "context_servers off",
                        "other", "mcpServers"));
        String manual = Files.readString(Cli.ROOT.resolve("docs/mcp.md"));
        forms.forEach((host, form) -> assertThat(manual)
                .containsPattern(
                        "(?m)^\\| `" + host + "` \\|.*\\| `" + (form.endsWith("off") ? "off" : "ask") + "` \\|$"));
    }

    @Test
    void theHostGetsTheJdkAndTheEngineThatTheShellHad() throws Exception {
        var shell = Map.of(
                "XDG_RUNTIME_DIR",
                cli.scratch().resolve("run").toString(),
                "DOCKER_CONFIG",
                cli.scratch().resolve("docker").toString(),
                "DOCKER_CONTEXT",
                "rootless",
                "DOCKER_TLS_VERIFY",
                "1");
        shell.forEach(cli::with);
        var passed = cli.run("mcp-config", "other").json().at("/mcpServers/belljar/env");
        shell.forEach((name, value) -> assertThat(passed.path(name).asText()).isEqualTo(value));
        assertThat(Path.of(passed.path("JAVA_HOME").asText(), "bin/javac"))
                .isAbsolute()
                .isExecutable();
    }

    @Test
    void theUsersOwnChoiceToBeAskedIsNeverOverruled() throws Exception {
        Files.writeString(cli.scratch().resolve("own.toml"), "confirm = \"ask\"\n");
        var printed = cli.run("mcp-config", "VS Code", "--config", "own.toml");
        assertThat(Agent.commandOf(printed.json().at("/servers/belljar")))
                .containsSequence("--config", cli.scratch().resolve("own.toml").toString())
                .doesNotContain("--confirm");
        assertThat(printed.stderr()).contains("Belljar will ask you");
    }

    @Test
    void theUsersOwnToolsAndTimeLimitAreKept() throws Exception {
        var entry = cli.run("mcp-config", "zed", "--tools", "all", "--max-timeout", "2m")
                .json()
                .at("/context_servers/belljar");
        assertThat(Agent.commandOf(entry)).containsOnlyOnce("--tools", "all", "--max-timeout", "2m");
        assertThat(entry.path("timeout").asInt()).isEqualTo(180);
    }

    @Test
    void secretsAreLeftOutAndNamed() throws Exception {
        var printed = cli.with("BELLJAR_TESTGEN_MODEL_KEY", "hunter2")
                .with("DOCKER_HOST", "tcp://me:hunter2@localhost:1")
                .run("mcp-config", "cursor", "--docker-host", "tcp://me:hunter2@localhost:1");
        assertThat(printed.exitCode()).isZero();
        assertThat(printed.stdout() + printed.stderr()).doesNotContain("hunter2");
        assertThat(printed.stderr())
                .contains("--testgen-model-key is left out", "--docker-host is left out", "DOCKER_HOST is left out");
    }

    @Test
    void packagesAreSuggestedAndTheirIndexIsPassedOnWithoutItsSecret() throws Exception {
        assertThat(cli.run("mcp-config", "cursor").stderr()).contains("--packages pypi,npm");
        var printed = cli.with("PIP_INDEX_URL", "https://index.test/simple")
                .run("mcp-config", "cursor", "--packages", "pypi,npm", "--npm-registry", "https://hunter2@npm.test");
        assertThat(printed.stdout())
                .contains("pypi,npm", "https://index.test/simple")
                .doesNotContain("hunter2");
        assertThat(printed.stderr()).contains("--npm-registry is left out").doesNotContain("add --packages");
    }

    @Test
    void mistakesAreRefusedBeforeAnythingIsPrinted() throws Exception {
        assertThat(cli.run("mcp-config", "emacs"))
                .matches(result -> result.exitCode() == 125 && result.stdout().isEmpty())
                .matches(result -> result.stderr().contains("expected one of claude-desktop, "));
        assertThat(cli.run("mcp-config", "zed", "--project", "absent"))
                .matches(result -> result.exitCode() == 125 && result.stdout().isEmpty())
                .matches(result -> result.stderr().contains("absent\": there is no such folder"));
        assertThat(cli.run("mcp-config", "zed", "--project", ".", "--data", "."))
                .matches(result -> result.exitCode() == 125 && result.stdout().isEmpty())
                .matches(result -> result.stderr().contains("Belljar's own data"));
    }
}
