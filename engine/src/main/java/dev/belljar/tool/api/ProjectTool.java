package dev.belljar.tool.api;

import dev.belljar.core.Caller;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A tool that works on one of the caller's projects. The caller comes from the way in, never from an argument. */
public abstract class ProjectTool implements Tool {
    public static final Parameter<ProjectPath> PATH = Parameter.word(
                    "path", "Relative to /work, such as data/sales.csv.")
            .map(ProjectPath::parse)
            .asRequired();

    public static final Parameter<String> CURSOR =
            Parameter.word("cursor", "From an earlier reply, to get the next page.");

    public static final String FOLDER =
            "The default project is a real folder: the user puts inputs there, and finds your outputs.";

    public static final ToolSpec.Hints READS = new ToolSpec.Hints(true, false, true);

    /** Earlier versions remain, but the current content is replaced, and each call adds a version. */
    public static final ToolSpec.Hints REPLACES = new ToolSpec.Hints(false, true, false);

    private static final Parameter<String> PROJECT =
            Parameter.word("project", "Leave it out for the user's usual project.");

    private final Projects projects;
    private final String name;
    private final String title;
    private final ToolSpec.Hints hints;
    private final Class<? extends ToolReply> replyType;

    public ProjectTool(
            Projects projects, String name, String title, ToolSpec.Hints hints, Class<? extends ToolReply> replyType) {
        this.projects = projects;
        this.name = name;
        this.title = title;
        this.hints = hints;
        this.replyType = replyType;
    }

    /** All but {@code project}. */
    public abstract List<Parameter<?>> ownParameters();

    public abstract ToolReply call(Project project, Arguments arguments, ToolCall call) throws IOException;

    @Override
    public final ToolReply call(Arguments arguments, ToolCall call) {
        try {
            return call(project(arguments, call), arguments, call);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final String title() {
        return title;
    }

    @Override
    public final ToolSpec.Hints hints() {
        return hints;
    }

    @Override
    public final List<Parameter<?>> parameters() {
        return Stream.concat(ownParameters().stream(), Stream.of(PROJECT)).toList();
    }

    @Override
    public final Class<? extends ToolReply> replyType() {
        return replyType;
    }

    public final Project project(Arguments arguments, ToolCall call) {
        var project = projects.open(call.caller(), projectName(arguments));
        return call.claim().map(claim -> DraftReplies.keptFor(claim, project)).orElse(project);
    }

    public final boolean hasFolder(Caller caller) {
        return projects.open(caller, Projects.DEFAULT).isFolder();
    }

    public static String projectName(Arguments arguments) {
        return arguments.find(PROJECT).orElse(Projects.DEFAULT);
    }

    /** Models send an empty string for the first page. */
    public static Optional<String> cursor(Arguments arguments) {
        return arguments.find(CURSOR).filter(cursor -> !cursor.isEmpty());
    }

    public static Parameter<Integer> version(String description) {
        return Parameter.integer("version", 1, Integer.MAX_VALUE, description).map(Long::intValue);
    }
}
