package dev.belljar.tool;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.belljar.core.Doc;
import dev.belljar.project.ChangedFile;
import dev.belljar.project.Replayed;
import java.util.List;

/** Of an undo or a redo. */
record ReplayReply(
        @Doc("The run that was taken back, or applied.") String runId,
        @Doc("The new versions.") List<ChangedFile> files,

        @Doc("Sentences about anything that the caller should know. Usually empty.")
        List<String> warnings,

        @JsonIgnore String modelText)
        implements Reply {
    static ReplayReply of(Replayed run) {
        String changes = run.files().isEmpty() ? "No file changed." : ModelText.changes(run.files());
        String text = (run.isRedo() ? "Applied" : "Undid") + " run_id " + run.runId() + ".\n" + changes + "\n"
                + ModelText.warnings(run.warnings());
        return new ReplayReply(run.runId(), run.files(), run.warnings(), text.strip());
    }
}
