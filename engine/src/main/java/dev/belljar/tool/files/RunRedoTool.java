package dev.belljar.tool.files;

import dev.belljar.core.Caller;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ReplayReply;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.util.List;

public final class RunRedoTool extends ProjectTool {
    private static final Parameter<String> RUN_ID =
            Parameter.word("run_id", "The run whose changes to apply.").asRequired();
    static final Parameter<Boolean> FORCE =
            Parameter.flag("force", "Whether to redo it even over files that have changed since.");

    public RunRedoTool(Projects projects) {
        super(projects, "run_redo", "Apply a run's changes", REPLACES, ReplayReply.class);
    }

    @Override
    public String description(Caller caller) {
        return """
            Applies the changes of a run that was undone or set aside, as new versions. No code runs. If any of its files \
            has changed since, it does nothing and names them.""";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(RUN_ID, FORCE);
    }

    @Override
    public ReplayReply call(Project project, Arguments arguments, ToolCall call) {
        return ReplayReply.of(
                project.redo(arguments.get(RUN_ID), arguments.find(FORCE).orElse(false)));
    }
}
