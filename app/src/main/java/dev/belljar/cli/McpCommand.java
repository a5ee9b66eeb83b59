package dev.belljar.cli;

import dev.belljar.Belljar;
import dev.belljar.config.Settings;
import picocli.CommandLine.Command;

@Command(name = "mcp", description = "Serves the tools over MCP on stdin and stdout.")
final class McpCommand extends EngineCommand {
    @Override
    int run(Belljar belljar, Settings settings) {
        throw new UnsupportedOperationException("This build has no MCP server.");
    }
}
