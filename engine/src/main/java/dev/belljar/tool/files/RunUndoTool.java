package dev.belljar.tool.files;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ReplayReply;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.util.List;

public final class RunUndoTool extends ProjectTool {
    private static final Parameter<String> RUN_ID =
            Parameter.word("run_id", "Leave it out for the latest run that changed files.");
    private static final Parameter<Boolean> REDO =
            Parameter.flag("redo", "True applies the changes of a run that was undone or set aside.");

    private final boolean redoes;

    /** @param redoes whether it stands in for run_redo too, in a list that lacks it */
    public RunUndoTool(Projects projects, boolean redoes) {
        super(projects, "run_undo", "Undo a run", REPLACES, ReplayReply.class);
        this.redoes = redoes;
    }

    @Override
    public String description(Caller caller) {
        return """
            Takes back one run: puts back the files that it changed and deletes those that it created, all as new \
            versions. If any of them has changed since, it does nothing and names them; file_version_restore then \
            brings back single files. Use that to undo file_write, file_edit and file_delete too, which are not runs.""";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return redoes ? List.of(RUN_ID, REDO, RunRedoTool.FORCE) : List.of(RUN_ID);
    }

    @Override
    public ReplayReply call(Project project, Arguments arguments, ToolCall call) {
        if (!arguments.find(REDO).orElse(false)) {
            return ReplayReply.of(project.undo(arguments.find(RUN_ID)));
        }
        String runId = arguments
                .find(RUN_ID)
                .orElseThrow(() -> new BelljarException(ErrorCode.INVALID_ARGUMENT, "With redo, run_id is required."));
        return ReplayReply.of(
                project.redo(runId, arguments.find(RunRedoTool.FORCE).orElse(false)));
    }
}
