package dev.belljar.tool.files;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.belljar.core.Caller;
import dev.belljar.core.Doc;
import dev.belljar.core.Text;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.ModelText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.versions.RunRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

public final class RunListTool extends ProjectTool {
    private static final int PATHS_SHOWN = 10;

    record Runs(
            @Doc("Newest first.") List<RunRecord> runs,

            @Doc("Send it as cursor for the next page; null on the last.") @Nullable
            String nextCursor,

            @JsonIgnore String modelText)
            implements ToolReply {}

    public RunListTool(Projects projects) {
        super(projects, "run_list", "List the project's runs", READS, Runs.class);
    }

    @Override
    public String description(Caller caller) {
        return "Lists the runs on the project, newest first, each with the files that it changed and its run_id for run_undo and run_redo.";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(CURSOR);
    }

    @Override
    public Runs call(Project project, Arguments arguments, ToolCall call) {
        var page = project.runs(cursor(arguments));
        return new Runs(page.items(), page.next().orElse(null), ModelText.page(page, RunListTool::line, "No runs."));
    }

    private static String line(RunRecord run) {
        var shown = run.paths().stream().limit(PATHS_SHOWN).map(Text::quote).toList();
        return "%s: %s, %s, exit code %d, %sfiles changed: %d %s%s"
                .formatted(
                        run.runId(),
                        run.createdAt(),
                        run.language(),
                        run.exitCode(),
                        run.state().map(state -> state + ", ").orElse(""),
                        run.changed(),
                        String.join(", ", shown),
                        run.changed() > shown.size() ? " ..." : "")
                .strip();
    }
}
