package dev.belljar.tool.files;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import dev.belljar.workspace.path.ProjectPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Replaces text in a file. If another write gets in between the read and the commit, the edit is made again on it. */
public final class FileEditTool extends ProjectTool {
    private static final int MAX_ATTEMPTS = 100;

    /** Both texts together fit in a request that has room for one file. */
    private static final ByteSize MAX_TEXT = new ByteSize(FileWriteTool.MAX_CONTENT.bytes() / 2);

    private static final Parameter<String> OLD = text("old", "The exact text to replace, with its indentation.");
    private static final Parameter<String> NEW = text("new", "What to put in its place.");
    private static final Parameter<Boolean> ALL = Parameter.flag("replace_all", "Replace every occurrence.");

    public FileEditTool(Projects projects) {
        super(projects, ToolNames.FILE_EDIT, "Edit a file", REPLACES, WrittenReply.class);
    }

    @Override
    public String description(Caller caller) {
        return """
            Replaces `old` with `new` in a text file. `old` must occur once, unless `replace_all` is set. The file \
            keeps its line ends.""";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(PATH, OLD, NEW, ALL);
    }

    @Override
    public WrittenReply call(Project project, Arguments arguments, ToolCall call) throws IOException {
        var path = arguments.get(PATH);
        var edit = new TextEdit(
                arguments.get(OLD), arguments.get(NEW), arguments.find(ALL).orElse(false));
        var before = read(project, path);
        for (int attempt = 1; ; attempt++) {
            var edited = new ByteArrayInputStream(edit.apply(path, before.bytes()));
            try {
                return WrittenReply.of(project.replace(path, before.sha256(), edited));
            } catch (BelljarException e) {
                if (e.code() != ErrorCode.CONFLICT || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
                var now = read(project, path);
                if (now.version() == before.version()) {
                    throw e;
                }
                before = now;
            }
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Snapshot(int version, String sha256, byte[] bytes) {}

    private static Snapshot read(Project project, ProjectPath path) throws IOException {
        try (var open = project.open(path, Optional.empty())) {
            var file = open.file();
            TextEdit.requireWithinLimit(path, file.size());
            return new Snapshot(
                    file.version(),
                    Objects.requireNonNullElse(file.sha256(), ""),
                    Channels.newInputStream(open.content()).readNBytes((int) file.size()));
        }
    }

    private static Parameter<String> text(String name, String description) {
        return Parameter.text(name, MAX_TEXT, description, "Make several smaller edits.")
                .asRequired();
    }
}
