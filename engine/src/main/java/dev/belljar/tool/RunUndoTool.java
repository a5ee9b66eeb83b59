package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.core.Doc;
import dev.belljar.project.ChangedFile;
import dev.belljar.project.Project;
import dev.belljar.project.Projects;
import dev.belljar.project.Undone;
import java.util.List;

final class RunUndoTool extends ProjectTool {
    private static final Parameter<String> RUN_ID =
            Parameter.word("run_id", "The run to take back. Leave it out for the latest one that changed files.");

    record Undo(
            @Doc("The run that was taken back.") String runId,
            @Doc("The new versions that take it back.") List<ChangedFile> files,

            @Doc("Sentences about anything that the caller should know. Usually empty.")
            List<String> warnings)
            implements Reply {
        @Override
        public String modelText() {
            String changes = files.isEmpty() ? "No file changed." : ModelText.changes(files);
            return ("Undid run_id " + runId + ".\n" + changes + "\n" + ModelText.warnings(warnings)).strip();
        }
    }

    RunUndoTool(Projects projects) {
        super(projects, "run_undo", "Undo a run", REPLACES, Undo.class);
    }

    @Override
    public String description(Caller caller) {
        return """
            Takes back one run: puts back the files that it changed and deletes those that it created, all as new \
            versions. If any of them has changed since, it does nothing and names them; file_version_restore then \
            brings back single files.""";
    }

    @Override
    List<Parameter<?>> ownParameters() {
        return List.of(RUN_ID);
    }

    @Override
    Undo call(Project project, Arguments arguments, Call call) {
        return reply(project.undo(arguments.find(RUN_ID)));
    }

    static Undo reply(Undone undone) {
        return new Undo(undone.runId(), undone.files(), undone.warnings());
    }
}
