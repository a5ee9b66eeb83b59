package dev.belljar.tool.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.core.Doc;
import dev.belljar.workspace.WriteResult;
import dev.belljar.workspace.versions.ChangedFile;
import java.util.List;

/** The one version that a write, a deletion or a restore made. */
public record WrittenReply(
        @JsonUnwrapped ChangedFile file,

        @Doc("Sentences about anything that the caller should know. Usually empty.")
        List<String> warnings)
        implements ToolReply {
    public static WrittenReply of(WriteResult written) {
        return new WrittenReply(written.file(), written.warnings());
    }

    @Override
    public String modelText() {
        return (ModelText.changes(List.of(file)) + "\n" + ModelText.warnings(warnings)).strip();
    }
}
