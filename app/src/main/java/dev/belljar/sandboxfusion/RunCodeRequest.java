package dev.belljar.sandboxfusion;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Json;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.FileTable;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.Schemas;
import dev.belljar.tool.api.TestDataLimits;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * SandboxFusion's request to run code, checked.
 *
 * @param files by their paths in the working directory
 * @param fetch names as the caller wrote them
 * @param notes what the caller should be told of its request
 */
record RunCodeRequest(
        String language,
        String code,
        String stdin,
        Duration compileTimeout,
        Duration runTimeout,
        Optional<ByteSize> memory,
        Map<String, byte[]> files,
        List<String> fetch,
        List<String> notes) {
    /** Reads requests within the operator's limits. */
    static final class Reader {
        private static final Duration USUAL_TIMEOUT = Duration.ofSeconds(10);
        private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(1);
        private static final int MOST_NOTES = 5;

        private static final Parameter<String> LANGUAGE =
                Parameter.word("language", "python, nodejs, bash or cpp.").asRequired();
        private static final Parameter<Map<String, byte[]>> FILES = RunCodeFiles.parameter();
        private static final Parameter<List<String>> FETCH =
                Parameter.words("fetch_files", FileTable.MOST, "Paths of the files to send back.");

        private final Duration usualTimeout;
        private final Parameter<String> code;
        private final Parameter<String> stdin;
        private final Parameter<Duration> compileTimeout;
        private final Parameter<Duration> runTimeout;
        private final Parameter<Optional<ByteSize>> memory;
        private final List<Parameter<?>> all;

        Reader(CallLimits limits, TestDataLimits data) {
            this.usualTimeout = Collections.min(List.of(USUAL_TIMEOUT, limits.maxTimeout()));
            this.code =
                    Parameter.text("code", limits.code(), "The whole program.").asRequired();
            this.stdin = Parameter.text(
                    "stdin",
                    data.stdin(),
                    "The program's standard input. At most " + data.stdin() + ".",
                    "The operator can raise --max-stdin.");
            this.compileTimeout = timeout("compile_timeout", limits, "The compiler's wall-clock limit in seconds.");
            this.runTimeout = timeout("run_timeout", limits, "The program's wall-clock limit in seconds.");
            this.memory = memory(limits);
            this.all = List.of(LANGUAGE, code, stdin, compileTimeout, runTimeout, memory, FILES, FETCH);
        }

        ObjectNode schema() {
            return Schemas.input(all).put("additionalProperties", true);
        }

        /** SandboxFusion ignores a field that it does not know, and so its callers send some. */
        RunCodeRequest read(JsonNode body) {
            var names = all.stream().map(Parameter::name).toList();
            var arguments = Arguments.check(
                    all,
                    body instanceof ObjectNode fields
                            ? Json.object().<ObjectNode>setAll(fields).retain(names)
                            : body);
            return new RunCodeRequest(
                    arguments.get(LANGUAGE),
                    arguments.get(code),
                    arguments.find(stdin).orElse(""),
                    arguments.find(compileTimeout).orElse(usualTimeout),
                    arguments.find(runTimeout).orElse(usualTimeout),
                    arguments.find(memory).flatMap(size -> size),
                    arguments.find(FILES).orElse(Map.of()),
                    arguments.find(FETCH).orElse(List.of()),
                    ignored(body, names).limit(MOST_NOTES).toList());
        }

        private static Stream<String> ignored(JsonNode body, List<String> known) {
            return body.propertyStream()
                    .filter(field -> !known.contains(field.getKey()) && says(field.getValue()))
                    .map(field -> "The field " + Arguments.quote(field.getKey()) + " was ignored.");
        }

        private static boolean says(JsonNode value) {
            return value.isContainerNode() ? !value.isEmpty() : !value.isNull();
        }

        private Parameter<Duration> timeout(String name, CallLimits limits, String description) {
            return Parameter.seconds(name, SHORTEST_TIMEOUT, usualTimeout, limits.maxTimeout(), description);
        }

        private static Parameter<Optional<ByteSize>> memory(CallLimits limits) {
            String name = "memory_limit_MB";
            return Parameter.integer(
                            name,
                            -1,
                            limits.mostMebibytes(),
                            "The program's memory in MiB. -1 and 0 stand for the server's --memory.")
                    .map(mebibytes -> {
                        if (mebibytes > 0 && mebibytes < CallLimits.LEAST_MEBIBYTES) {
                            throw Parameter.invalid(
                                    name, "must be at least " + CallLimits.LEAST_MEBIBYTES + ", which a sandbox needs");
                        }
                        return Optional.of(mebibytes).filter(given -> given > 0).map(ByteSize::mebibytes);
                    });
        }
    }
}
