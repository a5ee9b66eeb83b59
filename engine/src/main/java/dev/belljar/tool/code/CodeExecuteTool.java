package dev.belljar.tool.code;

import dev.belljar.core.Caller;
import dev.belljar.run.Job;
import dev.belljar.run.ProjectWork;
import dev.belljar.run.Runner;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Attesting;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.ImageText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectLimits;
import java.util.List;
import java.util.stream.Stream;

/** One run whose working directory is the project. */
public final class CodeExecuteTool extends ProjectTool {
    /** Terse, since some hosts cut a description at 2,048 characters, and the image's paragraph takes half. */
    private static final String USAGE = """
        Runs JavaScript (Node.js), Python or Bash in a fresh sandbox. The working directory /work (or /mnt/data) holds the \
        project's files and lasts like a plain folder, moves and removals included; nothing else does. Editing in place \
        is safe: run_undo takes a run back. The changes of a killed run are set aside.
        Prefer one-liners. Probe before relying on a tool (`command -v X`). Create folders before \
        writing (`mkdir -p out`). Pictures saved or shown come back to you.""";

    private static final Parameter<PathSelection> OUTPUTS = CodeParameters.files(
            "output_files",
            "Paths that should exist afterwards. A missing one gets a warning. Other files are saved too.");

    private final Runner runner;
    private final CallLimits limits;
    private final ProjectLimits projectLimits;
    private final CodeParameters code;

    public CodeExecuteTool(Runner runner, Projects projects, CallLimits limits) {
        super(projects, ToolNames.CODE_EXECUTE, "Run code on the project's files", REPLACES, ExecuteReply.class);
        this.runner = runner;
        this.limits = limits;
        this.projectLimits = projects.limits();
        this.code = CodeParameters.inProject(limits);
    }

    @Override
    public String description(Caller caller) {
        return ImageText.paragraphs(
                USAGE, hasFolder(caller) ? FOLDER : "", media(), bounds(), new ImageText(runner).all());
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return Attesting.after(Stream.concat(code.all().stream(), Stream.of(CodeParameters.INPUTS, OUTPUTS))
                .toList());
    }

    @Override
    public ExecuteReply call(Project project, Arguments arguments, ToolCall call) {
        var job = new Job(limits.projectProfile(code.language(arguments)), code.program(arguments, call));
        var work = new ProjectWork(
                project,
                arguments.find(CodeParameters.INPUTS).orElse(PathSelection.ALL),
                arguments.find(OUTPUTS).orElse(PathSelection.NONE));
        return ExecuteReply.of(Attesting.run(
                name(),
                code.code(arguments),
                arguments,
                call,
                order -> runner.run(order, job, work, call.listener(), call.cancellation())));
    }

    private String media() {
        return limits.mediaTools().isEmpty()
                ? "Composing music, sound or speech is not this tool's job."
                : "Composing music, sound or speech is not this tool's job: use "
                        + String.join(", ", limits.mediaTools()) + " for that.";
    }

    private String bounds() {
        return "Limits: %s of memory, %s a file.".formatted(limits.project().memory(), projectLimits.fileSize());
    }
}
