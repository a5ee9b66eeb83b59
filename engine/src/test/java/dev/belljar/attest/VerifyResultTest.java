package dev.belljar.attest;

import static dev.belljar.attest.Notary.ACME;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.attest.verify.FolderCheck;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.attest.verify.ResultCheck;
import dev.belljar.attest.verify.SavedResult;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VerifyResultTest {
    private static KeySet keys;
    private static SigningKey key;
    private static Envelope envelope;
    private static Envelope oneShot;

    @BeforeAll
    static void sign(@TempDir Path data) throws Exception {
        try (var notary = new Notary(data)) {
            var files = List.of(
                    new Evidence.Output("new.txt", 1, 1, Optional.of(Sha256.of("x")), "created"),
                    new Evidence.Output("old.txt", 2, 0, Optional.empty(), "deleted"));
            var inputs = List.of(new Evidence.Input("old.txt", Sha256.of("old")));
            envelope = notary.append(
                    ACME,
                    Notary.evidence("run_1", "execute_shell_command", inputs, files)
                            .withOutput(Sha256.of("why?\n")));
            oneShot = notary.append(ACME, Notary.evidence("run_2", "iliad_code_sandbox", List.of(), List.of()));
            keys = notary.keys();
            key = new KeyFile(data.resolve(Receipts.KEY_FILE), false).read();
        }
    }

    @Test
    void aTrueResultPassesInEveryFormAndWhatIsNotCoveredIsNamed() throws Exception {
        String plain = result().toString();
        String mcp = "{\"content\": [], \"structuredContent\": " + plain + "}";
        for (String form : List.of(
                "\uFEFF" + result().toPrettyString().replace("\n", "\r\n"),
                mcp,
                "{\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": " + mcp + "}")) {
            assertThat(faults(form)).isEmpty();
        }
        assertThat(faults(plain.getBytes(UTF_16))).isEmpty();
        assertThat(open(mcp.getBytes(UTF_8)).uncovered()).containsExactly("warnings", "images", "content");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            stdout            | "why!\\n"
            stdout            | "why\\ud800\\n"
            stdout            | ["why?\\n"]
            stderr            | " "
            stderr            | null
            output            | "why?"
            stdout_truncated  | true
            stderr_truncated  | 0
            exit_code         | 1
            exit_code         | "0"
            exit_code         | 0.4
            exit_code         | false
            exit_code         | 18446744073709551616
            timed_out         | true
            timed_out         | "false"
            ended_by          | "signal"
            duration_ms       | 8
            cpu_ms            | null
            peak_memory_bytes | 0
            image             | "toolbox"
            backend           | "docker"
            run_id            | "run_2"
            files             | null
            files             | {}
            """)
    void aChangedOrMissingFieldIsNamed(String field, String value) {
        var without = result().without(field).toString();
        assertThat(faults("{\"" + field + "\": " + value + ", " + without.substring(1)))
                .singleElement()
                .asString()
                .startsWith(field + " differs");
        assertThat(faults(without)).singleElement().asString().startsWith(field + " differs: it is missing");
    }

    @ParameterizedTest
    @ValueSource(strings = {"code", "language", "tool", "account"})
    void whatARunsRecordAddsIsCheckedWhereItIsThere(String field) {
        var record = result().put("code", "echo 'why?'")
                .put("language", "bash")
                .put("tool", "execute_shell_command")
                .put("account", "acme");
        assertThat(faults(record.toString())).isEmpty();
        assertThat(faults(record.put(field, "other").toString()))
                .singleElement()
                .asString()
                .startsWith(field + " differs");
    }

    @Test
    void anyChangeToTheFilesIsNamed() {
        assertFiles(files -> files.remove(0), "lacks \"new.txt\"");
        assertFiles(files -> files.remove(1), "lacks \"old.txt\", which the receipt has as deleted");
        assertFiles(files -> files.addObject().put("path", "more.txt"), "has \"more.txt\"");
        assertFiles(files -> files.add(files.get(0)), "more than once");
        assertFiles(files -> files.add("new.txt"), "without a path");
        assertFiles(files -> ((ObjectNode) files.get(1)).put("sha256", Sha256.of("")), "\"sha256\" of \"old.txt\"");
        assertFiles(files -> ((ObjectNode) files.get(1)).remove("sha256"), "\"sha256\" of \"old.txt\"");
        for (String field : List.of("sha256", "size", "version", "change", "content")) {
            assertFiles(files -> ((ObjectNode) files.get(0)).put(field, 9), '"' + field + "\" of \"new.txt\"");
        }
    }

    @Test
    void aOneShotResultCannotGainFilesOrOutput() {
        ObjectNode result = result().put("run_id", "run_2").putPOJO("attestation", oneShot);
        assertThat(faults(result.toString()))
                .hasSize(3)
                .anyMatch(fault -> fault.startsWith("output differs"))
                .anyMatch(fault -> fault.contains("new.txt"));
        assertThat(faults(result.without(List.of("files", "output")).toString()))
                .isEmpty();
    }

    @Test
    void aDocumentThatCanBeReadInTwoWaysIsRefused() {
        String plain = result().toString();
        assertRefused("{\"exit_code\": 1, " + plain.substring(1), "Duplicate field 'exit_code'");
        assertRefused(plain.replace("\"size\":1", "\"size\":5,\"size\":1"), "Duplicate field 'size'");
        assertRefused(plain + "{\"exit_code\": 1}", "more than one JSON value");
        assertRefused("{\"stdout\": \"forged\", \"structuredContent\": " + plain + "}", "stdout outside");
        assertRefused(plain.substring(0, 99), "not valid JSON");
        assertRefused("{\"a\":" + "[".repeat(100_000), "nesting depth");
        assertRefused("", "not a JSON object");
        assertRefused(result().without("attestation").toString(), "no attestation");
        assertRefused(Notary.tree(envelope).toString(), "without its result");
    }

    @Test
    void onlyAPinnedKeyCountsWhateverTheResultCarries() {
        var forger = SigningKey.generate();
        var signature = forger.sign(Base64.getDecoder().decode(envelope.payload()));
        var smuggled = new KeySet(List.of(forger.jwk())).toJson();
        var forged = Notary.tree(Envelope.of(envelope.payload(), signature));
        forged.set("keys", smuggled.get("keys"));
        ((ObjectNode) forged.at("/signatures/0")).set("jwk", smuggled.at("/keys/0"));
        assertRefused(with(forged).set("jwks", smuggled).toString(), "no trusted key");

        ((ObjectNode) forged.at("/signatures/0")).put("keyid", key.jwk().kid());
        assertRefused(with(forged).toString(), "signature does not match");
    }

    @Test
    void aChangedEnvelopeIsRefused() {
        String payload = new String(Base64.getDecoder().decode(envelope.payload()), UTF_8);
        String failed = base64(payload.replace("\"exit_code\":0", "\"exit_code\":1"));
        assertRefused(
                with(Notary.tree(envelope).put("payload", failed))
                        .put("exit_code", 1)
                        .toString(),
                "signature does not match");
        assertRefused(
                with(Notary.tree(envelope).put("payloadType", "application/json"))
                        .toString(),
                "payloadType");
        assertRefused(with(Notary.tree(envelope).put("payload", "not base64!")).toString(), "not base64");
        assertRefused(
                with(Notary.tree(envelope).putPOJO("signatures", List.of())).toString(), "signatures");
        assertRefused(
                with(Envelope.of(
                                envelope.payload(),
                                new Envelope.Signature(key.jwk().kid(), "")))
                        .toString(),
                "signature does not match");

        // A supplied key may sign other things too.
        for (String type : List.of("urn:belljar:run:v1", "https://in-toto.io/Statement/v1")) {
            String other = payload.replace(type, "urn:example:other");
            assertRefused(
                    with(Envelope.of(base64(other), key.sign(other.getBytes(UTF_8))))
                            .toString(),
                    "not " + type);
        }
    }

    @Test
    void eitherAlphabetOfBase64IsTaken() {
        byte[] payload = new String(Base64.getDecoder().decode(envelope.payload()), UTF_8)
                .replace("n-1", "??????>>>>>>")
                .getBytes(UTF_8);
        var encoder = Base64.getUrlEncoder().withoutPadding();
        String sig = encoder.encodeToString(
                Base64.getDecoder().decode(key.sign(payload).sig()));
        var urlSafe = Envelope.of(
                encoder.encodeToString(payload),
                new Envelope.Signature(key.jwk().kid(), sig));
        assertThat(urlSafe.payload()).contains("_", "-");
        assertThat(faults(with(urlSafe).toString())).isEmpty();
    }

    @Test
    void filesOnDiskAreHeldAgainstTheReceipt(@TempDir Path folder) throws Exception {
        var faults = new ArrayList<String>();
        var check = new FolderCheck(open(Json.bytes(result())).statement(), faults::add);
        Files.writeString(folder.resolve("old.txt"), "old");
        check.inputsAreIn(folder);
        assertThat(faults).isEmpty();
        check.changesAreIn(folder);
        assertThat(faults)
                .satisfiesExactly(
                        fault -> assertThat(fault).contains("new.txt", "is not in"),
                        fault -> assertThat(fault).contains("old.txt", "deleted it"));

        faults.clear();
        Files.delete(folder.resolve("old.txt"));
        Files.writeString(folder.resolve("new.txt"), "x");
        check.changesAreIn(folder);
        assertThat(faults).isEmpty();
        Files.writeString(folder.resolve("new.txt"), "y");
        check.changesAreIn(folder);
        check.inputsAreIn(folder);
        assertThat(faults)
                .satisfiesExactly(
                        fault -> assertThat(fault).contains("new.txt", "differs"),
                        fault -> assertThat(fault).contains("input file \"old.txt\""));
    }

    private static ObjectNode result() {
        return with(envelope);
    }

    private static ObjectNode with(Object attestation) {
        String fields = """
                {"stdout": "why?\\n", "stderr": "", "output": "why?\\n", "stdout_truncated": false,
                 "stderr_truncated": false, "exit_code": 0, "timed_out": false, "ended_by": "exit", "duration_ms": 7,
                 "cpu_ms": 3, "peak_memory_bytes": null, "image": "host", "backend": "native", "run_id": "run_1",
                 "warnings": [], "images": [], "files": [
                  {"path": "new.txt", "version": 1, "size": 1, "sha256": "%s", "change": "created"},
                  {"path": "old.txt", "version": 2, "size": 0, "sha256": null, "change": "deleted"}]}
                """.formatted(Sha256.of("x"));
        return ((ObjectNode) Json.parse(fields.getBytes(UTF_8), "It")).set("attestation", Notary.tree(attestation));
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    private static void assertFiles(Consumer<ArrayNode> change, String fault) {
        var result = result();
        change.accept(result.withArrayProperty("files"));
        assertRefused(result.toString(), fault);
    }

    private static void assertRefused(String document, String fault) {
        assertThat(faults(document)).singleElement().asString().contains(fault);
    }

    private static ResultCheck open(byte[] document) throws Rejection {
        return ResultCheck.open(SavedResult.read(new ByteArrayInputStream(document)), keys);
    }

    private static List<String> faults(String document) {
        return faults(document.getBytes(UTF_8));
    }

    private static List<String> faults(byte[] document) {
        var faults = new ArrayList<String>();
        try {
            open(document).compare(faults::add);
        } catch (Rejection e) {
            faults.add(e.getMessage());
        }
        return faults;
    }
}
