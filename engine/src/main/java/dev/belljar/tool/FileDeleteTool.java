package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.project.Project;
import dev.belljar.project.Projects;
import java.util.List;

final class FileDeleteTool extends ProjectTool {
    FileDeleteTool(Projects projects) {
        // A second call is refused, and changes nothing.
        super(projects, "file_delete", "Delete a file", new ToolSpec.Hints(false, true, true), WrittenReply.class);
    }

    @Override
    public String description(Caller caller) {
        return "Deletes one file from the project. Its versions stay, and file_version_restore brings one back.";
    }

    @Override
    List<Parameter<?>> ownParameters() {
        return List.of(PATH);
    }

    @Override
    WrittenReply call(Project project, Arguments arguments, Call call) {
        return WrittenReply.of(project.delete(arguments.get(PATH)));
    }
}
