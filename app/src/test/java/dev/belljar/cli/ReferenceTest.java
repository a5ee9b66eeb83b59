package dev.belljar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.Options;
import dev.belljar.config.Setting;
import dev.belljar.testing.Agent;
import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.CommandSpec;

/** Holds docs/tools.md and docs/settings.md to the code, in both directions. */
class ReferenceTest {
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");
    private static final Pattern RECORD = Pattern.compile("`\\{([a-z_0-9, ]+)}`");
    private static final Map<String, String> RESULT_BUILDS_ON = Map.of(
            "code_execute", "iliad_code_sandbox",
            "execute_python", "code_execute",
            "execute_shell_command", "code_execute");

    private static final Map<String, JsonNode> TOOLS = new TreeMap<>();

    @BeforeAll
    static void listTheTools() throws IOException {
        try (var cli = new Cli();
                var agent = new Agent(cli.command("mcp", "--pool=0"))) {
            agent.ask("tools/list", Map.of())
                    .get("tools")
                    .forEach(tool -> TOOLS.put(tool.get("name").asText(), tool));
        }
    }

    @Test
    void theManualHasEachToolAndNoOther() throws IOException {
        var documented = new TreeSet<>(firstCells(table(page("tools.md"), "Tool")));
        page("tools.md").lines().filter(line -> line.startsWith("## `")).forEach(line -> documented.addAll(code(line)));
        assertThat(documented).isEqualTo(TOOLS.keySet());
    }

    @Test
    void eachToolThatRunsCodeHasItsArgumentsWithTheirDefaultsRangesAndChoices() throws IOException {
        var softly = new SoftAssertions();
        for (String tool : toolsWithSections()) {
            var schema = TOOLS.get(tool).get("inputSchema");
            var rows = table(section(tool), "Argument");
            softly.assertThat(firstCells(rows)).as(tool).containsExactlyInAnyOrderElementsOf(fields(schema));
            softly.assertThat(firstCells(rows.stream()
                            .filter(row -> row.get(1).startsWith("Required"))
                            .toList()))
                    .as("required by " + tool)
                    .containsExactlyInAnyOrderElementsOf(texts(schema.path("required")));
            for (var row : rows) {
                for (String name : code(row.getFirst())) {
                    var argument = schema.at("/properties/" + name);
                    String text = row.get(1).startsWith("As ") ? inherited(name) : row.get(1);
                    softly.assertThat(text).as(tool + " " + name).satisfies(said -> checkArgument(argument, said));
                }
            }
        }
        softly.assertAll();
    }

    private static void checkArgument(JsonNode argument, String said) {
        if (argument.has("default")) {
            assertThat(said)
                    .containsPattern("[Dd]efault " + argument.get("default").asText() + "\\b");
        }
        if (argument.has("maximum")) {
            assertThat(said)
                    .containsPattern("\\b" + argument.get("minimum") + " to " + argument.get("maximum") + "\\b");
        }
        assertThat(code(said)).containsAll(texts(argument.path("enum")));
    }

    /** What the first row that explains the argument says of it. */
    private static String inherited(String name) throws IOException {
        return table(page("tools.md"), "Argument").stream()
                .filter(row ->
                        code(row.getFirst()).contains(name) && !row.get(1).startsWith("As "))
                .findFirst()
                .map(row -> row.get(1))
                .orElse("");
    }

    @Test
    void eachToolThatRunsCodeHasItsResultFields() throws IOException {
        for (String tool : toolsWithSections()) {
            var schema = TOOLS.get(tool).get("outputSchema");
            var rows = table(section(tool), "Result field");
            var added = fields(schema);
            if (RESULT_BUILDS_ON.containsKey(tool)) {
                var base = fields(TOOLS.get(RESULT_BUILDS_ON.get(tool)).get("outputSchema"));
                if (section(tool).contains("It has no receipt")) {
                    base.remove("attestation");
                }
                assertThat(added).as(tool).containsAll(base);
                added.removeAll(base);
            }
            assertThat(firstCells(rows)).as(tool).containsExactlyInAnyOrderElementsOf(added);
            rows.forEach(row -> assertThat(recordIn(row.get(1)))
                    .as(tool + " " + row.getFirst())
                    .isEqualTo(fields(
                            schema.at("/properties/" + code(row.getFirst()).getFirst()))));
        }
    }

    @Test
    void eachFileToolHasItsArgumentsAndResultFields() throws IOException {
        for (var row : table(page("tools.md"), "Tool")) {
            var tool = TOOLS.get(code(row.getFirst()).getFirst());
            var input = tool.get("inputSchema");
            var arguments = Stream.concat(code(row.get(1)).stream(), Stream.of("project"));
            assertThat(arguments).as(row.getFirst()).containsExactlyInAnyOrderElementsOf(fields(input));
            assertThat(fields(input))
                    .filteredOn(name -> row.get(1).contains("**`" + name + "`**"))
                    .containsExactlyInAnyOrderElementsOf(texts(input.path("required")));

            var output = tool.get("outputSchema");
            assertThat(code(RECORD.matcher(row.get(2)).replaceAll("")))
                    .as(row.getFirst())
                    .containsExactlyInAnyOrderElementsOf(fields(output));
            var inner = new TreeSet<String>();
            output.get("properties").forEach(field -> inner.addAll(fields(field)));
            assertThat(recordIn(row.get(2))).as(row.getFirst()).isEqualTo(inner);
        }
    }

    @Test
    void theManualHasEachCommandAndNoOther() throws IOException {
        var documented = new TreeSet<String>();
        for (String usage : firstCells(table(page("tools.md"), "Command"))) {
            var words = Stream.of(usage.split(" "))
                    .takeWhile(word -> word.matches("[a-z][a-z0-9/-]*"))
                    .toList();
            String parent = words.size() > 1 ? words.getFirst() + " " : "";
            Stream.of(words.getLast().split("/")).forEach(word -> documented.add("belljar " + parent + word));
        }
        assertThat(documented)
                .containsExactlyInAnyOrderElementsOf(leaves(Main.model()).toList());
    }

    private static Stream<String> leaves(CommandSpec command) {
        return command.subcommands().isEmpty()
                ? Stream.of(command.qualifiedName())
                : command.subcommands().values().stream().flatMap(each -> leaves(each.getCommandSpec()));
    }

    @Test
    void theManualHasEachSettingWithItsDefaultAndNoOther() throws IOException {
        var rows = table(page("settings.md"), "Setting");
        assertThat(firstCells(rows))
                .containsExactlyInAnyOrderElementsOf(
                        Options.all().stream().map(Setting::name).toList());
        var defaults = rows.stream()
                .collect(Collectors.toMap(
                        row -> code(row.getFirst()).getFirst(),
                        row -> row.get(1).replace("`", "")));
        for (var setting : Options.all()) {
            setting.fallback()
                    .ifPresent(value -> assertThat(defaults.get(setting.name()))
                            .as(setting.name())
                            .matches(Pattern.quote(value) + "([,;] .*)?"));
        }
    }

    private static List<String> toolsWithSections() throws IOException {
        String manual = page("tools.md");
        var tools = TOOLS.keySet().stream()
                .filter(tool -> manual.contains("\n## `" + tool + "`\n"))
                .toList();
        assertThat(tools).isNotEmpty();
        return tools;
    }

    private static String page(String name) throws IOException {
        return Files.readString(Cli.ROOT.resolve("docs", name));
    }

    private static String section(String tool) throws IOException {
        return page("tools.md").split("\n## `" + tool + "`\n", 2)[1].split("\n## ", 2)[0];
    }

    /** The rows of all tables whose first heading is this one. */
    private static List<List<String>> table(String text, String heading) {
        return Stream.of(text.split("\n\n"))
                .filter(block -> block.startsWith("| " + heading + " |"))
                .flatMap(block -> block.lines().skip(2))
                .map(line -> Stream.of(line.substring(1).split("\\|"))
                        .map(String::strip)
                        .toList())
                .toList();
    }

    private static List<String> firstCells(List<List<String>> rows) {
        return rows.stream().flatMap(row -> code(row.getFirst()).stream()).toList();
    }

    private static List<String> code(String text) {
        return CODE.matcher(text).results().map(found -> found.group(1)).toList();
    }

    private static Set<String> recordIn(String text) {
        return RECORD.matcher(text)
                .results()
                .flatMap(found -> Stream.of(found.group(1).split(", ")))
                .collect(Collectors.toSet());
    }

    /** Of an object, or of a list's objects. A receipt's format has a page of its own. */
    private static Set<String> fields(JsonNode schema) {
        var names = new TreeSet<String>();
        schema.path("properties").fieldNames().forEachRemaining(names::add);
        schema.at("/items/properties").fieldNames().forEachRemaining(names::add);
        if (names.contains("payloadType")) {
            names.clear();
        }
        return names;
    }

    private static List<String> texts(JsonNode list) {
        var texts = new ArrayList<String>();
        list.forEach(item -> texts.add(item.asText()));
        return texts;
    }
}
