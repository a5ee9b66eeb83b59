package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.project.Project;
import dev.belljar.project.Projects;
import java.util.List;

final class FileRestoreTool extends ProjectTool {
    private static final Parameter<Integer> VERSION =
            version("The version to bring back, from file_versions.").asRequired();

    FileRestoreTool(Projects projects) {
        super(projects, "file_version_restore", "Restore a version of a file", REPLACES, WrittenReply.class);
    }

    @Override
    public String description(Caller caller) {
        return """
            Brings back an earlier version of a file, even of a deleted one. The old content becomes a new version, so \
            nothing is lost.""";
    }

    @Override
    List<Parameter<?>> ownParameters() {
        return List.of(PATH, VERSION);
    }

    @Override
    WrittenReply call(Project project, Arguments arguments, Call call) {
        return WrittenReply.of(project.restore(arguments.get(PATH), arguments.get(VERSION)));
    }
}
