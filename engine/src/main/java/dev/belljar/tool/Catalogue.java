package dev.belljar.tool;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.ErrorCode;
import dev.belljar.project.Projects;
import dev.belljar.run.Runner;
import java.util.List;

/** The tools, with the one validation that every way in shares. Safe for use by many threads, virtual ones too. */
public final class Catalogue {
    public static final String CODE_SANDBOX = "iliad_code_sandbox";

    private final List<Tool> tools;
    private final CallLimits limits;

    public Catalogue(Runner runner, Projects projects, CallLimits limits) {
        this.tools = List.of(new CodeSandboxTool(runner, limits));
        this.limits = limits;
    }

    public List<String> names() {
        return tools.stream().map(Tool::name).toList();
    }

    /** Describes the tools as they are now: the texts change when a back end becomes usable. */
    public List<ToolSpec> specs() {
        return tools.stream()
                .map(tool -> new ToolSpec(
                        tool.name(),
                        tool.title(),
                        tool.description(),
                        Schemas.input(tool.parameters()),
                        Schemas.output(tool.replyType()),
                        tool.hints()))
                .toList();
    }

    /** A bound for a whole request that no valid call exceeds, however its strings are escaped. */
    public ByteSize maxRequestSize() {
        int longestEscape = 6;
        long texts = limits.code().bytes() + limits.stdin().bytes();
        return new ByteSize(longestEscape * texts + ByteSize.kibibytes(512).bytes());
    }

    /**
     * Checks the arguments and calls the tool, blocking until it is done.
     *
     * @throws BelljarException if the call is refused or Belljar fails; send its {@code toJson()} to the caller
     */
    public Reply call(String name, JsonNode arguments, Call call) {
        var tool = tools.stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new BelljarException(
                        ErrorCode.NOT_FOUND,
                        "There is no tool " + Arguments.quote(name) + ". The tools are: " + String.join(", ", names())
                                + "."));
        return tool.call(Arguments.check(tool.parameters(), arguments), call);
    }
}
