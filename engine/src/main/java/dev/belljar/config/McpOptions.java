package dev.belljar.config;

import java.util.List;

/** What MCP offers a model. */
public final class McpOptions {
    public enum Results {
        TEXT,
        STRUCTURED
    }

    public static final Setting<List<String>> TOOLS = Options.list(
                    "tools",
                    "NAMES",
                    "The tools that MCP offers: all, a list of names, or agent, a short list for models.",
                    "[a-z_]+",
                    "all, agent, or names of tools")
            .orElse("all");
    public static final Setting<Results> RESULTS = Setting.choice(
                    "mcp-results",
                    Results.class,
                    "structured adds output schemas and structuredContent, which are for programs, not models.")
            .orElse("text");

    static final List<Setting<?>> ALL = List.of(TOOLS, RESULTS);

    private McpOptions() {}
}
