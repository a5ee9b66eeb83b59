package dev.belljar.tool.files;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.belljar.core.Caller;
import dev.belljar.core.Doc;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.versions.FileVersion;
import java.util.List;
import org.jspecify.annotations.Nullable;

public final class FileVersionsTool extends ProjectTool {
    record Versions(
            @Doc("Relative to the project.") String path,
            @Doc("Oldest first.") List<FileVersion> versions,

            @Doc("Send it as cursor for the next page; null on the last.") @Nullable
            String nextCursor,

            @JsonIgnore String modelText)
            implements ToolReply {}

    public FileVersionsTool(Projects projects) {
        super(projects, "file_versions", "List a file's versions", READS, Versions.class);
    }

    @Override
    public String description(Caller caller) {
        return """
            Lists the versions of one file, oldest first, each with its time and the run that made it. file_read reads \
            one, and file_version_restore brings one back.""";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(PATH, CURSOR);
    }

    @Override
    public Versions call(Project project, Arguments arguments, ToolCall call) {
        var path = arguments.get(PATH);
        var page = project.versions(path, cursor(arguments));
        return new Versions(
                path.toString(),
                page.items(),
                page.next().orElse(null),
                ModelText.page(page, FileVersionsTool::line, "No more versions."));
    }

    private static String line(FileVersion version) {
        return "version " + version.version() + ": "
                + ModelText.content(version.deleted(), version.size(), version.linkTarget()) + ", "
                + version.createdAt() + (version.runId() == null ? "" : ", run_id " + version.runId());
    }
}
