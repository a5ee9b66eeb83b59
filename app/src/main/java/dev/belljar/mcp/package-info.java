/**
 * MCP on stdio and streamable HTTP: a thin adapter over the tool catalogue. A transport hands each message to the
 * {@code Dispatcher}, an era frames it, and {@code ToolMethods} answers it in the same way for every revision.
 */
@NullMarked
package dev.belljar.mcp;

import org.jspecify.annotations.NullMarked;
