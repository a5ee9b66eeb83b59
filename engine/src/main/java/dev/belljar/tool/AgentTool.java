package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.Tool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.api.ToolSpec;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** A tool as the short list has it: with only the usual arguments shown, and a text that names no tool outside the list. */
record AgentTool(Tool tool, Function<Caller, String> text) implements Tool {
    private static final Set<String> UNUSUAL = Set.of(
            "project",
            "session_id",
            "persistent",
            "mode",
            "working_directory",
            "attest",
            "nonce",
            "egress",
            "allow_packages",
            "length",
            "include_deleted");

    AgentTool(Tool tool) {
        this(tool, tool::description);
    }

    @Override
    public String name() {
        return tool.name();
    }

    @Override
    public String title() {
        return tool.title();
    }

    @Override
    public String description(Caller caller) {
        return text.apply(caller);
    }

    @Override
    public ToolSpec.Hints hints() {
        return tool.hints();
    }

    @Override
    public List<Parameter<?>> parameters() {
        return tool.parameters();
    }

    @Override
    public boolean shows(Parameter<?> parameter) {
        return tool.shows(parameter) && !UNUSUAL.contains(parameter.name());
    }

    @Override
    public Class<? extends ToolReply> replyType() {
        return tool.replyType();
    }

    @Override
    public ToolReply call(Arguments arguments, ToolCall call) {
        return tool.call(arguments, call);
    }
}
