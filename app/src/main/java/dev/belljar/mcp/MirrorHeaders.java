package dev.belljar.mcp;

import com.fasterxml.jackson.databind.node.MissingNode;
import io.modelcontextprotocol.modern.server.transport.McpHeaderDecoder;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;

/**
 * The HTTP headers that repeat a request's body. A gateway may route or allow by them, so they must not lie. An absent
 * one is empty, and a repeated one is a list, which equals no single value.
 */
record MirrorHeaders(String revision, String method, String name) {
    static final String RULE =
            "The headers MCP-Protocol-Version, Mcp-Method and, to call a tool or read a resource, Mcp-Name must each"
                    + " be sent once, and repeat what the body says.";

    static MirrorHeaders of(HttpServletRequest request) {
        return new MirrorHeaders(
                header(request, "MCP-Protocol-Version"), header(request, "Mcp-Method"), header(request, "Mcp-Name"));
    }

    boolean repeat(String bodyRevision, RpcRequest request) {
        var named = switch (request.method()) {
            case ToolMethods.CALL -> request.params().path("name");
            case ResourceMethods.READ -> request.params().path("uri");
            default -> MissingNode.getInstance();
        };
        return revision.equals(bodyRevision)
                && method.equals(request.method())
                && (!named.isTextual() || named.asText().equals(McpHeaderDecoder.decodeValue(name)));
    }

    private static String header(HttpServletRequest request, String name) {
        return String.join(", ", Collections.list(request.getHeaders(name)));
    }
}
