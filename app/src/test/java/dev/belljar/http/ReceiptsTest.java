package dev.belljar.http;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.core.Sha256;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Server;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Receipts from real servers, checked as their users would check them. */
@Tag("long")
class ReceiptsTest {
    private static final Map<String, ?> ECHO = Map.of("language", "bash", "code", "echo é", "attest", true);

    private static Server server;
    private static Cli cli;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start("--confirm", "off", "--pool", "1");
        cli = server.cli();
        assertThat(jwks().get("keys")).as("published before any receipt").hasSize(1);
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    @Tag("clients")
    void anExistingDsseLibraryVerifiesAReceipt() throws Exception {
        var result = server.call(ToolNames.CODE_SANDBOX, ECHO);
        var statement = Json.parse(securesystemslib(result).getBytes(UTF_8), "What the library printed");
        assertThat(statement.at("/subject/0/digest/sha256").asText()).isEqualTo(Sha256.of("é\n"));

        var other = server.call(ToolNames.CODE_SANDBOX, ECHO);
        ((ObjectNode) result.get("attestation")).set("payload", other.at("/attestation/payload"));
        assertThat(securesystemslib(result)).contains("VerificationError");
    }

    @Test
    void twoProcessesExtendOneChainThroughARotationAndAKill() throws Exception {
        String key = server.newKey("shared", Scope.TOOLS);
        var given = new CopyOnWriteArrayList<JsonNode>();
        try (var second = Server.start(cli, "--pool", "1")) {
            IntStream.range(0, 16)
                    .mapToObj(count ->
                            attest(count % 2 == 0 ? server : second, key).thenAccept(given::add))
                    .toList()
                    .forEach(CompletableFuture::join);
            var rotated = cli.run("signing-key", "rotate");
            for (var each : List.of(server, second)) {
                given.add(attest(each, key).join());
                assertThat(given.getLast().at("/attestation/signatures/0/keyid").asText())
                        .isEqualTo(rotated.stdout().strip());
            }
            var underWay = IntStream.range(0, 12)
                    .mapToObj(_ -> attest(second, key).thenAccept(given::add))
                    .toArray(CompletableFuture<?>[]::new);
            CompletableFuture.anyOf(underWay).join();
            second.process().destroyForcibly().waitFor();
            CompletableFuture.allOf(underWay).exceptionally(_ -> null).join();
        }
        var last = attest(server, key).join();

        var exported = cli.run("export-chain", "--account", "shared").stdout();
        var chain = exported.lines()
                .map(line -> Json.parse(line.getBytes(UTF_8), "A line"))
                .toList();
        assertThat(chain)
                .containsAll(given.stream().map(each -> each.get("attestation")).toList());
        assertThat(chain.getLast()).isEqualTo(last.get("attestation"));
        String previous = null;
        for (int index = 0; index < chain.size(); index++) {
            String payload = payload(chain.get(index));
            var link = Json.parse(payload.getBytes(UTF_8), "A payload").at("/predicate/chain");
            assertThat(link.get("index").asInt()).isEqualTo(index);
            assertThat(link.get("previous").textValue()).isEqualTo(previous);
            previous = Sha256.of(payload);
        }

        var first = get("/v1/attestations?limit=5", key, "");
        var rest = get("/v1/attestations?cursor=" + first.get("next_cursor").asText(), key, "");
        var whole = cli.run("verify-chain", save(first), save(rest), "--key", save(jwks()), "--latest", save(last));
        assertThat(whole.exitCode()).as(whole.stderr()).isZero();
        assertThat(whole.stdout()).contains("indexes 0 to " + (chain.size() - 1), previous);

        byte[] cut =
                exported.substring(0, exported.lastIndexOf("{\"payloadType")).getBytes(UTF_8);
        var refused = cli.runWithStdin(cut, "verify-chain", "-", "--key", save(jwks()), "--latest", save(last));
        assertThat(refused.exitCode()).isOne();
        assertThat(refused.stderr()).contains("end is cut off");
    }

    @Test
    void noAccountOrUserReachesAnothersReceipts() throws Exception {
        String key = server.newKey("tenant", Scope.TOOLS);
        String stranger = server.newKey("stranger", Scope.TOOLS);
        var anns = Server.json(server.send(as(server.toolRequest(ToolNames.CODE_SANDBOX, ECHO), key, "ann")));
        var receipt = anns.get("attestation");
        String one = "/v1/attestations/" + anns.get("run_id").asText();

        for (String user : List.of("ann", "")) {
            assertThat(get("/v1/attestations", key, user).get("attestations")).containsExactly(receipt);
            assertThat(get(one, key, user)).isEqualTo(receipt);
        }
        for (var other : List.of(Map.entry(key, "bob"), Map.entry(stranger, "ann"), Map.entry(stranger, ""))) {
            assertThat(get("/v1/attestations", other.getKey(), other.getValue()).toString())
                    .isEqualTo("{\"attestations\":[],\"next_cursor\":null}");
            assertThat(refusal(one, other.getKey(), other.getValue())).isEqualTo("not_found");
        }
        assertThat(refusal("/v1/attestations", "none", "")).isEqualTo("unauthorized");
        for (String query : List.of("account=tenant", "limit=0", "limit=1001", "cursor=-1", "cursor=1&cursor=2")) {
            assertThat(refusal("/v1/attestations?" + query, stranger, "")).isEqualTo("invalid_argument");
        }
    }

    @Test
    void verifyPassesWhatIsTrueNamesAllThatIsNotAndTouchesNoData() throws Exception {
        server.call(ToolNames.FILE_WRITE, Map.of("path", "old.txt", "content", "old"));
        String command = "\uFEFFrm old.txt\r\nprintf x > new.txt; echo oh >&2\r\n";
        var result = (ObjectNode)
                server.call("execute_shell_command", Map.of("command", command, "attest", true, "nonce", "n-1"));
        var before = Files.createDirectory(cli.scratch().resolve("before"));
        var after = Files.createDirectory(cli.scratch().resolve("after"));
        Files.writeString(before.resolve("old.txt"), "old");
        Files.writeString(after.resolve("new.txt"), "x");
        var record = get("/v1/runs/" + result.get("run_id").asText(), server.key(), "");

        try (var offline = new Cli()) {
            var passed = offline.run(verify(record, command, "", "n-1", "test", before, after));
            assertThat(passed.exitCode()).as(passed.stderr()).isZero();
            assertThat(passed.stdout()).startsWith("Verified").containsPattern("Not covered.*\"warnings\"");

            result.put("output", "fine").put("image", "\u001b[2K\u202e");
            var failed = offline.run(verify(result, command.replace("\r", ""), "y", "n-2", "other", after, before));
            assertThat(failed.exitCode()).isOne();
            assertThat(failed.stdout()).isEmpty();
            assertThat(failed.stderr())
                    .contains("output differs", "image differs", "code differs", "stdin differs", "nonce differs")
                    .contains("account differs", "input file \"old.txt\"", "\"new.txt\" is not in", "deleted it")
                    .doesNotContain("\u001b", "\u202e");
            assertThat(offline.data()).doesNotExist();
        }
    }

    @Test
    void aWholeMcpReplyVerifies() throws Exception {
        var call = Map.of(
                "jsonrpc",
                "2.0",
                "id",
                1,
                "method",
                "tools/call",
                "params",
                Map.of(
                        "name",
                        ToolNames.CODE_EXECUTE,
                        "arguments",
                        Map.of("language", "sh", "code", "echo é", "attest", true, "project", "mcp")));
        var reply = server.send(server.request("/mcp")
                .header("Content-Type", "application/json")
                .header("Accept", "application/json")
                .header("MCP-Protocol-Version", "2025-06-18")
                .POST(BodyPublishers.ofByteArray(Json.bytes(call))));
        var checked = cli.runWithStdin(reply.body().getBytes(UTF_8), "verify", "-", "--key", save(jwks()));
        assertThat(checked.exitCode()).as(checked.stderr()).isZero();
        assertThat(checked.stdout()).contains("not checked without its option: --code.", "\"content\"");
    }

    @Test
    void aResultOfTheCommandLineVerifiesWithNoServer() throws Exception {
        String file = Files.writeString(cli.scratch().resolve("job.mjs"), "console.log(1)\r\n", UTF_16)
                .toString();
        var result = cli.run("run", "--attest", file).json();
        var keys = cli.run("signing-key", "jwks").json();
        assertThat(keys).isEqualTo(jwks());
        var checked = cli.run("verify", save(result), "--key", save(keys), "--code", file, "--account", "local");
        assertThat(checked.exitCode()).as(checked.stderr()).isZero();
    }

    private static String[] verify(
            JsonNode result, String code, String stdin, String nonce, String account, Path inputs, Path files)
            throws Exception {
        var arguments = new ArrayList<>(List.of("verify", save(result), "--key", save(jwks())));
        arguments.addAll(List.of("--code", save(code), "--stdin", save(stdin), "--nonce", nonce, "--account", account));
        arguments.addAll(List.of("--inputs", inputs.toString(), "--files", files.toString()));
        return arguments.toArray(String[]::new);
    }

    private static CompletableFuture<JsonNode> attest(Server at, String key) {
        return at.client()
                .sendAsync(
                        as(at.toolRequest(ToolNames.CODE_SANDBOX, ECHO), key, "")
                                .build(),
                        BodyHandlers.ofString())
                .thenApply(response -> {
                    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
                    return Server.json(response);
                });
    }

    private static HttpRequest.Builder as(HttpRequest.Builder request, String key, String user) {
        request.setHeader("Authorization", "Bearer " + key);
        return user.isEmpty() ? request : request.header("Belljar-User", user);
    }

    private static JsonNode get(String path, String key, String user) throws Exception {
        return Server.json(server.send(as(server.request(path), key, user)));
    }

    private static String refusal(String path, String key, String user) throws Exception {
        return get(path, key, user).at("/error/code").asText();
    }

    private static JsonNode jwks() throws Exception {
        return Server.json(server.send(HttpRequest.newBuilder(server.uri("/.well-known/jwks.json"))));
    }

    private static String payload(JsonNode envelope) {
        return new String(Base64.getDecoder().decode(envelope.get("payload").asText()), UTF_8);
    }

    private static String save(Object content) throws IOException {
        return Files.writeString(Files.createTempFile(cli.scratch(), "saved-", ""), content.toString())
                .toString();
    }

    private static String securesystemslib(JsonNode result) throws Exception {
        return Commands.output(List.of(
                Cli.ROOT.resolve(".cache/clients-python/bin/python").toString(),
                Cli.ROOT.resolve("app/src/test/clients/verify_receipt.py").toString(),
                save(result),
                save(jwks())));
    }
}
