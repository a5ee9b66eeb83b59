package dev.belljar.record;

import static dev.belljar.record.Office.ANN;
import static dev.belljar.record.Office.SHOP;
import static dev.belljar.record.Office.bash;
import static dev.belljar.tool.api.ToolNames.CODE_EXECUTE;
import static dev.belljar.tool.api.ToolNames.CODE_SANDBOX;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the host reports of a run. The receipt's form has tests of its own. */
class WitnessTest {
    @TempDir
    static Path data;

    private static Office office;

    @BeforeAll
    static void open() {
        office = new Office(data, "max-receipt-size", "16KiB");
    }

    @AfterAll
    static void close() {
        office.close();
    }

    @Test
    void theCodeIsHashedAsItWasSentAndTheInputsAsTheyWentIn() throws IOException {
        for (String name : List.of("b", "a", "unused")) {
            office.call(
                    ANN, ToolNames.FILE_WRITE, Json.object().put("path", name).put("content", "old " + name));
        }
        String code = "\uFEFFcat > a\r\n";
        var arguments = bash(code).put("stdin", "new").put("attest", "true").put("nonce", "n-1");
        arguments.putArray("input_files").add("b").add("a");
        var statement = statement(office.call(ANN, CODE_EXECUTE, arguments));

        var predicate = statement.path("predicate");
        assertThat(predicate.path("code_sha256").asText()).isEqualTo(Sha256.of(code));
        assertThat(predicate.path("stdin_sha256").asText()).isEqualTo(Sha256.of("new"));
        assertThat(predicate.path("nonce").asText()).isEqualTo("n-1");
        assertThat(predicate.path("inputs").findValuesAsText("path")).containsExactly("a", "b");
        assertThat(predicate.path("inputs").findValuesAsText("sha256"))
                .containsExactly(Sha256.of("old a"), Sha256.of("old b"));
        assertThat(statement.path("subject").findValuesAsText("name")).containsExactly("stdout", "stderr", "file:a");
        assertThat(statement.toString()).doesNotContain("user-1");
    }

    @Test
    void aShellCommandsReceiptHasTheCommandItsFolderAndItsJoinedOutput() throws IOException {
        office.call(
                SHOP,
                ToolNames.FILE_WRITE,
                Json.object().put("path", "src/x").put("content", "").put("project", "shell"));
        String command = "echo 1; echo 2 >&2; rm x";
        var reply = office.call(
                SHOP,
                ToolNames.SHELL,
                Json.object()
                        .put("command", command)
                        .put("working_directory", "src")
                        .put("project", "shell")
                        .put("attest", true));
        var statement = statement(reply);
        assertThat(statement.at("/predicate/code_sha256").asText()).isEqualTo(Sha256.of(command));
        assertThat(statement.at("/predicate/working_directory").asText()).isEqualTo("/work/src");
        assertThat(reply.path("output").asText()).isEqualTo("1\n2\n");
        assertThat(statement.toString()).contains(Sha256.of("1\n2\n"), "deleted");
    }

    @Test
    void streamedInputIsHashedWhetherItComesEarlyOrLateOrNeverEnds() throws IOException {
        try (var out = new PipedOutputStream()) {
            var in = new PipedInputStream(out);
            out.write("early\n".getBytes(UTF_8));
            OutputListener feeder = (_, _) -> {
                try {
                    out.write("late\n".getBytes(UTF_8));
                    out.flush();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            };
            var call = new ToolCall(SHOP, feeder, new Cancellation(), Optional.of(in)).attested(true);
            var reply = office.engine
                    .tools()
                    .call(CODE_SANDBOX, bash("read a; echo more; read b"), call)
                    .toJson();
            assertThat(statement(reply).at("/predicate/stdin_sha256").asText()).isEqualTo(Sha256.of("early\nlate\n"));
        }
    }

    @Test
    void aRunThatTimesOutHasAReceiptWithNoFiles() throws IOException {
        var statement = statement(office.call(
                SHOP,
                CODE_EXECUTE,
                bash("echo x > late; sleep 9").put("timeout", 1).put("attest", true)));
        assertThat(statement.at("/predicate/ended_by").asText()).isEqualTo("timeout");
        assertThat(statement.path("subject")).hasSize(2);
    }

    @Test
    void filesAreNotCommittedWithoutTheirReceipt() {
        var many = bash("for n in $(seq 300); do echo $n > f$n; done").put("project", "many");
        assertThatThrownBy(() -> office.call(SHOP, CODE_EXECUTE, many.deepCopy().put("attest", true)))
                .hasMessageContaining("max-receipt-size");
        assertThat(office.call(SHOP, ToolNames.FILE_LIST, Json.object().put("project", "many"))
                        .path("files"))
                .isEmpty();

        office.call(SHOP, CODE_EXECUTE, many);
        long before = office.usage("shop").runs();
        assertThatThrownBy(() -> office.call(SHOP, CODE_EXECUTE, many.put("attest", true)))
                .hasMessageContaining("Nothing was run");
        assertThat(office.usage("shop").runs()).isEqualTo(before);
        assertThat(office.chainFaults()).isEmpty();
    }

    @Test
    void aNonceAloneGetsAWarningAndNoReceipt() {
        var reply = office.call(SHOP, CODE_SANDBOX, bash("true").put("nonce", "n"));
        assertThat(reply.has("attestation")).isFalse();
        assertThat(reply.path("warnings").toString()).contains("attest: true");
    }

    private static JsonNode statement(JsonNode reply) throws IOException {
        return Json.MAPPER.readTree(
                Base64.getDecoder().decode(reply.at("/attestation/payload").asText()));
    }
}
