package dev.belljar.cli.serve;

import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Locale;
import java.util.Optional;

/** A program that starts MCP servers, and how it is told of one. */
enum McpHost {
    CLAUDE_DESKTOP(
            "Claude Desktop",
            "claude_desktop_config.json (Settings, Developer, Edit Config)",
            Form.MCP_SERVERS,
            Asks.BY_ITSELF),
    CLAUDE_CODE("Claude Code", ".mcp.json in a project's root", Form.TYPED_MCP_SERVERS, Asks.BY_ITSELF),
    CURSOR("Cursor", "~/.cursor/mcp.json, or a project's .cursor/mcp.json", Form.TYPED_MCP_SERVERS, Asks.BY_ITSELF),
    VSCODE("VS Code", "your profile's mcp.json, or a workspace's .vscode/mcp.json", Form.SERVERS, Asks.BY_ITSELF),
    CODEX("Codex", "~/.codex/config.toml", Form.TOML, Asks.NOT_SURELY),
    GEMINI("Gemini CLI", "~/.gemini/settings.json", Form.MCP_SERVERS, Asks.BY_ITSELF),
    WINDSURF("Windsurf", "~/.codeium/windsurf/mcp_config.json", Form.MCP_SERVERS, Asks.NOT_SURELY),
    ZED("Zed", "~/.config/zed/settings.json", Form.CONTEXT_SERVERS, Asks.BY_ITSELF),
    OTHER("Another host", "its MCP settings", Form.MCP_SERVERS, Asks.NOT_SURELY);

    /** Whether the host, as it is installed, asks its user before it calls a tool. */
    enum Asks {
        BY_ITSELF,
        NOT_SURELY
    }

    enum Form {
        MCP_SERVERS("mcpServers", false),
        TYPED_MCP_SERVERS("mcpServers", true),
        SERVERS("servers", true),
        CONTEXT_SERVERS("context_servers", false),
        TOML("mcp_servers", false);

        final String table;
        final boolean namesTransport;

        Form(String table, boolean namesTransport) {
            this.table = table;
            this.namesTransport = namesTransport;
        }
    }

    static final class Words implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Arrays.stream(values()).map(McpHost::word).iterator();
        }
    }

    final String title;
    final String file;
    final Form form;
    final Asks asks;

    McpHost(String title, String file, Form form, Asks asks) {
        this.title = title;
        this.file = file;
        this.form = form;
        this.asks = asks;
    }

    /** Also as people write it: {@code VS Code}, {@code vs-code}, {@code gemini-cli}. */
    static Optional<McpHost> named(String name) {
        return Arrays.stream(values())
                .filter(host -> letters(host.word()).equals(letters(name))
                        || letters(host.title).equals(letters(name)))
                .findFirst();
    }

    /** How long it waits for a call at most, where no setting of its own can raise that. */
    Optional<Duration> longestWait() {
        return switch (this) {
            case CLAUDE_DESKTOP -> Optional.of(Duration.ofMinutes(1));
            case ZED -> Optional.of(Duration.ofMinutes(10));
            default -> Optional.empty();
        };
    }

    String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[ _-]", "");
    }
}
