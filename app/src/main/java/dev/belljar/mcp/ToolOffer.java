package dev.belljar.mcp;

import dev.belljar.config.McpOptions;
import dev.belljar.config.Settings;
import dev.belljar.tool.Catalogue;
import dev.belljar.tool.Toolset;
import java.util.List;

/**
 * The tools that a client gets, and in what form their results come.
 *
 * @param structured off for hosts, since many show their model the fields in place of the text and pictures
 */
record ToolOffer(Toolset tools, boolean structured) {
    static ToolOffer of(Catalogue catalogue, Settings settings) {
        return new ToolOffer(
                Toolset.of(catalogue, settings.get(McpOptions.TOOLS)),
                settings.get(McpOptions.RESULTS) == McpOptions.Results.STRUCTURED);
    }

    /** For a program that takes its tools from {@code /v1/tools}, as the Java client does. */
    static ToolOffer whole(Catalogue catalogue) {
        return new ToolOffer(Toolset.of(catalogue, List.of(Toolset.ALL)), true);
    }
}
