package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.project.Project;
import dev.belljar.project.ProjectLimits;
import dev.belljar.project.Projects;
import dev.belljar.project.Selection;
import dev.belljar.run.Job;
import dev.belljar.run.ProjectWork;
import dev.belljar.run.Runner;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One run whose working directory is the project. */
final class CodeExecuteTool extends ProjectTool {
    private static final int MAX_PATHS = 10_000;

    private static final String USAGE = """
        Runs JavaScript (Node.js), Python or Bash in a fresh sandbox that holds the project's files: data/foo.csv is at \
        /work/data/foo.csv, and /work is the working directory. Each file that the code creates or changes there is \
        saved to the project, whatever the exit code, but not after a timeout. Editing in place is safe: every change \
        is a new version, and run_undo takes a run back. Removing a file leaves the project's copy; use file_delete.
        Prefer one-liners. Probe before relying on a tool (`command -v X`, `python3 -c "import X"`), as there is no \
        network to install from. Create folders before writing into them (`mkdir -p out`). Pictures that the code saves \
        or shows come back to you. In a large project, name what you need in `input_files`.""";
    private static final String STORED =
            "Belljar stores the project: it has what was uploaded or written to it, and file_list shows that.";
    private static final String FOLDER = """
        The default project is a real folder of the user's: files that they put there are your inputs, and your outputs \
        appear there. .git is never there, and .env*, node_modules and .venv only when named in `input_files`.""";

    private static final Parameter<Selection> INPUTS = Parameter.words(
                    "input_files",
                    MAX_PATHS,
                    "The paths, folders or globs to put in /work. Leave it out for the whole project; [] is nothing.")
            .map(Selection::of);
    private static final Parameter<Selection> OUTPUTS = Parameter.words(
                    "output_files",
                    MAX_PATHS,
                    "Paths that should exist afterwards. A missing one gets a warning. Other files are saved too.")
            .map(Selection::of);

    private final Runner runner;
    private final CallLimits limits;
    private final ProjectLimits projectLimits;
    private final CodeParameters code;

    CodeExecuteTool(Runner runner, Projects projects, CallLimits limits) {
        super(projects, Catalogue.CODE_EXECUTE, "Run code on the project's files", REPLACES, ExecuteReply.class);
        this.runner = runner;
        this.limits = limits;
        this.projectLimits = projects.limits();
        this.code = CodeParameters.inProject(limits);
    }

    @Override
    public String description(Caller caller) {
        return Stream.of(USAGE, hasFolder(caller) ? FOLDER : STORED, media(), bounds(), image())
                .filter(paragraph -> !paragraph.isEmpty())
                .collect(Collectors.joining("\n"));
    }

    @Override
    List<Parameter<?>> ownParameters() {
        return Stream.concat(code.all().stream(), Stream.of(INPUTS, OUTPUTS)).toList();
    }

    @Override
    ExecuteReply call(Project project, Arguments arguments, Call call) {
        var job = new Job(limits.projectProfile(code.language(arguments)), code.program(arguments, call));
        var work = new ProjectWork(
                project,
                arguments.find(INPUTS).orElse(Selection.ALL),
                arguments.find(OUTPUTS).orElse(Selection.NONE));
        return ExecuteReply.of(runner.run(job, work, call.listener(), call.cancellation()));
    }

    private String media() {
        return limits.mediaTools().isEmpty()
                ? "Composing music, sound or speech is not this tool's job."
                : "Composing music, sound or speech is not this tool's job: use "
                        + String.join(", ", limits.mediaTools()) + " for that.";
    }

    private String bounds() {
        return "Limits: %d s unless `timeout` says otherwise, %s of memory, %s of each output, %s for one saved file."
                .formatted(
                        limits.defaultTimeout().toSeconds(),
                        limits.project().memory(),
                        limits.output(),
                        projectLimits.fileSize());
    }

    private String image() {
        return runner.inventory().map(ImageText::of).orElse("");
    }
}
