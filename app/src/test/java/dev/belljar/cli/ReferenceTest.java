package dev.belljar.cli;

import static dev.belljar.testing.Manual.escape;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.testing.Agent;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Manual;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.CommandSpec;

/** Generates the manual's lists of tools, commands and settings from the code. */
class ReferenceTest {
    /** The heading above each group of settings, by the group's first. */
    private static final Map<String, String> HEADINGS = Map.ofEntries(
            Map.entry("config", "General"),
            Map.entry("memory", "One run"),
            Map.entry("project", "Projects"),
            Map.entry("python-mode", "Sessions"),
            Map.entry("concurrency", "Server"),
            Map.entry("tools", "MCP"),
            Map.entry("database", "PostgreSQL and S3"),
            Map.entry("account-concurrency", "Accounts, receipts and run history"),
            Map.entry("log-level", "Logging and shutdown"),
            Map.entry("root-size", "Persistent sandboxes"),
            Map.entry("tls-cert", "TLS and replicas"),
            Map.entry("packages", "Packages and egress"),
            Map.entry("run-code-account", "Grading and test generation"));

    @Test
    void theManualHasTheTools() throws IOException {
        var text = new StringBuilder();
        var explained = new HashSet<String>();
        try (var cli = new Cli();
                var agent = new Agent(cli.command("mcp", "--pool=0"))) {
            for (var tool : agent.ask("tools/list", Map.of()).get("tools")) {
                text.append("## `%s`\n\n%s.\n\n%s\nReturns %s.\n\n"
                        .formatted(
                                tool.get("name").asText(),
                                tool.get("title").asText(),
                                arguments(tool.get("inputSchema"), explained),
                                fields(tool.get("outputSchema"))));
            }
        }
        Manual.assertGenerated("tools.md", "tools", text.toString());
    }

    /** An argument that an earlier tool has in the same form is only named. */
    private static String arguments(JsonNode schema, Set<String> explained) {
        var required =
                schema.path("required").valueStream().map(JsonNode::asText).toList();
        var text = new StringBuilder();
        var repeated = new ArrayList<String>();
        for (var argument : schema.get("properties").properties()) {
            String name = "`" + argument.getKey() + "`" + (required.contains(argument.getKey()) ? " (required)" : "");
            String line = "- " + name + ": " + meaning(argument.getValue()) + "\n";
            if (explained.add(line)) {
                text.append(line);
            } else {
                repeated.add(name);
            }
        }
        return text + (repeated.isEmpty() ? "" : "- As above: " + String.join(", ", repeated) + ".\n");
    }

    private static String meaning(JsonNode argument) {
        var text = new StringBuilder(escape(argument.path("description").asText()));
        if (argument.has("enum")) {
            text.append(argument.get("enum")
                    .valueStream()
                    .map(JsonNode::asText)
                    .collect(joining("`, `", " One of `", "`.")));
        }
        // A larger maximum is only that of the type.
        if (argument.has("maximum") && argument.get("maximum").asLong() < Integer.MAX_VALUE) {
            text.append(" From %s to %s.".formatted(argument.get("minimum"), argument.get("maximum")));
        }
        if (argument.has("default")) {
            text.append(" Default: %s.".formatted(argument.get("default").asText()));
        }
        return text.toString().strip();
    }

    /** A receipt's format has a page of its own. */
    private static String fields(JsonNode schema) {
        return schema.get("properties")
                .propertyStream()
                .map(field -> {
                    var inner = field.getValue().path("items").isObject()
                            ? field.getValue().get("items")
                            : field.getValue();
                    return "`" + field.getKey() + "`"
                            + (inner.has("properties") && !field.getKey().equals("attestation")
                                    ? " (" + fields(inner) + ")"
                                    : "");
                })
                .collect(joining(", "));
    }

    @Test
    void theManualHasTheCommands() throws IOException {
        String rows = leaves(Main.model())
                .map(command -> "| `%s` | %s |\n"
                        .formatted(
                                command.qualifiedName().replace("belljar ", ""),
                                escape(command.usageMessage().description()[0].split("\\.( |$)", 2)[0])))
                .collect(joining());
        Manual.assertGenerated("settings.md", "commands", "| Command | Purpose |\n|---|---|\n" + rows);
    }

    private static Stream<CommandSpec> leaves(CommandSpec command) {
        return command.subcommands().isEmpty()
                ? Stream.of(command)
                : command.subcommands().values().stream().distinct().flatMap(each -> leaves(each.getCommandSpec()));
    }

    @Test
    void theManualHasTheSettings() throws IOException {
        var text = new StringBuilder();
        for (var setting : Options.all()) {
            if (HEADINGS.containsKey(setting.name())) {
                text.append("\n### %s\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
                        .formatted(HEADINGS.get(setting.name())));
            }
            String[] parts = escape(setting.description()).split(" Default: ", 2);
            String fallback = parts.length > 1 ? parts[1].replaceFirst("\\.$", "") : "";
            text.append("| `%s` | %s | %s |\n"
                    .formatted(setting.name(), setting.fallback().orElse(fallback), parts[0]));
        }
        Manual.assertGenerated("settings.md", "settings", text.toString());
    }
}
