package dev.belljar.mcp;

import dev.belljar.core.Caller;
import dev.belljar.core.Cancellation;
import dev.belljar.tool.Catalogue;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** MCP over streamable HTTP. */
public final class McpEndpoint implements AutoCloseable {
    public McpEndpoint(Catalogue tools) {}

    /**
     * Answers one POST, GET or DELETE, and returns when the response is complete. The server has already checked the
     * key, Host and Origin, and has read the body within its bounds.
     *
     * @param disconnected is cancelled when the client goes away
     */
    public void handle(
            HttpServletRequest request, byte[] body, Caller caller, Cancellation disconnected, HttpServletResponse response)
            throws IOException {
        response.setStatus(HttpServletResponse.SC_NOT_IMPLEMENTED);
    }

    @Override
    public void close() {}
}
