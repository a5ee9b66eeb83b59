package dev.belljar.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;

/** Kills what an engine's sandboxes depend on while it has one of each kind at work. It must admit three at once. */
public record Mishaps(Jar jar) {
    private static final String WAIT = "print('begun', flush=True)\nimport time; time.sleep(60)";
    private static final String WRITE = "open('half.txt', 'w').write('x')\n";

    /** Each call must get a retryable error, and leave no file. */
    public void strike(Runnable kill) throws InterruptedException {
        assertThat(cell("x = 1; x").path("result").asText()).isEqualTo("1");
        var begun = new CountDownLatch(3);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var failures = Map.of(
                            ToolNames.CODE_SANDBOX, Map.of("language", "python", "code", WAIT, "timeout", 60),
                            ToolNames.CODE_EXECUTE, Map.of("language", "python", "code", WRITE + WAIT, "timeout", 60),
                            ToolNames.PYTHON, Map.of("mode", "full", "code", WRITE + WAIT, "timeout", 60))
                    .entrySet()
                    .stream()
                    .map(each ->
                            CompletableFuture.supplyAsync(() -> fail(each.getKey(), each.getValue(), begun), threads))
                    .toList();
            begun.await();
            kill.run();
            assertThat(failures.stream().map(CompletableFuture::join)).allSatisfy(failure -> {
                assertThat(failure.code().retryable()).as(failure.getMessage()).isTrue();
                assertThat(failure.getMessage()).contains("no result").doesNotContain("null");
            });
        }
        assertThat(call(ToolNames.FILE_LIST, Map.of()).path("files")).isEmpty();
    }

    /** The very first call of each kind must pass, and the session must know what it has lost. */
    public void assertServing() {
        for (String tool : List.of(ToolNames.CODE_SANDBOX, ToolNames.CODE_EXECUTE)) {
            assertThat(call(tool, Map.of("language", "python", "code", "print(6 * 7)"))
                            .path("stdout")
                            .asText())
                    .isEqualTo("42\n");
        }
        var reply = cell("import os; ('x' in dir(), os.listdir())");
        assertThat(reply.path("result").asText()).isEqualTo("(False, [])");
        assertThat(reply.path("warnings").toString()).contains("sandbox");
        assertThat(jar.engine().health()).isNotNull();
    }

    private JsonNode cell(String code) {
        return call(ToolNames.PYTHON, Map.of("mode", "full", "code", code));
    }

    private JsonNode call(String tool, Map<String, ?> arguments) {
        return jar.engine()
                .tools()
                .call(
                        tool,
                        Json.MAPPER.valueToTree(arguments),
                        ToolCall.by(Caller.LOCAL).typed())
                .toJson();
    }

    private BelljarException fail(String tool, Map<String, ?> arguments, CountDownLatch begun) {
        var counted = new AtomicBoolean();
        Runnable count = () -> {
            if (!counted.getAndSet(true)) {
                begun.countDown();
            }
        };
        var call = new ToolCall(Caller.LOCAL, (_, _) -> count.run(), new Cancellation()).typed();
        try {
            return catchThrowableOfType(
                    BelljarException.class,
                    () -> jar.engine().tools().call(tool, Json.MAPPER.valueToTree(arguments), call));
        } finally {
            count.run();
        }
    }
}
