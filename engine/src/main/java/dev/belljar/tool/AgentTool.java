package dev.belljar.tool;

import dev.belljar.core.Caller;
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
    public Class<? extends Reply> replyType() {
        return tool.replyType();
    }

    @Override
    public Reply call(Arguments arguments, Call call) {
        return tool.call(arguments, call);
    }
}
