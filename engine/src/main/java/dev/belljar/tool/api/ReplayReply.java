package dev.belljar.tool.api;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.belljar.core.Doc;
import dev.belljar.workspace.ReplayResult;
import dev.belljar.workspace.versions.ChangedFile;
import java.util.List;

/** Of an undo or a redo. */
public record ReplayReply(
        @Doc("The run that was taken back, or applied.") String runId,
        @Doc("The new versions.") List<ChangedFile> files,

        @Doc("Sentences about anything that the caller should know. Usually empty.")
        List<String> warnings,

        @JsonIgnore String modelText)
        implements ToolReply {
    public static ReplayReply of(ReplayResult run) {
        String changes = run.files().isEmpty() ? "No file changed." : ModelText.changes(run.files());
        String text = (run.isRedo() ? "Applied" : "Undid") + " run_id " + run.runId() + ".\n" + changes + "\n"
                + ModelText.warnings(run.warnings());
        return new ReplayReply(run.runId(), run.files(), run.warnings(), text.strip());
    }
}
