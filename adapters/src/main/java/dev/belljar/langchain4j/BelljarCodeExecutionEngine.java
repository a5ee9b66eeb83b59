package dev.belljar.langchain4j;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.client.BelljarClient;
import dev.belljar.client.Language;
import dev.belljar.client.ModelTools;
import dev.langchain4j.code.CodeExecutionEngine;
import java.time.Duration;
import java.util.Objects;

/**
 * Runs each program in a fresh sandbox. It answers with the text that MCP gives a model: the output and the exit code, or
 * a refusal. So the code must print its answer. Immutable: each option returns a changed copy.
 */
public final class BelljarCodeExecutionEngine implements CodeExecutionEngine {
    private final ModelTools tools;
    private final ObjectNode arguments;

    private BelljarCodeExecutionEngine(ModelTools tools, ObjectNode arguments) {
        this.tools = tools;
        this.arguments = arguments;
    }

    /** With no files, and the server's usual time limit. Pass a client from {@code forUser} to run as that user. */
    public static BelljarCodeExecutionEngine of(BelljarClient client, Language language) {
        return new BelljarCodeExecutionEngine(
                ModelTools.of(client), JsonNodeFactory.instance.objectNode().put("language", language.name()));
    }

    /** Runs among this project's files. What the code changes there becomes versions. */
    public BelljarCodeExecutionEngine withProject(String name) {
        return new BelljarCodeExecutionEngine(
                tools, arguments.deepCopy().put("project", Objects.requireNonNull(name, "name")));
    }

    /** The wall-clock limit of each run. */
    public BelljarCodeExecutionEngine withTimeout(Duration timeout) {
        return new BelljarCodeExecutionEngine(tools, arguments.deepCopy().put("timeout", timeout.toMillis() / 1000.0));
    }

    @Override
    public String execute(String code) {
        String tool = arguments.has("project") ? "code_execute" : "iliad_code_sandbox";
        return tools.call(tool, arguments.deepCopy().put("code", code).toString())
                .textAlone();
    }
}
