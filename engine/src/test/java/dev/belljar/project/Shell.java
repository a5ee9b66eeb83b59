package dev.belljar.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.Call;
import dev.belljar.tool.Catalogue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Real sandboxes on a real folder, and a shell on the host beside them. */
record Shell(Jar jar, Path folder) implements AutoCloseable {
    Shell(Path data, Path folder) {
        this(
                new Jar(Jar.Kind.FORKED
                        .settings()
                        .with(Options.DATA, data.toString())
                        .with(Options.PROJECT, folder.toString())
                        .with(Options.CONFIRM, "off")),
                folder);
    }

    JsonNode call(String tool, Map<String, ?> arguments) {
        return jar.engine()
                .tools()
                .call(tool, Json.MAPPER.valueToTree(arguments), Call.by(Caller.LOCAL))
                .toJson();
    }

    JsonNode run(String command) {
        return call("execute_shell_command", Map.of("command", command));
    }

    JsonNode python(String code) {
        return call(Catalogue.CODE_EXECUTE, Map.of("language", "python", "code", code));
    }

    JsonNode cell(String code) {
        var reply = call(Catalogue.PYTHON, Map.of("mode", "full", "code", code));
        assertThat(reply.get("exit_code").asInt()).as(reply::toString).isZero();
        return reply;
    }

    void undo() {
        call("run_undo", Map.of());
    }

    String host(String command) throws IOException, InterruptedException {
        var process = new ProcessBuilder("bash", "-ec", "umask 022; " + command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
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
