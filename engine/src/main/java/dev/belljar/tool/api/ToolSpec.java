package dev.belljar.tool.api;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** How a tool presents itself, in MCP, in {@code GET /v1/tools} and in the OpenAPI document. */
public record ToolSpec(
        String name, String title, String description, ObjectNode inputSchema, ObjectNode outputSchema, Hints hints) {
    /** MCP's annotations. */
    public record Hints(boolean readOnly, boolean destructive, boolean idempotent, boolean openWorld) {
        public Hints(boolean readOnly, boolean destructive, boolean idempotent) {
            this(readOnly, destructive, idempotent, false);
        }
    }
}
