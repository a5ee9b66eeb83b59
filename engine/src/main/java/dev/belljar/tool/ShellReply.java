package dev.belljar.tool;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.belljar.core.Doc;

/** The reply of a shell command. */
public record ShellReply(
        @JsonUnwrapped ExecuteReply work,

        @Doc("stdout and stderr together, in order of arrival.")
        String output) implements Reply {
    @Override
    public String modelText() {
        return ModelText.ofShell(output, work.run(), work.filesText());
    }

    @Override
    public Presentation present() {
        return work.present(this);
    }
}
