package dev.belljar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.approval.Decision;
import dev.belljar.attest.verify.KeySet;
import dev.belljar.attest.verify.Rejection;
import dev.belljar.attest.verify.ResultCheck;
import dev.belljar.attest.verify.SavedResult;
import dev.belljar.config.NetworkOptions;
import dev.belljar.config.Options;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.lasting.RunningCommand;
import dev.belljar.lasting.SandboxSpec;
import dev.belljar.lasting.User;
import dev.belljar.record.RunFilter;
import dev.belljar.sandbox.Command;
import dev.belljar.sandbox.Ending;
import dev.belljar.sandbox.OutputListener;
import dev.belljar.testing.Index;
import dev.belljar.testing.Jar;
import dev.belljar.tool.Toolset;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the tools make of egress. Each connection goes to one of the test's two listeners. */
class EgressTest {
    private final Index listed = new Index();
    private final Index unlisted = new Index();
    private Jar jar;

    @BeforeEach
    void start(@TempDir Path data) {
        listed.put("/", "hello");
        unlisted.put("/", "hello");
        jar = new Jar(Jar.Kind.FORKED
                .settings()
                .with(Options.DATA, data.toString())
                .with(NetworkOptions.EGRESS, listed.address() + ",api.example.com"));
    }

    @AfterEach
    void stop() {
        jar.close();
        listed.close();
        unlisted.close();
    }

    @Test
    void theReceiptAndTheRecordSayWhatWasAllowedAndReached() throws Exception {
        var result = call(
                ToolNames.CODE_SANDBOX,
                Map.of("language", "python", "code", fetch(listed) + fetch(unlisted), "attest", true));

        assertThat(result.get("stdout").asText()).isEqualTo("200\n403\n");
        assertThat(result.get("warnings")).singleElement().asString().contains(unlisted.address(), "--egress");
        assertThat(unlisted.asked).isEmpty();
        var expected = Json.MAPPER.readTree("""
            {"packages": [], "egress": ["%1$s", "api.example.com"], "reached": ["%1$s"]}""".formatted(listed.address()));
        assertThat(predicate(result).get("network")).isEqualTo(expected);
        var all = new RunFilter(Optional.empty(), Optional.empty(), Optional.empty());
        JsonNode record = Json.MAPPER.valueToTree(
                jar.engine().runs().show(all, result.get("run_id").asText()));
        assertThat(record.get("network")).isEqualTo(expected);
        assertThat(differences(record)).isEmpty();
        record.withObject("/network").putArray("reached");
        assertThat(differences(record)).singleElement().asString().startsWith("network differs");
    }

    @Test
    void aCallCanNarrowTheListAndNeverWidenIt() throws IOException {
        var narrowed = call(
                ToolNames.CODE_SANDBOX,
                Map.of("language", "python", "code", fetch(listed), "egress", "api.example.com"));
        var closed = call(
                ToolNames.CODE_SANDBOX, Map.of("language", "bash", "code", "env", "egress", List.of(), "attest", true));

        assertThat(narrowed.get("stdout").asText()).isEqualTo("403\n");
        assertThat(closed.get("stdout").asText()).doesNotContainIgnoringCase("proxy");
        assertThat(predicate(closed).has("network")).isFalse();
        assertThatThrownBy(() -> call(
                        ToolNames.CODE_SANDBOX,
                        Map.of("language", "python", "code", fetch(unlisted), "egress", unlisted.address())))
                .hasMessageContainingAll(unlisted.address(), "only narrow");
        assertThat(listed.asked).isEmpty();
    }

    @Test
    void eachCellHasItsOwnListAndARestrictedOneHasNone() {
        var first = call(ToolNames.PYTHON, Map.of("code", "1"));
        var all = new RunFilter(Optional.empty(), Optional.empty(), Optional.empty());
        assertThat(jar.engine()
                        .runs()
                        .show(all, first.get("run_id").asText())
                        .content()
                        .network())
                .isNull();

        assertThat(call(ToolNames.PYTHON, Map.of("code", fetch(listed), "mode", "full"))
                        .get("stdout")
                        .asText())
                .isEqualTo("200\n");
        assertThat(call(ToolNames.PYTHON, Map.of("code", fetch(listed), "egress", List.of()))
                        .get("stdout")
                        .asText())
                .isEqualTo("403\n");
        assertThat(call(ToolNames.PYTHON, Map.of("code", "while True: pass", "timeout", 1))
                        .get("state")
                        .asText())
                .isEqualTo("rolled_back");
        assertThat(call(ToolNames.PYTHON, Map.of("code", fetch(listed)))
                        .get("stdout")
                        .asText())
                .isEqualTo("200\n");
    }

    @Test
    void aRunThatAnotherCallOvertookIsSetAsideAndNotRepeated() {
        listed.answer("/", exchange -> {
            var _ = call(ToolNames.FILE_WRITE, Map.of("path", "a", "content", "theirs"));
            Index.send(exchange, "hello".getBytes(UTF_8));
        });
        var result = call(
                ToolNames.CODE_EXECUTE,
                Map.of("language", "python", "code", fetch(listed) + "open('a', 'w').write('mine')"));

        assertThat(result.get("warnings").toString()).contains("set aside");
        assertThat(listed.asked).hasSize(1);
    }

    @Test
    void neitherAStopNorARetryWithItsKeyRepeatsIt() {
        var cancellation = new Cancellation();
        listed.answer("/", _ -> {
            jar.engine().beginStop();
            cancellation.cancel();
        });
        JsonNode arguments = Json.MAPPER.valueToTree(Map.of(
                "language",
                "python",
                "code",
                "import time\ntry:\n exec('''" + fetch(listed) + "''')\nfinally:\n time.sleep(20)"));
        for (var each : List.of(cancellation, new Cancellation())) {
            var call = new ToolCall(Caller.LOCAL, OutputListener.NONE, each);
            assertThatThrownBy(
                            () -> jar.engine().tools().callOnce(ToolNames.CODE_SANDBOX, arguments, call, "key", each))
                    .isInstanceOfSatisfying(
                            BelljarException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.CONFLICT));
        }
        assertThat(listed.asked).hasSize(1);
    }

    @Test
    void aCommandsRecordKeepsWhatItReachedBeforeItsSandboxLostTheNetwork() throws Exception {
        var lasting = jar.engine().lasting();
        var open = new SandboxSpec.Network(true, List.of(), List.of(), false, null);
        var shut = new SandboxSpec.Network(false, List.of(), List.of(), false, null);
        var life = new SandboxSpec.Lifecycle(60, false, false, false, null);
        var info = lasting.create(
                Caller.LOCAL, new SandboxSpec("base", null, Map.of(), Map.of(), null, null, life, open), "");
        listed.answer("/", _ -> lasting.change(Caller.LOCAL, info.id(), spec -> spec.with(shut)));
        var ended = new CountDownLatch(1);
        var listener = new RunningCommand.Listener() {
            @Override
            public void started(RunningCommand command) {}

            @Override
            public void output(Channel channel, byte[] bytes) {}

            @Override
            public void ended(Ending.Exit exit, boolean timedOut) {
                ended.countDown();
            }
        };
        var command = Command.of("python3", "-c", fetch(listed));
        try (var _ =
                lasting.open(info).start(command, User.USER, Optional.empty(), false, Optional.empty(), listener)) {
            assertThat(ended.await(30, TimeUnit.SECONDS)).isTrue();
        }

        var runs = jar.engine().runs();
        String id =
                runs.list(RunFilter.ALL, Optional.empty(), 1).items().getFirst().runId();
        assertThat(runs.show(RunFilter.ALL, id).content().network().reached()).containsExactly(listed.address());
    }

    @Test
    void modelsAndPeopleAreToldOfIt() {
        var tools = jar.engine().tools();
        var agent = Toolset.of(tools, List.of(Toolset.AGENT)).specs(Caller.LOCAL);
        for (var specs : List.of(tools.specs().subList(0, 4), agent.subList(0, 2))) {
            assertThat(specs).allSatisfy(spec -> {
                assertThat(spec.description()).contains("api.example.com").doesNotContain("no network");
                assertThat(spec.hints().openWorld()).isTrue();
                assertThat(spec.hints().readOnly()).isFalse();
            });
        }
        var asked = ToolCall.by(Caller.LOCAL).confirmedBy(proposal -> {
            assertThat(proposal.details().get("network").asText()).contains("api.example.com");
            return Optional.of(Decision.NO);
        });
        assertThatThrownBy(() -> tools.call(ToolNames.SHELL, Json.object().put("command", "true"), asked))
                .hasMessageContaining("denied");
    }

    private List<String> differences(JsonNode record) throws Rejection {
        var keys = KeySet.read(
                new ByteArrayInputStream(Json.bytes(jar.engine().receipts().jwks())));
        var found = new ArrayList<String>();
        ResultCheck.open(SavedResult.read(new ByteArrayInputStream(Json.bytes(record))), keys)
                .compare(found::add);
        return found;
    }

    private static String fetch(Index from) {
        return """
            import http.client, os
            proxy = http.client.HTTPConnection(os.environ["http_proxy"].removeprefix("http://"))
            proxy.request("GET", "%s")
            print(proxy.getresponse().status)
            """.formatted(from.url("/"));
    }

    private static JsonNode predicate(JsonNode result) throws IOException {
        return Json.MAPPER
                .readTree(Base64.getDecoder()
                        .decode(result.at("/attestation/payload").asText()))
                .get("predicate");
    }

    private JsonNode call(String tool, Map<String, ?> arguments) {
        var reply = jar.engine()
                .tools()
                .call(
                        tool,
                        Json.MAPPER.valueToTree(arguments),
                        ToolCall.by(Caller.LOCAL).typed());
        return Json.parse(Json.bytes(reply.toJson()), "The reply");
    }
}
