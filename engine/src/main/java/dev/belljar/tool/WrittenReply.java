package dev.belljar.tool;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.core.Doc;
import dev.belljar.project.ChangedFile;
import dev.belljar.project.Written;
import java.util.List;

/** The one version that a write, a deletion or a restore made. */
public record WrittenReply(
        @JsonUnwrapped ChangedFile file,

        @Doc("Sentences about anything that the caller should know. Usually empty.")
        List<String> warnings)
        implements Reply {
    public static WrittenReply of(Written written) {
        return new WrittenReply(written.file(), written.warnings());
    }

    @Override
    public String modelText() {
        return (ModelText.changes(List.of(file)) + "\n" + ModelText.warnings(warnings)).strip();
    }
}
