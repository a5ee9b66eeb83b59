package dev.belljar.tool;

import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.project.Project;
import dev.belljar.project.Projects;
import java.util.List;

final class RunUndoTool extends ProjectTool {
    private static final Parameter<String> RUN_ID =
            Parameter.word("run_id", "Leave it out for the latest run that changed files.");
    private static final Parameter<Boolean> REDO =
            Parameter.flag("redo", "True applies the changes of a run that was undone or set aside.");

    private final boolean redoes;

    /** @param redoes whether it stands in for run_redo too, in a list that lacks it */
    RunUndoTool(Projects projects, boolean redoes) {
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
    List<Parameter<?>> ownParameters() {
        return redoes ? List.of(RUN_ID, REDO, RunRedoTool.FORCE) : List.of(RUN_ID);
    }

    @Override
    ReplayReply call(Project project, Arguments arguments, Call call) {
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
