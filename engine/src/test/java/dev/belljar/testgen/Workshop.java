package dev.belljar.testgen;

import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.Catalogue;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.code.ExecuteReply;
import dev.belljar.tool.code.GenerateTestsReply;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A real engine, with the calls that the tests of generate_tests make. */
final class Workshop implements AutoCloseable {
    static final String SIGN = """
        def sign(number: int) -> str:
            return "minus" if number < 0 else "plus"
        """;

    private final Jar jar;

    Workshop(Settings settings, Path data) {
        jar = new Jar(settings.with(Options.DATA, data.toString()));
    }

    static Settings toolbox() {
        return Jar.Kind.FORKED.settings().with(Options.IMAGE, Jar.variable("TEST_TOOLBOX"));
    }

    void put(String path, String content) {
        var _ = call(ToolNames.FILE_WRITE, Map.of("path", path, "content", content));
    }

    GeneratedTests generate(String source) {
        return generate(source, Map.of(), ToolCall.by(Caller.LOCAL));
    }

    GeneratedTests generate(String source, Map<String, ?> more) {
        return generate(source, more, ToolCall.by(Caller.LOCAL));
    }

    GeneratedTests generate(String source, Map<String, ?> more, ToolCall call) {
        var arguments = new HashMap<String, Object>(more);
        arguments.put("source_file", source);
        return ((GenerateTestsReply) tools().call(ToolNames.GENERATE_TESTS, Json.MAPPER.valueToTree(arguments), call))
                .made();
    }

    /** The exit code of pytest on those tests, at the project's root. */
    int pytest(String tests) {
        String script = "cat > test_it.py; python3 -m pytest -q -p no:cacheprovider test_it.py; code=$?;"
                + " rm test_it.py; exit $code";
        return ((ExecuteReply) call(ToolNames.CODE_EXECUTE, Map.of("language", "bash", "code", script, "stdin", tests)))
                .run()
                .exitCode();
    }

    ToolReply call(String tool, Map<String, ?> arguments) {
        return tools().call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL));
    }

    String description() {
        return tools().specs().stream()
                .filter(spec -> spec.name().equals(ToolNames.GENERATE_TESTS))
                .findFirst()
                .orElseThrow()
                .description();
    }

    private Catalogue tools() {
        return jar.engine().tools();
    }

    @Override
    public void close() {
        jar.close();
    }
}
