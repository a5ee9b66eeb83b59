package dev.belljar.attest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.ResultCheck;
import dev.belljar.attest.verify.SavedResult;
import dev.belljar.attest.verify.Statement;
import dev.belljar.config.Options;
import dev.belljar.config.ReceiptOptions;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.core.NotConfiguredException;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a real run's receipt says of its image, and that its key stays out of the sandbox. */
class AttestedRunTest {
    @TempDir
    Path scratch;

    @Test
    @Tag("toolbox")
    void aBuiltImageIsNamedByItsDigestAndAPlainFolderByNone() throws Exception {
        var toolbox = Path.of(Jar.variable("TEST_TOOLBOX"));
        var manifest = Json.parse(Files.readAllBytes(toolbox.resolveSibling("image.json")), "The manifest");
        assertThat(digest(on(Jar.Kind.FORKED).with(Options.IMAGE, toolbox.toString()))
                        .asText())
                .isEqualTo(manifest.get("digest").asText())
                .matches("sha256:[0-9a-f]{64}");
        assertThat(digest(on(Jar.Kind.ROOT_FOLDER)).isNull()).isTrue();
    }

    @Test
    @Tag("docker")
    void dockersImageIsNamedByItsId() throws Exception {
        var inspect = new ProcessBuilder(
                        "docker",
                        "--host",
                        Jar.variable("TEST_DOCKER_HOST"),
                        "inspect",
                        "--format={{.Id}}",
                        Jar.variable("TEST_DOCKER_IMAGE"))
                .start();
        try (var printed = inspect.inputReader()) {
            assertThat(digest(on(Jar.Kind.DOCKER)).asText()).isEqualTo(printed.readLine());
        }
    }

    @Test
    void aSuppliedKeyInAProjectsFolderIsNeverMirroredReadOrReplaced() throws Exception {
        var folder = Files.createDirectory(scratch.resolve("project"));
        var file = folder.resolve("signing.pem");
        new KeyFile(file, false).replace(SigningKey.generate());
        String pem = Files.readString(file);
        Files.writeString(folder.resolve("notes.txt"), "x");
        var settings = on(Jar.Kind.FORKED)
                .with(Options.PROJECT, folder.toString())
                .with(ReceiptOptions.SIGNING_KEY, file.toString());
        try (var jar = new Jar(settings)) {
            var result = call(
                    jar,
                    ToolNames.CODE_EXECUTE,
                    Map.of("language", "bash", "code", "ls; echo mine > signing.pem", "attest", true));
            assertThat(result.get("stdout").asText()).isEqualTo("notes.txt\n");
            assertThat(result.get("warnings").toString()).contains("signing.pem");
            assertThat(verified(jar, result).field("image_digest").isNull()).isTrue();
            assertThatThrownBy(() -> call(jar, "file_read", Map.of("path", "signing.pem")))
                    .hasMessageContaining("signing.pem");
        }
        assertThat(file).hasContent(pem);
    }

    @Test
    void anImageThatWouldShowTheSuppliedKeyIsRefused() throws Exception {
        var link = Files.createSymbolicLink(scratch.resolve("keys"), Path.of("/usr/share"));
        var settings = on(Jar.Kind.FORKED)
                .with(ReceiptOptions.SIGNING_KEY, link.resolve("signing.pem").toString());
        try (var jar = new Jar(settings)) {
            assertThatThrownBy(() -> jar.run("bash", "true"))
                    .isInstanceOf(NotConfiguredException.class)
                    .hasMessageContaining("lies in /usr, which sandboxes can see");
        } finally {
            Files.delete(link);
        }
    }

    private Settings on(Jar.Kind kind) {
        return kind.settings().with(Options.DATA, scratch.resolve("data").toString());
    }

    private static JsonNode digest(Settings settings) throws Exception {
        try (var jar = new Jar(settings)) {
            var result =
                    call(jar, ToolNames.CODE_SANDBOX, Map.of("language", "bash", "code", "echo é", "attest", true));
            return verified(jar, result).field("image_digest");
        }
    }

    private static JsonNode call(Jar jar, String tool, Map<String, ?> arguments) {
        return jar.engine()
                .tools()
                .call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL))
                .toJson();
    }

    private static Statement verified(Jar jar, JsonNode result) throws Exception {
        var keys = KeySet.read(
                new ByteArrayInputStream(Json.bytes(jar.engine().receipts().jwks())));
        var check = ResultCheck.open(SavedResult.of(result), keys);
        var differences = new ArrayList<String>();
        check.compare(differences::add);
        assertThat(differences).isEmpty();
        return check.statement();
    }
}
