package dev.belljar.mcp;

import static dev.belljar.mcp.Messages.bash;
import static dev.belljar.mcp.Messages.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.Json;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The official clients, which scripts/test-clients installs, against the real server. A driver connects and lists the
 * tools; starts the plan's {@code abandon} call, and cancels it at its second progress report; makes all of the plan's
 * {@code calls} at once; takes its {@code steps} in turn, each a {@code tool} to call, a resource to {@code read} or
 * else a list of all resources; and prints the {@code revision}, {@code tools}, {@code progress}, {@code results} and
 * {@code steps}. If the plan has {@code answers} it can elicit: it gives those in turn, and prints the {@code questions}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("clients")
class OfficialClientsTest {
    /** With one run at a time, a later call is answered only if the abandoned one was really ended. */
    private static final String ONE_AT_A_TIME = "--concurrency=1";

    /** A PNG of one pixel. */
    private static final String DOT =
            "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

    enum Client {
        TYPESCRIPT_1,
        TYPESCRIPT_2,
        PYTHON
    }

    enum Transport {
        STDIO,
        HTTP
    }

    private Server server;
    private Server unconfigured;

    @BeforeAll
    void start() throws Exception {
        server = Server.start(ONE_AT_A_TIME);
        unconfigured = Server.start(withoutBackend());
    }

    @AfterAll
    void stop() throws Exception {
        unconfigured.close();
        server.close();
    }

    @ParameterizedTest
    @CsvSource({
        "TYPESCRIPT_1, STDIO, legacy, 2025-11-25",
        "TYPESCRIPT_1, HTTP,  legacy, 2025-11-25",
        "TYPESCRIPT_2, STDIO, legacy, 2025-11-25",
        "TYPESCRIPT_2, HTTP,  legacy, 2025-11-25",
        "TYPESCRIPT_2, STDIO, auto,   2026-07-28",
        "TYPESCRIPT_2, HTTP,  auto,   2026-07-28",
        "PYTHON,       STDIO, legacy, 2025-11-25",
        "PYTHON,       HTTP,  legacy, 2025-11-25",
        "PYTHON,       STDIO, auto,   2026-07-28",
        "PYTHON,       HTTP,  auto,   2026-07-28"
    })
    void listsCallsHearsProgressAndCancels(Client client, Transport transport, String mode, String revision)
            throws Exception {
        var plan = transport == Transport.HTTP ? over(server) : onStdio(ONE_AT_A_TIME);
        plan.set("abandon", new Sleeper().arguments());
        plan.putArray("calls")
                .add(Json.object()
                        .put("language", "PY")
                        .put("code", "print(input().upper())")
                        .put("stdin", "grüß 🌍")
                        .put("timeout", "20"))
                .add(bash("echo oops >&2; exit 3"))
                .add(bash("true").put("colour", "red"))
                .add(bash("head -c 2000000 /dev/zero | tr '\\0' x"));

        var seen = drive(client, mode, plan);

        assertThat(seen.path("revision").asText()).isEqualTo(revision);
        assertDescribed(seen.at("/tools/0"));
        assertThat(seen.at("/progress/1").asDouble())
                .isGreaterThan(seen.at("/progress/0").asDouble());

        assertThat(seen.at("/results/0/structuredContent/stdout").asText()).isEqualTo("GRÜSS 🌍\n");

        var failed = seen.at("/results/1");
        assertThat(failed.path("isError").asBoolean()).isFalse();
        assertThat(failed.at("/structuredContent/exit_code").asInt()).isEqualTo(3);
        assertThat(failed.at("/content/0/text").asText()).contains("Exit code: 3", "oops");

        var refused = seen.at("/results/2");
        assertThat(refused.path("isError").asBoolean()).isTrue();
        assertThat(refusal(refused).at("/error/code").asText()).isEqualTo("invalid_argument");
        assertThat(refusal(refused).at("/error/message").asText()).contains("colour");

        var large = seen.at("/results/3");
        assertThat(large.at("/structuredContent/stdout").asText().length()).isEqualTo(1 << 20);
        assertThat(large.at("/content/0/text").asText().length()).isBetween(20_000, 30_000);
    }

    @ParameterizedTest
    @CsvSource({"TYPESCRIPT_1, STDIO, legacy", "TYPESCRIPT_2, HTTP, auto", "PYTHON, HTTP, legacy"})
    void readsTheEnvelopeWhenThereIsNoBackend(Client client, Transport transport, String mode) throws Exception {
        var plan = transport == Transport.HTTP ? over(unconfigured) : onStdio(withoutBackend());
        plan.putArray("calls").add(bash("true"));

        var result = drive(client, mode, plan).at("/results/0");

        assertThat(result.path("isError").asBoolean()).isTrue();
        assertThat(refusal(result).path("_not_configured").asBoolean()).isTrue();
        assertThat(refusal(result).path("remediation").asText()).isNotBlank();
    }

    /** The clients check each structured result against the tool's output schema. */
    @ParameterizedTest
    @CsvSource({
        "TYPESCRIPT_1, HTTP,  legacy",
        "TYPESCRIPT_2, STDIO, auto",
        "PYTHON,       STDIO, legacy",
        "PYTHON,       HTTP,  auto"
    })
    void usesEveryFileToolAndReadsResources(Client client, Transport transport, String mode) throws Exception {
        var plan = transport == Transport.HTTP ? over(server) : onStdio();
        String project = client + " " + transport;
        String files = "belljar://projects/" + client + "%20" + transport + "/files/";
        String name = "東京 #1?.txt";
        String uri = files + "%E6%9D%B1%E4%BA%AC%20%231%3F.txt";
        String code = "base64 -d > dot.png <<< " + DOT + "; printf '\\377\\0' > raw.bin; echo two > '" + name + "'"
                + "; head -c 512001 /dev/zero > large; mkdir many; touch many/{1..1000}";
        var steps = plan.putArray("steps");
        BiConsumer<String, Map<String, ?>> call = (tool, arguments) -> steps.addObject()
                .put("tool", tool)
                .set("arguments", Json.MAPPER.<ObjectNode>valueToTree(arguments).put("project", project));
        call.accept("file_write", Map.of("path", name, "content", "one"));
        call.accept("code_execute", Map.of("language", "bash", "code", code));
        call.accept("file_read", Map.of("path", "dot.png"));
        call.accept("file_read", Map.of("path", "raw.bin"));
        steps.addObject();
        List.of(uri, uri + "?version=1", files + "raw.bin", files + "large", files + "absent")
                .forEach(each -> steps.addObject().put("read", each));
        call.accept("file_versions", Map.of("path", name));
        call.accept("run_list", Map.of());
        call.accept("run_undo", Map.of());
        call.accept("file_delete", Map.of("path", name));
        call.accept("file_list", Map.of("include_deleted", true));
        call.accept("file_version_restore", Map.of("path", name, "version", 2));
        call.accept("file_read", Map.of("path", name));

        var seen = drive(client, mode, plan).path("steps");

        assertThat(seen.findValuesAsText("isError")).hasSize(11).containsOnly("false");
        var picture =
                Json.object().put("type", "image").put("mimeType", "image/png").put("data", DOT);
        assertThat(seen.at("/1/content/1")).isEqualTo(picture);
        assertThat(seen.at("/1/structuredContent/images/0"))
                .isEqualTo(Json.object().put("mime_type", "image/png").put("path", "dot.png"));
        assertThat(seen.at("/1/content/0/text").asText())
                .contains(
                        "Exit code: 0",
                        seen.at("/1/structuredContent/run_id").asText(),
                        "created dot.png",
                        "1004 files");
        assertThat(seen.at("/2/content/1")).isEqualTo(picture);
        assertThat(seen.at("/3/content/1/resource/blob").asText()).isEqualTo("/wA=");
        assertThat(seen.at("/3/structuredContent").has("content")).isFalse();
        assertThat(seen.at("/4/resources").findValuesAsText("uri"))
                .doesNotHaveDuplicates()
                .filteredOn(each -> each.startsWith(files))
                .hasSize(1004)
                .contains(uri);
        assertThat(seen.at("/4/templates/0/uriTemplate").asText()).startsWith("belljar://projects/{project}/");
        assertThat(seen.at("/5/contents/0/text").asText()).isEqualTo("two\n");
        assertThat(seen.at("/6/contents/0/text").asText()).isEqualTo("one");
        assertThat(seen.at("/7/contents/0/blob").asText()).isEqualTo("/wA=");
        assertThat(seen.at("/8/error").asText()).contains("512001 bytes", "file_read");
        assertThat(seen.at("/9/error").asText()).contains("absent");
        assertThat(seen.at("/16/content/0/text").asText()).contains("version 5", "two");
    }

    @ParameterizedTest
    @CsvSource({
        "TYPESCRIPT_1, STDIO, legacy",
        "PYTHON,       HTTP,  legacy",
        "PYTHON,       STDIO, auto",
        "TYPESCRIPT_2, HTTP,  auto"
    })
    void onlyWhatItsUserAcceptsIsRun(Client client, Transport transport, String mode) throws Exception {
        String name = "asked " + client + transport + mode;
        var unable = transport == Transport.HTTP ? over(server) : onStdio();
        var able = unable.deepCopy();
        unable.putArray("steps").add(shell("touch unasked", name));
        able.putArray("steps")
                .add(shell("touch accepted # \u001b", name))
                .add(shell("touch declined", name))
                .add(shell("touch dismissed", name))
                .add(python("x = 1", name))
                .add(python("x = 0", name))
                .add(python("x += 1", name))
                .add(python("x", name))
                .addObject()
                .put("tool", ToolNames.FILE_LIST)
                .putObject("arguments")
                .put("project", name);
        able.putArray("answers")
                .add(accept("once"))
                .add(Json.object().put("action", "decline"))
                .add(Json.object().put("action", "cancel"))
                .add(accept("once"))
                .add(accept("no"))
                .add(accept("session"));

        var refused = refusal(drive(client, mode, unable).at("/steps/0")).path("error");
        var seen = drive(client, mode, able);

        assertThat(refused.path("code").asText()).isEqualTo("confirmation_required");
        assertThat(refused.path("message").asText())
                .contains("belljar approve " + refused.path("approval_id").asText());
        assertThat(seen.path("questions")).hasSize(6);
        assertThat(seen.at("/questions/0").asText()).contains(name, "1 | touch accepted # ⟦\\u001b⟧");
        assertThat(Stream.of(1, 2, 4)
                        .map(step -> refusal(seen.path("steps").path(step))
                                .at("/error/code")
                                .asText()))
                .containsExactly("forbidden", "confirmation_required", "forbidden");
        assertThat(seen.at("/steps/6/structuredContent/result").asText()).isEqualTo("2");
        assertThat(seen.at("/steps/7/structuredContent").findValuesAsText("path"))
                .containsExactly("accepted");
    }

    /** A model's usual calls for an ordinary task, to the entry that mcp-config prints. None may fail or warn. */
    @Test
    @Tag("toolbox")
    @Tag("slow")
    void aModelTurnsMessyDataIntoAReport(@TempDir Path folder) throws Exception {
        var sales = new StringBuilder("\uFEFF Région ;Ad spend;Revenue\r\n");
        IntStream.rangeClosed(1, 40)
                .forEach(n -> sales.append("%s;%d;%s\r\n"
                        .formatted(n % 2 == 0 ? " süd" : "東京", n, n == 7 ? "n/a" : "\"€" + 3 * n + ",000.00\"")));
        Files.writeString(folder.resolve("Sales 2024.csv"), sales);
        var entry = server.cli()
                .run(
                        "mcp-config",
                        "claude-desktop",
                        "--mcp-results=text",
                        "--project=" + folder,
                        "--image=" + System.getenv("TEST_TOOLBOX"));
        var belljar = Messages.parse(entry.stdout()).at("/mcpServers/belljar");
        var plan = Json.object();
        plan.putArray("command").add(belljar.get("command")).addAll((ArrayNode) belljar.get("args"));
        var steps = plan.putArray("steps");
        steps.addObject().put("tool", ToolNames.FILE_LIST).putObject("arguments");
        for (String cell : Files.readString(Cli.ROOT.resolve("app/src/test/clients/report.txt"))
                .split("# %%\n", -1)) {
            boolean command = cell.startsWith("```bash");
            steps.addObject()
                    .put("tool", command ? ToolNames.SHELL : ToolNames.PYTHON)
                    .putObject("arguments")
                    .put(command ? "command" : "code", cell);
        }

        var seen = drive(Client.PYTHON, "auto", plan).path("steps");

        assertThat(seen.findValuesAsText("isError")).containsOnly("false");
        assertThat(seen.findValues("structuredContent")).isEmpty();
        assertThat(String.join("\n", seen.findValuesAsText("text")))
                .doesNotContainPattern("Exit code: [^0]|Warning|findfont")
                .contains("Sales 2024.csv", "東京,300,600", "Each unit brings 3000 in 東京", "Notes on 東京");
        assertThat(seen.findValuesAsText("mimeType")).containsExactly("image/png");
        assertThat(folder.toFile().list())
                .containsExactlyInAnyOrder(
                        "Sales 2024.csv", "targets.xlsx", "fit.png", "report.docx", "report.pdf", "notes.pdf");
    }

    private static JsonNode shell(String command, String project) {
        return Json.object()
                .put("tool", ToolNames.SHELL)
                .set("arguments", Json.object().put("command", command).put("project", project));
    }

    private static JsonNode python(String code, String session) {
        return Json.object()
                .put("tool", ToolNames.PYTHON)
                .set("arguments", Json.object().put("code", code).put("session_id", session));
    }

    private static JsonNode accept(String answer) {
        return Json.object()
                .put("action", "accept")
                .set("content", Json.object().put("answer", answer));
    }

    private static void assertDescribed(JsonNode tool) {
        assertThat(tool.path("name").asText()).isEqualTo(ToolNames.CODE_SANDBOX);
        assertThat(tool.path("title").asText()).isNotBlank();
        assertThat(tool.path("description").asText()).contains("fresh sandbox");
        assertThat(tool.at("/inputSchema/required").toString()).isEqualTo("[\"language\",\"code\"]");
        assertThat(tool.at("/outputSchema/properties/exit_code/type").asText()).isEqualTo("integer");
        assertThat(tool.at("/annotations/readOnlyHint").toString()).isEqualTo("true");
        assertThat(tool.at("/annotations/openWorldHint").toString()).isEqualTo("false");
    }

    private String[] withoutBackend() {
        return StdioProcess.onDocker(server.cli().scratch().resolve("absent.sock"));
    }

    private static ObjectNode over(Server target) {
        return Json.object().put("url", target.uri("/mcp").toString()).put("key", target.key());
    }

    private ObjectNode onStdio(String... flags) {
        var plan = Json.object();
        Stream.concat(server.cli().command("mcp").command().stream(), Stream.of(flags))
                .forEach(plan.putArray("command")::add);
        return plan;
    }

    private JsonNode drive(Client client, String mode, ObjectNode plan) throws Exception {
        plan.put("client", client.name()).put("mode", mode).put("tool", ToolNames.CODE_SANDBOX);
        var drivers = Cli.ROOT.resolve("app/src/test/clients");
        var installed = Cli.ROOT.resolve(".cache");
        var command = client == Client.PYTHON
                ? List.of(installed + "/clients-python/bin/python", drivers + "/drive.py")
                : List.of(installed + "/node", drivers + "/drive.js");
        var scratch = server.cli().scratch();
        // The driver gets the fixture's environment, and passes it on to the server that it starts.
        var builder = server.cli()
                .command()
                .command(command)
                .redirectInput(
                        Files.write(scratch.resolve("plan"), Json.bytes(plan)).toFile())
                .redirectOutput(scratch.resolve("seen").toFile())
                .redirectError(scratch.resolve("errors").toFile());
        builder.environment().put("NODE_PATH", installed + "/clients-node/node_modules");

        var driver = builder.start();
        boolean passed = driver.waitFor(90, TimeUnit.SECONDS) && driver.exitValue() == 0;
        driver.destroyForcibly();
        assertThat(passed).as(Files.readString(scratch.resolve("errors"))).isTrue();
        return Messages.parse(Files.readString(scratch.resolve("seen")));
    }
}
