package dev.belljar.tool.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.approval.Proposal;
import dev.belljar.core.BelljarException;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.core.Text;
import dev.belljar.lasting.ShellSessions;
import dev.belljar.run.Job;
import dev.belljar.run.ProjectWork;
import dev.belljar.run.Runner;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Program;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Attesting;
import dev.belljar.tool.api.CallLimits;
import dev.belljar.tool.api.Confirmable;
import dev.belljar.tool.api.Confirmable.Prepared;
import dev.belljar.tool.api.ImageText;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.SourceText;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.PathSelection;
import dev.belljar.workspace.path.ProjectPath;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** A bash command on the project. */
public final class ShellTool extends ProjectTool implements Confirmable {
    static final String USAGE = """
        Runs a bash command in a fresh sandbox, never on the user's machine. The working directory /work \
        holds the project's files and lasts like a plain folder, moves and removals included; variables and processes \
        last only with a session_id. The changes of a killed command are set aside. Pictures saved come back to you.""";

    private static final Parameter<ProjectPath> DIRECTORY = Parameter.word(
                    "working_directory", "A folder of the project to start in. Leave it out for its root, /work.")
            .map(ProjectPath::parseFolder);

    private static final Parameter<String> SESSION = Parameter.word(
            "session_id",
            "Any name. Calls with it share one shell: its folder, variables and background processes, such as a server"
                    + " started with &. The command " + ShellSessions.CLOSE + " ends it.");

    private final Runner runner;
    private final ShellSessions shells;
    private final CallLimits limits;
    private final Parameter<String> command;
    private final Parameter<Duration> timeout;

    public ShellTool(Runner runner, Projects projects, ShellSessions shells, CallLimits limits) {
        super(projects, ToolNames.SHELL, "Run a shell command on the project's files", REPLACES, ShellReply.class);
        this.runner = runner;
        this.shells = shells;
        this.limits = limits;
        this.command = Parameter.text("command", limits.code(), "One or more lines of bash.")
                .asRequired();
        this.timeout = CodeParameters.timeout(limits.defaultTimeout(), limits.maxTimeout());
    }

    @Override
    public String description(Caller caller) {
        return ImageText.paragraphs(USAGE, new ImageText(runner).shell());
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return Attesting.after(List.of(command, DIRECTORY, SESSION, timeout, CodeParameters.INPUTS));
    }

    @Override
    public Prepared prepare(Arguments arguments, ToolCall call) {
        var project = project(arguments, call);
        var folder = directory(project, arguments);
        var details = ConfirmationDetails.files(projectName(arguments), project, inputs(arguments));
        var session = session(arguments);
        session.ifPresent(id -> details.put("session_id", id));
        if (session.isEmpty() || arguments.find(DIRECTORY).isPresent()) {
            details.put("working_directory", inSandbox(folder));
        }
        details.setAll(ConfirmationDetails.timeout(timeout(arguments)));
        details.setAll(ConfirmationDetails.network(call.access()));
        return new Prepared(
                new Proposal(call.caller(), name(), command(arguments), details, false),
                false,
                _ -> call(project, arguments, call));
    }

    @Override
    public ShellReply call(Project project, Arguments arguments, ToolCall call) {
        var folder = directory(project, arguments);
        var session = session(arguments);
        // A session stays where it is, unless it is told otherwise.
        boolean moves = session.isPresent() ? arguments.find(DIRECTORY).isPresent() : !folder.equals(ProjectPath.ROOT);
        boolean closes = session.isPresent() && command(arguments).strip().equals(ShellSessions.CLOSE);
        String code = closes ? "" : (moves ? enter(folder) : "") + command(arguments);
        var program = new Program(code, "", Optional.empty(), timeout(arguments), limits.output());
        if (session.isPresent()
                && (call.attest() || arguments.find(Attesting.ATTEST).orElse(false))) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "A call with a session_id has no receipt, since it depends on what earlier calls left. Leave one out.");
        }
        var work = new ProjectWork(project, inputs(arguments), PathSelection.NONE);

        var job = new Job(limits.projectProfile(Language.BASH), program, true);
        var result = Attesting.run(
                name(),
                arguments.get(command),
                arguments,
                call,
                order -> session.isPresent()
                        ? shells.call(session.get(), order, program, work, closes, call.listener(), call.cancellation())
                        : runner.run(order.in(inSandbox(folder)), job, work, call.listener(), call.cancellation()));
        return new ShellReply(ExecuteReply.of(result), result.output().orElseThrow());
    }

    /** From arguments that have not been checked yet. */
    public static Optional<String> session(JsonNode given) {
        return session(Arguments.check(List.of(SESSION), Json.object().set(SESSION.name(), given.get(SESSION.name()))));
    }

    /** Models send an empty string for what they do not have. */
    private static Optional<String> session(Arguments arguments) {
        return arguments.find(SESSION).filter(id -> !id.isEmpty());
    }

    private String command(Arguments arguments) {
        return SourceText.tidy(command.name(), Language.BASH, arguments.get(command));
    }

    private Duration timeout(Arguments arguments) {
        return arguments.find(timeout).orElse(limits.defaultTimeout());
    }

    private static String inSandbox(ProjectPath folder) {
        return folder.equals(ProjectPath.ROOT) ? "/work" : "/work/" + folder;
    }

    private static PathSelection inputs(Arguments arguments) {
        return arguments.find(CodeParameters.INPUTS).orElse(PathSelection.ALL);
    }

    private static ProjectPath directory(Project project, Arguments arguments) {
        var folder = project.spelt(arguments.find(DIRECTORY).orElse(ProjectPath.ROOT));
        if (!folder.equals(ProjectPath.ROOT) && !project.hasFolder(folder)) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND,
                    "The working_directory " + Text.quote(folder.toString())
                            + " is not a folder of the project. Nothing was run. To make it, use mkdir -p and cd in the command.");
        }
        return folder;
    }

    /** On the command's first line, so that its line numbers stay. Each byte is escaped, so a name stays a name. */
    private static String enter(ProjectPath folder) {
        String word = "$'"
                + HexFormat.of().withPrefix("\\x").formatHex(inSandbox(folder).getBytes(UTF_8)) + "'";
        return "mkdir -p " + word + " && cd " + word + " || exit; ";
    }
}
