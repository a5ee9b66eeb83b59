package dev.belljar.tool;

import dev.belljar.core.Caller;
import dev.belljar.project.Project;
import dev.belljar.project.ProjectPath;
import dev.belljar.project.Projects;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A tool that works on one of the caller's projects. The caller comes from the way in, never from an argument. */
abstract class ProjectTool implements Tool {
    static final Parameter<ProjectPath> PATH = Parameter.word("path", "Relative to /work, such as data/sales.csv.")
            .map(ProjectPath::parse)
            .asRequired();

    static final Parameter<String> CURSOR = Parameter.word("cursor", "From an earlier reply, to get the next page.");

    static final String FOLDER =
            "The default project is a real folder: the user puts inputs there, and finds your outputs.";

    static final ToolSpec.Hints READS = new ToolSpec.Hints(true, false, true);

    /** Earlier versions remain, but the current content is replaced, and each call adds a version. */
    static final ToolSpec.Hints REPLACES = new ToolSpec.Hints(false, true, false);

    private static final Parameter<String> PROJECT =
            Parameter.word("project", "Leave it out for the user's usual project.");

    private final Projects projects;
    private final String name;
    private final String title;
    private final ToolSpec.Hints hints;
    private final Class<? extends Reply> replyType;

    ProjectTool(Projects projects, String name, String title, ToolSpec.Hints hints, Class<? extends Reply> replyType) {
        this.projects = projects;
        this.name = name;
        this.title = title;
        this.hints = hints;
        this.replyType = replyType;
    }

    /** All but {@code project}. */
    abstract List<Parameter<?>> ownParameters();

    abstract Reply call(Project project, Arguments arguments, Call call) throws IOException;

    @Override
    public final Reply call(Arguments arguments, Call call) {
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
    public final Class<? extends Reply> replyType() {
        return replyType;
    }

    final Project project(Arguments arguments, Call call) {
        var project = projects.open(call.caller(), projectName(arguments));
        return call.claim().map(claim -> Drafts.keptFor(claim, project)).orElse(project);
    }

    final boolean hasFolder(Caller caller) {
        return projects.open(caller, Projects.DEFAULT).isFolder();
    }

    static String projectName(Arguments arguments) {
        return arguments.find(PROJECT).orElse(Projects.DEFAULT);
    }

    /** Models send an empty string for the first page. */
    static Optional<String> cursor(Arguments arguments) {
        return arguments.find(CURSOR).filter(cursor -> !cursor.isEmpty());
    }

    static Parameter<Integer> version(String description) {
        return Parameter.integer("version", 1, Integer.MAX_VALUE, description).map(Long::intValue);
    }
}
