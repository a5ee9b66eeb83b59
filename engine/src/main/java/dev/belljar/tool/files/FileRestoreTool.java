package dev.belljar.tool.files;

import dev.belljar.core.Caller;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.util.List;

public final class FileRestoreTool extends ProjectTool {
    private static final Parameter<Integer> VERSION =
            version("The version to bring back, from file_versions.").asRequired();

    public FileRestoreTool(Projects projects) {
        super(projects, "file_version_restore", "Restore a version of a file", REPLACES, WrittenReply.class);
    }

    @Override
    public String description(Caller caller) {
        return """
            Brings back an earlier version of a file, even of a deleted one. The old content becomes a new version, so \
            nothing is lost.""";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(PATH, VERSION);
    }

    @Override
    public WrittenReply call(Project project, Arguments arguments, ToolCall call) {
        return WrittenReply.of(project.restore(arguments.get(PATH), arguments.get(VERSION)));
    }
}
