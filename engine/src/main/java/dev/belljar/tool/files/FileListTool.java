package dev.belljar.tool.files;

import dev.belljar.core.Caller;
import dev.belljar.core.Text;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileEntry;
import java.util.List;

public final class FileListTool extends ProjectTool {
    private static final Parameter<ProjectPath> UNDER = Parameter.word(
                    "path", "A folder, or one file. Leave it out for the whole project.")
            .map(ProjectPath::parseFolder);
    private static final Parameter<Boolean> DELETED =
            Parameter.flag("include_deleted", "Whether to list deleted files too, which can be restored.");

    public FileListTool(Projects projects) {
        super(projects, ToolNames.FILE_LIST, "List the project's files", READS, FileListReply.class);
    }

    @Override
    public String description(Caller caller) {
        return "Lists the project's files, those in subfolders too, with their sizes and versions."
                + (hasFolder(caller) ? " The default project is a real folder of the user's." : "");
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(UNDER, CURSOR, DELETED);
    }

    @Override
    public FileListReply call(Project project, Arguments arguments, ToolCall call) {
        var page = project.list(
                arguments.find(UNDER).orElse(ProjectPath.ROOT),
                cursor(arguments),
                arguments.find(DELETED).orElse(false));
        return new FileListReply(
                page.items(), page.next().orElse(null), ModelText.page(page, FileListTool::line, "No files."));
    }

    private static String line(FileEntry file) {
        return Text.visible(file.path()) + " (" + ModelText.content(file.deleted(), file.size(), file.linkTarget())
                + (file.version() == 0 ? "" : ", version " + file.version()) + ")";
    }
}
