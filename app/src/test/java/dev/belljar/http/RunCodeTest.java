package dev.belljar.http;

import static dev.belljar.testing.Server.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.account.Scope;
import dev.belljar.core.Json;
import dev.belljar.testing.Await;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import dev.belljar.testing.Server;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** SandboxFusion's route, on a server with one place and no queue. */
@Tag("toolbox")
class RunCodeTest {
    private static final String ACCOUNT = "training";
    private static Server server;

    @BeforeAll
    static void start() throws Exception {
        server = Server.start(
                "--run-code-account=" + ACCOUNT,
                "--run-code-wait=2s",
                "--backend=native",
                "--image=" + Commands.variable("TEST_TOOLBOX"),
                "--concurrency=1",
                "--queue=0",
                "--memory=256MiB",
                "--max-output=16KiB",
                "--allowed-origins=http://friend.example");
        server.run("bash", "true");
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void theRealClientReadsEveryKindOfAnswer() throws Exception {
        var withFiles = request("python", "import helper\nopen('out.bin', 'wb').write(bytes([helper.N, 0, 255]))");
        withFiles.putObject("files").put("helper.py", base64("N = 7"));
        withFiles.putArray("fetch_files").add("out.bin");
        var requests = List.of(
                withFiles,
                request("nodejs", "console.log(require('fs').readFileSync(0, 'utf8'))")
                        .put("stdin", "é"),
                request("bash", "echo no >&2; exit 3"),
                request("cpp", "#include <cstdio>\nint main() { int n; scanf(\"%d\", &n); printf(\"%d\", 2 * n); }")
                        .put("stdin", "21"),
                request("cpp", "int main() { return missing; }"),
                request("cpp", "#include <bits/stdc++.h>\nint main() {}").put("compile_timeout", 0.02),
                request("bash", "echo begun; sleep 600").put("run_timeout", 0.5),
                request("rust", "fn main() {}"));
        var replies = Json.parse(
                Commands.output(List.of(
                                Cli.ROOT
                                        .resolve(".cache/clients-python/bin/python")
                                        .toString(),
                                Cli.ROOT
                                        .resolve("app/src/test/clients/run_code.py")
                                        .toString(),
                                server.uri("").toString(),
                                new String(Json.bytes(requests), UTF_8)))
                        .getBytes(UTF_8),
                "The client's output");

        assertThat(replies.valueStream().map(reply -> reply.path("summary").asText("raised")))
                .as(replies.toString())
                .containsExactly(
                        "Success",
                        "Success",
                        "RunFailed",
                        "Success",
                        "CompileFailed",
                        "CompileTimeout",
                        "RunTimeout",
                        "raised");
        assertThat(replies.at("/0/files/out.bin").binaryValue()).containsExactly(7, 0, 255);
        assertThat(replies.at("/1/run_result/stdout").asText()).isEqualTo("é\n");
        assertThat(replies.at("/2/run_result/return_code").asInt()).isEqualTo(3);
        assertThat(replies.at("/2/run_result/stderr").asText()).isEqualTo("no\n");
        assertThat(replies.at("/3/run_result/stdout").asText()).isEqualTo("42");
        assertThat(replies.at("/4/compile_result/stderr").asText()).contains("missing");
        assertThat(replies.at("/4/run_result").isNull()).isTrue();
        assertThat(replies.at("/6/run_result/stdout").asText()).isEqualTo("begun\n");
        assertThat(replies.at("/6/run_result/return_code").isNull()).isTrue();
        assertThat(replies.at("/7/raised").asText()).contains("\"rust\"", "python, nodejs, bash and cpp");
    }

    @Test
    void aRequestAsVerlSendsItGetsTheWholeShape() throws Exception {
        var reply = (ObjectNode) answer(fields("""
            {'compile_timeout': 10, 'run_timeout': 10, 'code': 'print(len(bytearray(300 << 20)))', 'stdin': null,
             'memory_limit_MB': 1024, 'language': 'python', 'files': {}, 'fetch_files': []}"""));
        assertThat(reply.withObject("run_result").remove("execution_time").isNumber())
                .isTrue();
        assertThat(reply).isEqualTo(fields("""
            {'status': 'Success', 'message': '', 'compile_result': null, 'executor_pod_name': null, 'files': {},
             'run_result': {'status': 'Finished', 'return_code': 0, 'stdout': '314572800\\n', 'stderr': ''}}"""));
    }

    @Test
    void aSignalGivesItsNegativeNumberAndAnExitCodeStaysAsItIs() throws Exception {
        assertThat(answer(request("bash", "kill -SEGV $$"))
                        .at("/run_result/return_code")
                        .asInt())
                .isEqualTo(-11);
        assertThat(answer(request("bash", "exit 139"))
                        .at("/run_result/return_code")
                        .asInt())
                .isEqualTo(139);
        var hog = answer(request("python", "b'x' * (128 << 20)").put("memory_limit_MB", 64));
        assertThat(hog.path("status").asText()).isEqualTo("Failed");
        assertThat(hog.at("/run_result/return_code").asInt()).isEqualTo(-9);
        assertThat(hog.path("message").asText()).contains("64 MiB");
    }

    @ParameterizedTest
    @ValueSource(ints = {64, -1})
    void cppHasItsFilesAndAStackAsLargeAsItsMemory(int memory) throws Exception {
        var request = request("cpp", """
            #include <cstdio>
            #include "depth.h"
            int down(int n) { volatile char pad[1000] = {1}; return n ? down(n - 1) + pad[0] : 0; }
            int main() { fprintf(fopen("out", "w"), "%d", down(DEPTH)); }""").put("memory_limit_MB", memory);
        request.putObject("files").put("depth.h", base64("#define DEPTH 20000"));
        request.putArray("fetch_files").add("out");
        assertThat(answer(request).at("/files/out").asText()).isEqualTo(base64("20000"));
    }

    @Test
    void filesComeBackAsTheRunLeftThemEvenAfterATimeout() throws Exception {
        var request = request("bash", """
            echo new > changed; rm removed; ln -s kept link; head -c 70000 /dev/zero > large
            head -c 40000 /dev/zero | tee half1 > half2; sleep 600""").put("run_timeout", 1);
        request.putObject("files")
                .put("a/kept", Base64.getMimeEncoder().encodeToString(new byte[100]))
                .put("changed", "")
                .put("/tmp/removed", "")
                .putNull("never");
        List.of("./a/kept", "/tmp/changed", "removed", "never", "link", "large", "half1", "half2", "/etc/passwd")
                .forEach(request.putArray("fetch_files")::add);
        var reply = answer(request);
        assertThat(reply.path("files").fieldNames()).toIterable().containsExactly("./a/kept", "/tmp/changed", "half1");
        assertThat(reply.path("files").path("./a/kept").binaryValue()).isEqualTo(new byte[100]);
        assertThat(reply.path("files").path("/tmp/changed").asText()).isEqualTo(base64("new\n"));
        assertThat(reply.path("message").asText()).contains("\"link\"", "\"large\"", "\"half2\"", "working directory");
    }

    @Test
    void whatWasIgnoredOrDroppedIsSaid() throws Exception {
        var reply = answer(request("python", "print('x' * 20000)").put("timeout", 5));
        assertThat(reply.path("status").asText()).isEqualTo("Success");
        assertThat(reply.path("message").asText()).contains("\"timeout\" was ignored", "Output beyond 16 KiB");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        {'code': null}                        | code is required
        {'run_timeout': 0}                    | run_timeout must be
        {'compile_timeout': 601}              | compile_timeout must be
        {'memory_limit_MB': 8}                | at least 32
        {'memory_limit_MB': 4097}             | to 4096
        {'files': []}                         | must be an object
        {'files': {'a': '%%'}}                | not valid Base64
        {'files': {'a': 5}}                   | a string of Base64
        {'files': {'../a': ''}}               | working directory
        {'files': {'/work/a': ''}}            | working directory
        {'files': {'.main.py': ''}}           | kept for the program
        {'language': 'cpp', 'files': {'test': ''}}   | in the way of the compiled program
        {'language': 'cpp', 'files': {'test/a': ''}} | in the way of the compiled program
        {'files': {'a': '', './a': ''}}       | twice
        {'files': {'a': '', 'a.b': '', 'a/b': ''}} | as a file and as a folder
        """)
    void aWrongFieldIsRefusedByName(String wrong, String cause) throws Exception {
        var response = server.send(post(request("python", "").setAll(fields(wrong))));
        assertThat(response.statusCode()).isEqualTo(422);
        assertThat(json(response).at("/error/message").asText()).contains(cause);
    }

    @Test
    void aCallerWithNoKeyIsTheNamedAccountHereAndNobodyElsewhere() throws Exception {
        answer(request("bash", "echo keyless > file"));
        var keyed =
                post(request("bash", "true")).header("Authorization", "Bearer " + server.newKey("own", Scope.TOOLS));
        assertThat(server.send(keyed).statusCode()).isEqualTo(200);
        for (String account : List.of(ACCOUNT, "own")) {
            var tenant = Tenant.of(server, account, Scope.TOOLS);
            assertThat(json(tenant.send("GET /v1/runs")).at("/runs/0/tool").asText())
                    .isEqualTo("run_code");
            assertThat(tenant.send("GET /v1/projects/default/files/file").statusCode())
                    .isEqualTo(404);
        }
        assertThat(server.send(HttpRequest.newBuilder(server.uri("/v1/runs"))).statusCode())
                .isEqualTo(401);
        assertThat(server.log()).contains("can run code at /run_code with no key, as the account " + ACCOUNT);
    }

    @Test
    void aWrongKeyOrAWebPageIsRefused() throws Exception {
        var request = request("bash", "true");
        for (String key : List.of("Bearer wrong", "Basic YTpi", "")) {
            assertThat(server.send(post(request).header("Authorization", key)).statusCode())
                    .isEqualTo(401);
        }
        for (String origin : List.of(
                "http://evil.example",
                "null",
                "http://friend.example",
                server.uri("").toString())) {
            assertThat(server.send(post(request).header("Origin", origin)).statusCode())
                    .isEqualTo(403);
        }
        try (var client = new RawClient(server)) {
            client.send("POST /run_code HTTP/1.1\r\nHost: evil.example\r\nContent-Length: 0\r\n\r\n");
            assertThat(client.answer().status()).isEqualTo(403);
        }
    }

    @Test
    void callsWaitBeyondTheQueueAndEachGetsItsOwnAnswer() {
        var calls = IntStream.range(0, 40)
                .mapToObj(number ->
                        later(request("python", "print(" + number + ")").put("compile_timeout", 120)))
                .toList();
        assertThat(calls)
                .map(call -> json(call.join()).at("/run_result/stdout").asText().strip())
                .isEqualTo(IntStream.range(0, 40).mapToObj(Integer::toString).toList());
    }

    @Test
    void aCallWhoseTurnDoesNotComeGets504AndOneThatHasBegunGoesOn() throws Exception {
        var metrics = Tenant.of(server, "watcher", Scope.METRICS);
        var holder = later(request("bash", "sleep 600").put("run_timeout", 120).put("compile_timeout", 0.001));
        Await.until("it runs", () -> metrics.send("GET /metrics").body().contains("\nbelljar_queue_running 1"));
        var late = server.send(post(request("bash", "true").put("compile_timeout", 0.2)));
        assertThat(late.statusCode()).isEqualTo(504);
        assertThat(json(late).at("/error/message").asText()).contains("--run-code-wait");
        assertThat(holder).isNotDone();
        holder.cancel(true);
        assertThat(answer(request("bash", "true")).path("status").asText()).isEqualTo("Success");
    }

    @Test
    void aCallOverItsRateIsHeldForItsWaitAndThenGets504() throws Exception {
        var admin = Tenant.of(server, "operator", Scope.ADMIN);
        assertThat(server.send(admin.request("PATCH /v1/admin/accounts/slow", "{\"rate\": 1}"))
                        .statusCode())
                .isEqualTo(200);
        var call = post(request("bash", "true").put("compile_timeout", 0.5))
                .header("Authorization", "Bearer " + server.newKey("slow", Scope.TOOLS));
        assertThat(server.send(call).statusCode()).isEqualTo(200);
        long began = System.nanoTime();
        var refused = server.send(call);
        assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThanOrEqualTo(Duration.ofMillis(2500));
        assertThat(refused.statusCode()).isEqualTo(504);
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
    }

    @Test
    void underTheDefaultsATestMayHaveMegabytesAndNeighboursCauseNoTimeout() throws Exception {
        try (var usual = Server.start("--run-code-account=" + ACCOUNT)) {
            String text = "1\n".repeat(5 << 20);
            var copied =
                    all(usual, 1, request("bash", "cat").put("stdin", text)).getFirst();
            assertThat(copied.at("/run_result/stdout").asText().equals(text)).isTrue();

            var busy = request("python", "import time\nwhile time.process_time() < 0.6: pass");
            assertThat(all(usual, 3 * Runtime.getRuntime().availableProcessors(), busy.put("run_timeout", 1)))
                    .extracting(reply -> reply.path("status").asText())
                    .containsOnly("Success");
        }
    }

    @Test
    void aStepThatIsCrowdedOutIsRefusedWhileItsCallerStillListens() throws Exception {
        int count = 5 * Runtime.getRuntime().availableProcessors();
        try (var crowded =
                Server.start("--run-code-account=" + ACCOUNT, "--run-code-wait=3s", "--concurrency=" + 2 * count)) {
            var loop =
                    request("bash", "while :; do :; done").put("run_timeout", 3).put("compile_timeout", 0.01);
            assertThat(all(crowded, count, loop))
                    .allSatisfy(reply ->
                            assertThat(reply.at("/error/message").asText()).contains("too busy"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--request-memory=1MiB", "--max-connections=16"})
    void callsThatFindNoRoomAreHeldUntilThereIsSome(String bound) throws Exception {
        try (var small = Server.start("--run-code-account=" + ACCOUNT, "--run-code-wait=60s", bound)) {
            assertThat(all(small, 14, request("bash", "sleep 0.2; wc -c").put("stdin", "x".repeat(200_000))))
                    .extracting(reply -> reply.at("/run_result/stdout").asText())
                    .containsOnly("200000\n");
        }
    }

    /** The answers to so many copies of a request, sent at once. */
    private static List<JsonNode> all(Server to, int count, JsonNode request) {
        var post = HttpRequest.newBuilder(to.uri(RunCodeRoute.PATH))
                .POST(BodyPublishers.ofByteArray(Json.bytes(request)))
                .build();
        var calls = IntStream.range(0, count)
                .mapToObj(_ -> to.client().sendAsync(post, BodyHandlers.ofString()))
                .toList();
        return calls.stream().map(call -> json(call.join())).toList();
    }

    private static ObjectNode request(String language, String code) {
        return Json.object().put("language", language).put("code", code);
    }

    private static ObjectNode fields(String quoted) {
        return (ObjectNode) Json.parse(quoted.replace('\'', '"').getBytes(UTF_8), "The fields");
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    private static HttpRequest.Builder post(JsonNode request) {
        return HttpRequest.newBuilder(server.uri(RunCodeRoute.PATH))
                .POST(BodyPublishers.ofByteArray(Json.bytes(request)));
    }

    private static CompletableFuture<HttpResponse<String>> later(JsonNode request) {
        return server.client().sendAsync(post(request).build(), BodyHandlers.ofString());
    }

    private static JsonNode answer(JsonNode request) throws Exception {
        var response = server.send(post(request));
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return json(response);
    }
}
