package dev.belljar.tool.files;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.tool.api.Arguments;
import dev.belljar.tool.api.Parameter;
import dev.belljar.tool.api.ProjectTool;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.WrittenReply;
import dev.belljar.workspace.Project;
import dev.belljar.workspace.Projects;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;

public final class FileWriteTool extends ProjectTool {
    public static final ByteSize MAX_CONTENT = ByteSize.mebibytes(1);

    /** Room for base64 with its line breaks. */
    private static final ByteSize MAX_ENCODED = new ByteSize(2 * MAX_CONTENT.bytes());

    private static final String LARGER = "A file of more than " + MAX_CONTENT
            + " goes by PUT /v1/projects/{project}/files/{path} or `belljar files put`, or is made by code.";

    private static final Parameter<String> CONTENT = Parameter.text(
                    "content", MAX_ENCODED, "At most " + MAX_CONTENT + ".", LARGER)
            .asRequired();
    private static final Parameter<Encoding> ENCODING =
            Parameter.choice("encoding", List.of("utf-8", "base64"), "Default: utf-8.", Encoding::named);

    public FileWriteTool(Projects projects) {
        super(projects, ToolNames.FILE_WRITE, "Write a file", REPLACES, WrittenReply.class);
    }

    @Override
    public String description(Caller caller) {
        return "Creates a file, with its folders, or replaces all of its content. Earlier versions are kept.";
    }

    @Override
    public List<Parameter<?>> ownParameters() {
        return List.of(PATH, CONTENT, ENCODING);
    }

    @Override
    public WrittenReply call(Project project, Arguments arguments, ToolCall call) throws IOException {
        byte[] content = arguments.find(ENCODING).orElse(Encoding.UTF_8).decode(arguments.get(CONTENT));
        if (content.length > MAX_CONTENT.bytes()) {
            throw Parameter.tooLarge("content", content.length + " bytes", MAX_CONTENT, LARGER);
        }
        return WrittenReply.of(project.write(arguments.get(PATH), new ByteArrayInputStream(content)));
    }
}
