package dev.belljar.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Real sandboxes on a real folder, and a shell on the host beside them. */
public record Shell(Jar jar, Path folder) implements AutoCloseable {
    /** Makes a project so large that its working copy is kept. */
    static final String PAD = "mkdir pad; for n in {1..120}; do echo $n > pad/$n; done";

    public Shell(Path data, Path folder) {
        this(Jar.Kind.FORKED, data, folder);
    }

    Shell(Jar.Kind kind, Path data, Path folder) {
        this(open(kind.settings().with(Options.PROJECT, folder.toString()), data), folder);
    }

    /** On a stored project. */
    static Shell stored(Jar.Kind kind, Path data) {
        return new Shell(open(kind.settings(), data), data);
    }

    private static Jar open(Settings settings, Path data) {
        var jar = new Jar(settings.with(Options.DATA, data.toString())
                .with(Options.CONFIRM, "off")
                .with(Options.POOL, "1"));
        jar.engine().keepPool();
        return jar;
    }

    JsonNode call(String tool, Map<String, ?> arguments) {
        return jar.engine()
                .tools()
                .call(tool, Json.MAPPER.valueToTree(arguments), ToolCall.by(Caller.LOCAL))
                .toJson();
    }

    public JsonNode run(String command) {
        return call("execute_shell_command", Map.of("command", command));
    }

    String print(String command) {
        return run(command).get("stdout").asText().strip();
    }

    JsonNode python(String code) {
        return call(ToolNames.CODE_EXECUTE, Map.of("language", "python", "code", code));
    }

    JsonNode cell(String code) {
        var reply = call(ToolNames.PYTHON, Map.of("mode", "full", "code", code));
        assertThat(reply.get("exit_code").asInt()).as(reply::toString).isZero();
        return reply;
    }

    void undo() {
        call("run_undo", Map.of());
    }

    public String host(String command) throws IOException, InterruptedException {
        var process = new ProcessBuilder("bash", "-e")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (var script = process.outputWriter(UTF_8)) {
            script.write("umask 022; " + command);
        }
        String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(printed).isZero();
        return printed.strip();
    }

    static List<String> warnings(JsonNode reply) {
        return reply.get("warnings").valueStream().map(JsonNode::asText).toList();
    }

    static List<String> paths(JsonNode reply) {
        return reply.get("files").findValuesAsText("path");
    }

    @Override
    public void close() {
        jar.close();
    }
}
