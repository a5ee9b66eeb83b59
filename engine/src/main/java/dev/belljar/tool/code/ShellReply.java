package dev.belljar.tool.code;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.core.Doc;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Presentation;
import dev.belljar.tool.api.ToolReply;

/** The reply of a shell command. */
public record ShellReply(
        @JsonUnwrapped ExecuteReply work,

        @Doc("stdout and stderr together, in order of arrival.")
        String output) implements ToolReply {
    @Override
    public String modelText() {
        return ModelText.ofShell(output, work.run(), work.filesText());
    }

    @Override
    public Presentation present() {
        return work.present(this);
    }
}
