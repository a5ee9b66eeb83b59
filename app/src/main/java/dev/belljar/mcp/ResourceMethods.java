package dev.belljar.mcp;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.tool.Catalogue;
import dev.belljar.tool.api.FileAddress;
import dev.belljar.tool.api.ToolCall;
import dev.belljar.tool.api.ToolNames;
import dev.belljar.tool.api.ToolReply;
import dev.belljar.tool.files.Encoding;
import dev.belljar.tool.files.FileListReply;
import dev.belljar.tool.files.FileReadReply;
import dev.belljar.workspace.path.ProjectPath;
import dev.belljar.workspace.versions.FileEntry;
import io.modelcontextprotocol.modern.McpException;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** The caller's project files as resources. They are read through the file tools, so the same rules hold. */
final class ResourceMethods {
    static final String READ = "resources/read";

    private static final String SCHEME = "belljar://";
    private static final String BINARY = "application/octet-stream";

    /** A page ends with the first list of files that takes it to this many. */
    private static final int PAGE = 500;

    /** Only the revisions with a handshake have a code of its own for this. */
    private static final int RESOURCE_NOT_FOUND = -32002;

    private final Catalogue tools;

    ResourceMethods(Catalogue tools) {
        this.tools = tools;
    }

    Map<String, Function<RpcRequest, ObjectNode>> handlers() {
        return Map.of(
                "resources/list",
                refusing(this::list),
                "resources/templates/list",
                _ -> templates(),
                READ,
                refusing(this::read));
    }

    static ObjectNode blob(FileAddress address, String base64) {
        return contents(SCHEME + address.encoded(), address.mimeType().orElse(BINARY))
                .put("blob", base64);
    }

    /** One project at a time. A cursor is a project's name, a slash, and the cursor within that project. */
    private ObjectNode list(RpcRequest request) {
        var names = tools.projectNames(request.peer().caller());
        var result = Json.object();
        var resources = result.putArray("resources");
        String cursor = request.params().path("cursor").asText("");
        List<String> at = cursor.isEmpty() ? List.of(names.getFirst(), "") : List.of(cursor.split("/", 2));
        int index = names.indexOf(at.getFirst());
        if (at.size() < 2 || index < 0) {
            throw McpException.invalidParams("The cursor is not one that this list gave. Start again without it.");
        }
        String within = at.getLast();
        // Many hosts read the first page alone, so small projects share one.
        while (index < names.size() && resources.size() < PAGE) {
            String project = names.get(index);
            var page = (FileListReply) call(
                    request,
                    ToolNames.FILE_LIST,
                    Json.object().put("project", project).put("cursor", within));
            page.files().forEach(file -> resources.add(describe(project, file)));
            within = Objects.requireNonNullElse(page.nextCursor(), "");
            index += within.isEmpty() ? 1 : 0;
        }
        return index < names.size() ? result.put("nextCursor", names.get(index) + "/" + within) : result;
    }

    private static ObjectNode describe(String project, FileEntry file) {
        var address = new FileAddress(project, ProjectPath.parse(file.path()), Optional.empty());
        var resource = Json.object()
                .put("uri", SCHEME + address.encoded())
                .put("name", file.path())
                .put("description", "A file of the project " + project + ".")
                .put("size", file.size());
        address.mimeType().ifPresent(type -> resource.put("mimeType", type));
        return resource;
    }

    private static ObjectNode templates() {
        var result = Json.object();
        result.putArray("resourceTemplates")
                .addObject()
                .put("uriTemplate", SCHEME + "projects/{project}/files/{path}{?version}")
                .put("name", "project-file")
                .put("title", "A project's file")
                .put("description", "A file as it is now, or one of its versions. The usual project is default.");
        return result;
    }

    private ObjectNode read(RpcRequest request) {
        String uri = request.params().path("uri").asText();
        if (!uri.startsWith(SCHEME)) {
            throw new BelljarException(
                    ErrorCode.NOT_FOUND, "A resource's uri is " + SCHEME + "projects/PROJECT/files/PATH.");
        }
        var address = FileAddress.parse(uri.substring(SCHEME.length()));
        var file = (FileReadReply) call(
                request,
                ToolNames.FILE_READ,
                Json.object()
                        .put("project", address.project())
                        .put("path", address.path().toString())
                        .put("version", address.version().orElse(null)));
        // A resource has no way to say that it is a part.
        if (file.nextOffset() != null) {
            throw new BelljarException(
                    ErrorCode.TOO_LARGE,
                    "The file has " + file.size() + " bytes, and a resource at most " + FileReadReply.MAX_BYTES
                            + ". Read it with file_read, or by GET /v1/" + address.encoded());
        }
        var result = Json.object();
        result.putArray("contents")
                .add(
                        file.encoding() == Encoding.UTF_8
                                ? contents(uri, address.mimeType().orElse("text/plain"))
                                        .put("text", file.content())
                                : blob(address, file.content()).put("uri", uri));
        return result;
    }

    private static ObjectNode contents(String uri, String mimeType) {
        return Json.object().put("uri", uri).put("mimeType", mimeType);
    }

    private ToolReply call(RpcRequest request, String tool, ObjectNode arguments) {
        return tools.call(tool, arguments, ToolCall.by(request.peer().caller()));
    }

    private static Function<RpcRequest, ObjectNode> refusing(Function<RpcRequest, ObjectNode> handler) {
        return request -> {
            try {
                return handler.apply(request);
            } catch (BelljarException e) {
                boolean handshake = request.meta(StatelessProtocol.VERSION_KEY).isMissingNode();
                int code = e.code().httpStatus() >= 500
                        ? ErrorCodes.INTERNAL_ERROR
                        : e.code() == ErrorCode.NOT_FOUND && handshake ? RESOURCE_NOT_FOUND : ErrorCodes.INVALID_PARAMS;
                var data = e.toJson();
                if (request.params().path("uri").isTextual()) {
                    data.set("uri", request.params().path("uri"));
                }
                throw new McpException(code, e.getMessage(), data);
            }
        };
    }
}
