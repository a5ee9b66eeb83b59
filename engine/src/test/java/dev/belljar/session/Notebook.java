package dev.belljar.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Caller;
import dev.belljar.core.Json;
import dev.belljar.testing.Jar;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.code.PythonReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.path.ProjectPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** One session of a real engine, and a project of the same name. */
record Notebook(Jar jar, Caller caller, String id) {
    Notebook(Jar jar) {
        this(jar, Caller.LOCAL, UUID.randomUUID().toString());
    }

    /** @param more names and values of further arguments */
    PythonReply run(String code, Object... more) {
        return run(ToolCall.by(caller), code, more);
    }

    PythonReply run(ToolCall call, String code, Object... more) {
        var arguments = new HashMap<String, Object>(Map.of("session_id", id, "code", code));
        for (int at = 0; at < more.length; at += 2) {
            arguments.put((String) more[at], more[at + 1]);
        }
        return (PythonReply) jar.engine().tools().call(ToolNames.PYTHON, Json.MAPPER.valueToTree(arguments), call);
    }

    PythonReply full(String code) {
        return run(code, "mode", "full", "project", id);
    }

    /** The result of a call that must succeed, with the state kept. */
    String eval(String code) {
        var reply = run(code);
        assertThat(reply.error()).isNull();
        assertThat(reply.state()).isEqualTo(State.KEPT);
        return reply.result();
    }

    Project project() {
        return jar.engine().projects().open(caller, id);
    }

    void write(String path, String text) throws IOException {
        project().write(ProjectPath.parse(path), new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)));
    }

    String read(String path) throws IOException {
        try (var file = project().open(ProjectPath.parse(path), Optional.empty())) {
            return new String(Channels.newInputStream(file.content()).readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    static String warnings(PythonReply reply) {
        return String.join("\n", reply.work().run().warnings());
    }
}
