package dev.belljar.tool.files;

import dev.belljar.core.Caller;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolSpec;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.util.List;

public final class FileDeleteTool extends ProjectTool {
    public FileDeleteTool(Projects projects) {
        // A second call is refused, and changes nothing.
        super(projects, "file_delete", "Delete a file", new ToolSpec.Hints(false, true, true), WrittenReply.class);
    }

    @Override
    public String description(Caller caller) {
        return "Deletes one file from the project. Its versions stay, and file_version_restore brings one back.";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(PATH);
    }

    @Override
    public WrittenReply call(Project project, Arguments arguments, ToolCall call) {
        return WrittenReply.of(project.delete(arguments.get(PATH)));
    }
}
