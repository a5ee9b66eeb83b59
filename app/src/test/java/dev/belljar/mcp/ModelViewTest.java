package dev.belljar.mcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.ModelTools;
import dev.belljar.core.Json;
import dev.belljar.testing.Agent;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Server;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What reaches a host's model with the default results, and the short list of tools. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("toolbox")
class ModelViewTest {
    private static final String IMAGE = "--image=" + System.getenv("TEST_TOOLBOX");

    private Cli cli;
    private Server server;

    @BeforeAll
    void start() throws Exception {
        cli = new Cli().with("BELLJAR_MCP_RESULTS", "");
        server = Server.start(cli, IMAGE, "--tools=agent", "--confirm=off", "--pool=0");
    }

    @AfterAll
    void stop() throws IOException {
        server.close();
        cli.close();
    }

    @Test
    void theShortListIsShortEvenWithConfirmationAndNamesNoOtherToolOrPathOfTheHost() throws Exception {
        var folder = Files.createDirectory(cli.scratch().resolve("folder"));
        try (var agent = new Agent(cli.command("mcp", IMAGE, "--tools=agent", "--pool=0", "--project=" + folder))) {
            var list = agent.ask("tools/list", Map.of());
            assertThat(list.get("tools")
                            .valueStream()
                            .map(tool -> tool.get("name").asText()))
                    .containsExactly(
                            "execute_python",
                            "execute_shell_command",
                            "file_read",
                            "file_write",
                            "file_edit",
                            "file_list",
                            "run_undo");
            assertThat(Json.bytes(list)).hasSizeLessThan(6900);
            assertThat(list.toString())
                    .containsOnlyOnce("pandas")
                    .containsOnlyOnce("ffmpeg")
                    .contains("does not undo file_write or file_edit")
                    .doesNotContain("e2b")
                    .doesNotContain(
                            "code_execute", "file_version", "run_list", "restricted", "outputSchema", "maxItems");
            assertThat(list + text(agent.call("execute_python", Map.of("code", "1"))))
                    .contains("belljar approve")
                    .doesNotContain(cli.scratch().toString(), System.getenv("TEST_TOOLBOX"));
        }
    }

    @Test
    void bothErasGetTheInstructions() throws Exception {
        for (var request : List.of(
                Messages.initialize(Messages.HANDSHAKE),
                Messages.in(Messages.STATELESS, Messages.request(1, "server/discover")))) {
            assertThat(send(request).at("/result/instructions").asText()).contains("execute_python", "/work");
        }
    }

    @Test
    void pythonSeesTheFilesAndMayTakeAsLongAsAnyRun() throws Exception {
        call("file_write", Map.of("path", "a.csv", "content", "444"));
        var cell = Map.of("code", "```python\nopen('a.csv').read()\n```", "timeout", 600, "wait_for_previous", true);
        assertThat(text(call("execute_python", cell))).isEqualTo("Result: '444'");
        assertThat(text(call("execute_python", Map.of("code", "1", "timeout", 601))))
                .contains("from 1 to 600");
        assertThat(server.send(server.toolRequest("execute_python", Map.of("code", "1", "timeout", 61)))
                        .body())
                .contains("from 1 to 60,");
        assertThat(server.send(server.toolRequest("file_list", Map.of("wait_for_previous", true)))
                        .statusCode())
                .isEqualTo(400);
    }

    @Test
    void aFloodIsCutAndTheModelIsToldHowToReadTheRest() throws Exception {
        var result = call("execute_shell_command", Map.of("command", "seq 100000; printf '\\377' > raw.bin"));
        assertThat(result.fieldNames()).toIterable().containsExactly("content", "isError");
        assertThat(text(result))
                .hasSizeLessThanOrEqualTo(30_000)
                .containsPattern("(?s)\n1\n.*characters cut, in lines \\d+ to \\d+ .*\n100000\n.*with file_read");
        assertThat(call("file_read", Map.of("path", "raw.bin")).get("content")).hasSize(1);
        assertThat(text(call("execute_python", Map.of("code", "print('x' * 2**21, 'the end')"))))
                .hasSizeLessThanOrEqualTo(30_000)
                .startsWith("output (its end was dropped");
    }

    @Test
    void largePicturesShareAMebibyteAndKeepTheirOrder() throws Exception {
        var result = call("execute_shell_command", Map.of("command", """
            python3 - <<'END'
            import os
            from PIL import Image
            for name, size in dict(a=(400, 400), b=(9, 9), c=(200, 800), d=(800, 200)).items():
                Image.frombytes('RGB', size, os.urandom(3 * size[0] * size[1])).save(name + '.png')
            print('\\1' * 40000)
            END"""));
        assertThat(Json.bytes(result)).hasSizeLessThan(1_001_000);
        assertThat(result.findValuesAsText("data"))
                .map(data -> ImageIO.read(
                        new ByteArrayInputStream(Base64.getDecoder().decode(data))))
                .map(picture -> Math.round(4f * picture.getWidth() / picture.getHeight()))
                .containsExactly(4, 4, 1, 16);
    }

    @Test
    void picturesThatCannotBeScaledAreLeftOutWithAWarning() throws Exception {
        var result = call(
                "execute_shell_command",
                Map.of("command", "for n in 1 2 3; do { printf GIF89a; head -c 300000 /dev/zero; } > $n.gif; done"));
        assertThat(result.findValuesAsText("data")).hasSize(2);
        assertThat(text(result)).contains("no room for picture [3]");
    }

    @Test
    void onlyListedToolsCanBeCalledButTheJavaClientHasThemAll() throws Exception {
        assertThat(send(Messages.call(1, Messages.bash("true")))
                        .at("/error/message")
                        .asText())
                .contains("There is no tool", "file_edit")
                .doesNotContain("code_execute");
        try (var client = BelljarClient.connect(server.uri("").toString(), server.key())) {
            var reply = ModelTools.of(client)
                    .call("iliad_code_sandbox", Messages.bash("echo 42").toString());
            assertThat(reply.result().orElseThrow().json()).contains("\"stdout\":\"42\\n\"");
        }
    }

    @Test
    void adviceThatNamesAToolOutsideTheListSaysSo() throws Exception {
        assertThat(text(call("run_undo", Map.of("run_id", "run_0")))).contains("You do not have run_list");
        assertThat(text(call("execute_shell_command", Map.of("command", "touch late; sleep 9", "timeout", 1))))
                .contains("set aside", "call run_undo with redo");
        assertThat(text(call("file_read", Map.of("path", "absent"))))
                .contains("file_list")
                .doesNotContain("You do not");
    }

    @Test
    void aListOfNamesIsOfferedAsItIsAndAnUnknownOneStopsTheStart() throws Exception {
        try (var agent = new Agent(cli.command("mcp", "--tools=file_read, file_list", "--pool=0"))) {
            assertThat(agent.ask("tools/list", Map.of()).findValuesAsText("name"))
                    .containsExactly("file_read", "file_list");
        }
        assertThat(cli.run("mcp", "--tools=file_reed").stderr()).contains("tools cannot be \"file_reed\"");
    }

    private JsonNode call(String tool, Map<String, ?> arguments) throws IOException, InterruptedException {
        var request = Messages.request(1, "tools/call");
        request.putObject("params").put("name", tool).putPOJO("arguments", arguments);
        return send(request).required("result");
    }

    private JsonNode send(JsonNode message) throws IOException, InterruptedException {
        var request = server.request("/mcp")
                .header("Content-Type", "application/json")
                .header("Accept", "application/json")
                .POST(BodyPublishers.ofByteArray(Json.bytes(message)));
        if (message.at("/params/_meta").isObject()) {
            request.header("MCP-Protocol-Version", Messages.STATELESS)
                    .header("Mcp-Method", message.get("method").asText());
        }
        return Server.json(server.send(request));
    }

    private static String text(JsonNode result) {
        return result.at("/content/0/text").asText();
    }
}
